package providercheck

import (
	"errors"
	"fmt"
	"io"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/stdio"
	"github.com/openverify/openverify/jsonvalue"
)

// The checks of what a provider must do when it is treated well.

const giveASample = "Give a call that works with --input and --config."

func (c *checker) initializes(p *probe) error {
	err := p.initialize()
	c.manifest = p.rules.Manifest()
	return err
}

func (c *checker) manifestIsUsable(p *probe) error {
	reported := p.rules.Manifest()
	if difference := stdio.ManifestDifference(c.manifest.Document, reported.Document); difference != "" {
		return errors.New("the manifest changed between two sessions: " + difference)
	}
	if difference := stdio.ManifestDifference(c.spec.Manifest, reported.Document); !c.spec.Manifest.IsZero() && difference != "" {
		return errors.New("the manifest is not the pinned one: " + difference)
	}
	if usable := len(reported.Usable()); usable == 0 || usable < len(reported.Capabilities) {
		return warnf("a graph can use %d of its %d capabilities", usable, len(reported.Capabilities))
	}
	return nil
}

func (c *checker) invokes(p *probe, capability *contract.Capability) error {
	s, err := c.sampleFor(capability)
	if err != nil {
		return &remark{status: NotChecked, seen: err.Error(), fix: giveASample}
	}
	reply, err := p.ask(contract.MethodInvoke, s.invocation("first"))
	if err != nil {
		return err
	}
	if c.target == nil && reply.Error.IsZero() {
		c.target = s
	}
	output := reply.Result.Get("output")
	if output.IsZero() {
		return &remark{status: NotChecked, fix: giveASample,
			seen: fmt.Sprintf("no output was seen: the input %.200s with the config %.200s gave %s", s.input, s.config, describe(reply))}
	}
	if output.Kind() != jsonvalue.KindObject {
		return fmt.Errorf("the output is %s, not an object", jsonschema.Brief(output))
	}
	// A port may have such a name by chance, so this is no failure.
	for _, port := range []string{"result", "decision"} {
		if _, fault := protocol.Validate(port, output.Get(port)); fault != nil && output.Has(port) {
			return warnf("the output %q is not a valid VCP %s: %v", port, port, fault)
		}
	}
	return nil
}

// staysQuiet reads stdout to its end after one call.
func (c *checker) staysQuiet(p *probe) error {
	if _, err := p.ask(contract.MethodInvoke, c.target.invocation("first")); err != nil {
		return err
	}
	p.CloseInput()
	err := p.step(func() error {
		m, _, err := p.Message()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		return fmt.Errorf("after its Outcome the provider sent %s", describe(m))
	})
	if errors.Is(err, errSilent) {
		return skip("stdout did not end, so its end could not be read")
	}
	return err
}

// exitsAtEOF only warns of a slow exit, since a busy machine can cause one.
func (c *checker) exitsAtEOF(p *probe) error {
	p.CloseInput()
	switch {
	case p.Exits(stdio.ExitGrace):
		return nil
	case p.Exits(p.timeout):
		return warnf("the provider took more than %v to exit", stdio.ExitGrace)
	}
	return fmt.Errorf("the provider was still running %v after its stdin ended", p.timeout)
}

// afterACall makes a request of a provider that has already served one call.
// One that serves no more is allowed, so then the error is unanswered's.
func (c *checker) afterACall(p *probe, method string, params jsonvalue.Value, unanswered func(string) error) (contract.Message, error) {
	if reply, err := p.ask(contract.MethodInvoke, c.target.invocation("first")); err != nil {
		return reply, err
	}
	reply, err := p.ask(method, params)
	if errors.Is(err, errEnded) || errors.Is(err, errSilent) {
		err = unanswered("after one call, " + err.Error())
	}
	return reply, err
}

func warn(seen string) error { return warnf("%s", seen) }

func (c *checker) servesAgain(p *probe) error {
	reply, err := c.afterACall(p, contract.MethodInvoke, c.target.invocation("second"), warn)
	if err == nil && !reply.Error.IsZero() {
		return fmt.Errorf("the same call under a new id gave %s", describe(reply))
	}
	return err
}

func (c *checker) acknowledgesALateCancel(p *probe) error {
	_, err := c.afterACall(p, contract.MethodCancel, contract.CancelRequest("first", "Conformance check"), warn)
	return err
}

func (c *checker) takesACancel(p *probe) error {
	reply, err := p.exchange(
		p.request(contract.MethodInvoke, c.target.invocation("first")),
		p.request(contract.MethodCancel, contract.CancelRequest("first", "Conformance check")))
	if answered := reply.ID != ""; answered && (errors.Is(err, errEnded) || errors.Is(err, errSilent)) {
		return warnf("the invocation was answered and the cancel was not: %v", err)
	}
	return err
}

// heedsADeadline sends one that is long past, which has one right answer under either manifest.
func (c *checker) heedsADeadline(p *probe) error {
	reply, err := p.ask(contract.MethodInvoke, c.target.invocation("first").With("deadline", jsonvalue.String("2001-01-01T00:00:00Z")))
	if err == nil && c.target.capability.Deadlines && !reply.Error.IsZero() {
		return fmt.Errorf("the manifest says deadlines is true, yet one gave %s", describe(reply))
	}
	return err
}
