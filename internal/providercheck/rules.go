package providercheck

import (
	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/jsonvalue"
)

// A rule is one named check.
type rule struct {
	name  string
	needs need
	check func(*checker, *probe) error
	fix   string

	// advisory turns a failure into a warning, where no known runner depends on the rule.
	advisory bool
}

// A need is what must be in place before a check starts. Each includes those before it.
type need int

const (
	aProcess  need = iota
	aManifest      // from an earlier process; this one is not initialized
	aSession
	aCall // that the provider has accepted before
)

var openingRules = []rule{
	{name: "initialize", check: (*checker).initializes,
		fix: `Answer initialize with {"contract_version": "0.1", "manifest": ...} in one frame. Write only frames to stdout, and flush each.`},
	{name: "manifest", needs: aSession, check: (*checker).manifestIsUsable,
		fix: `Report the same manifest in every session, with "draft" in supported_vcp_versions and at least one capability.`},
}

func invocationRule(capability *contract.Capability) rule {
	return rule{name: "invocation", needs: aSession,
		check: func(c *checker, p *probe) error { return c.invokes(p, capability) },
		fix:   "Answer a valid invoke with one Outcome that repeats its invocation_id. The output is an object of output ports that fits output_schema."}
}

func sessionRules() []rule {
	return []rule{
		{name: "clean-stdout", needs: aCall, check: (*checker).staysQuiet,
			fix: "Answer each request once, send events before their Outcome, and log to stderr."},
		{name: "exit-at-eof", needs: aSession, check: (*checker).exitsAtEOF,
			fix: "Exit within 0.5 s when stdin ends. The reference runner loses a whole run otherwise."},
		{name: "second-invocation", needs: aCall, check: (*checker).servesAgain,
			fix: "Keep serving requests until stdin ends, or every call pays for a new process."},
		{name: "reused-invocation-id", needs: aCall, check: (*checker).refusesAReusedID, advisory: true,
			fix: "Refuse an invocation_id that the session has seen with PROTOCOL_VIOLATION."},

		refusalRule("unknown-capability", "capability_id", `"com.example.providercheck.absent"`, "a capability_id that is not in the manifest", contract.CodeCapabilityUnavailable),
		refusalRule("unknown-capability-version", "capability_version", `"providercheck-absent"`, "a capability_version that is not in the manifest", contract.CodeCapabilityVersion),
		refusalRule("invocation-contract-version", "contract_version", `"999"`, `a contract_version other than "0.1"`, contract.CodeContractVersion),
		refusalRule("malformed-invocation", "providercheck_unknown_field", `true`, "an Invocation with an unknown or a missing field", contract.CodeInvalidInvocation),
		{name: "invalid-input", needs: aCall, fix: refusalFix("an input that does not fit input_schema", contract.CodeInvalidInput),
			check: func(c *checker, p *probe) error { return c.refusesAMisfit(p, "input", c.target.capability.Input) }},
		{name: "invalid-config", needs: aCall, fix: refusalFix("a config that does not fit config_schema", contract.CodeInvalidConfig),
			check: func(c *checker, p *probe) error { return c.refusesAMisfit(p, "config", c.target.capability.Config) }},

		{name: "cancel-running", needs: aCall, check: (*checker).takesACancel,
			fix: "Acknowledge a cancel with the result null, and still end the invocation with one Outcome."},
		{name: "cancel-finished", needs: aCall, check: (*checker).acknowledgesALateCancel,
			fix: "Acknowledge a cancel of a finished invocation with the result null. openverify sends one to learn that the session can be reused."},
		{name: "cancel-unknown", needs: aSession, check: (*checker).refusesAnUnknownCancel,
			fix: refusalFix("a cancel of an invocation that never ran", contract.CodeViolation)},
		{name: "deadline", needs: aCall, check: (*checker).heedsADeadline,
			fix: "With deadlines false, refuse a deadline with INVALID_INVOCATION. With true, answer DEADLINE_EXCEEDED, and do no work, when it has passed."},
		{name: "budget", needs: aCall, check: (*checker).refusesABudget, advisory: true,
			fix: refusalFix("a resource_budget that you cannot enforce", contract.CodeInvalidInvocation)},

		{name: "initialize-version", needs: aManifest, check: (*checker).refusesAnotherVersion,
			fix: refusalFix(`an initialize that does not offer "0.1"`, contract.CodeContractVersion)},
		{name: "work-before-initialize", needs: aManifest, check: (*checker).refusesEarlyWork,
			fix: refusalFix("any request before initialize", contract.CodeViolation)},
		{name: "second-initialize", needs: aSession, check: (*checker).refusesASecondInitialize,
			fix: refusalFix("a second initialize", contract.CodeViolation)},
		{name: "unknown-method", needs: aSession, check: (*checker).refusesAnUnknownMethod,
			fix: "Answer an unknown method with the JSON-RPC error -32601."},
		{name: "bad-json", needs: aSession, check: (*checker).refusesBadJSON,
			fix: "Answer a frame that is not JSON with the JSON-RPC error -32700 and the id null."},
		{name: "bad-frame", needs: aSession, check: (*checker).closesOnABadFrame,
			fix: `Exit on any header but "Content-Length: N". Do not look for the next frame.`},
	}
}

// refusalRule sets one field of a good invocation to a value that must be refused.
func refusalRule(name, field, text, what, code string) rule {
	return rule{name: name, needs: aCall, fix: refusalFix(what, code), check: func(c *checker, p *probe) error {
		_, err := p.ask(contract.MethodInvoke, c.target.invocation("first").With(field, jsonvalue.MustParse(text)))
		return err
	}}
}

func refusalFix(what, code string) string {
	return "Refuse " + what + " with a JSON-RPC error whose data has the code " + code + "."
}
