package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// A policy is one of the three things that are asked before the graph runs.
type policy struct {
	*protocol.Policy
	callee
	role string

	// A built-in policy's answers are known in advance.
	answer     *evaluation
	sampledOut *evaluation // for PROBABILITY alone
}

// An evaluation is a policy's answer, with its entry in the record.
type evaluation struct {
	outcome jsonvalue.Value
	encoded []byte
}

// CheckPolicies refuses a built-in policy that does not exist, which the wire lets through.
func CheckPolicies(def *protocol.Definition) error {
	for i, known := range [][]string{{"MANUAL"}, {"EXPLICIT"}, {"ALWAYS", "PROBABILITY"}} {
		if name := def.Policies[i].BuiltIn; name != "" && !slices.Contains(known, name) {
			return &vcp.Error{
				Code: vcp.CodePolicyUnsupported, Path: "/execution_policy/" + strings.ToLower(protocol.PolicyRoles[i]),
				Message: fmt.Sprintf("there is no built-in policy %q here; use %s, or an operation", name, strings.Join(known, " or ")),
			}
		}
	}
	return nil
}

func (p *policy) compile(def *protocol.Definition, i int, b *binder) (err *vcp.Error) {
	p.Policy, p.role = &def.Policies[i], protocol.PolicyRoles[i]
	builtIn := func(key string, v jsonvalue.Value, reason string) *evaluation {
		outcome := jsonvalue.Object(jsonvalue.Pair(key, v), jsonvalue.Pair("reason", jsonvalue.String(reason)))
		return p.evaluation(outcome, resolved{values: jsonvalue.Object()})
	}
	switch p.BuiltIn {
	case "":
		p.callee, err = b.bind("policy:"+p.role, &p.Call)
	case "MANUAL":
		p.answer = builtIn("outcome", jsonvalue.String("ACTIVATE"), "Host invocation")
	case "EXPLICIT":
		p.answer = builtIn("subjects", jsonvalue.Array(def.Value.Get("subject")), "Explicit subject")
	case "ALWAYS":
		p.answer = builtIn("outcome", jsonvalue.String("RUN"), "ALWAYS")
	case "PROBABILITY":
		p.answer = builtIn("outcome", jsonvalue.String("RUN"), "Deterministic probability")
		p.sampledOut = builtIn("outcome", jsonvalue.String("SKIP"), "Deterministic probability")
	}
	return err
}

func (p *policy) evaluation(outcome jsonvalue.Value, in resolved) *evaluation {
	resolutions := make([]jsonvalue.Member, len(p.ports))
	for i, port := range p.ports {
		resolutions[i] = jsonvalue.Pair(port.Name, resolution(port, in.status(i), in.values.Get(port.Name)))
	}
	entry := []jsonvalue.Member{
		jsonvalue.Pair("input_resolutions", jsonvalue.Object(resolutions...)),
		jsonvalue.Pair("input_values", in.values),
		jsonvalue.Pair("outcome", outcome),
		jsonvalue.Pair("role", jsonvalue.String(p.role)),
	}
	if p.offer != nil {
		entry = append(entry,
			jsonvalue.Pair("executor_ref", jsonvalue.String(p.offer.Binding.ProviderID)),
			jsonvalue.Pair("executor_version", jsonvalue.String(p.offer.Binding.ProviderVersion)))
	}
	return &evaluation{outcome, jsonvalue.Object(entry...).AppendJSON(nil)}
}

// admit asks the three policies. It fails if there is to be no record.
func (t *Trace) admit(ctx context.Context) error {
	for i := range t.plan.policies {
		p := &t.plan.policies[i]
		answer := p.answer
		if p.sampledOut != nil && p.Probability < 1 && t.bucket() >= p.Probability {
			answer = p.sampledOut
		}
		if answer == nil {
			var err error
			if answer, err = t.ask(ctx, p); err != nil {
				return err
			}
		}
		t.evaluations[i] = answer

		subjects := answer.outcome.Get("subjects")
		if answer.outcome.Get("outcome").Text() == "DO_NOT_ACTIVATE" || !subjects.IsZero() && subjects.Len() == 0 {
			return &vcp.Error{Code: vcp.CodeNoOccurrence, Message: answer.outcome.Get("reason").Text()}
		}
	}
	return nil
}

// bucket places the run in [0, 1], the same way on every machine and as the
// reference's command line does.
func (t *Trace) bucket() float64 {
	subject := t.plan.def.Value.Get("subject").Get("id").Text()
	sum := sha256.Sum256([]byte(t.plan.fingerprint + "\x00" + subject + "\x00" + t.request.OpportunityID))
	whole := new(big.Float).SetInt(new(big.Int).SetBytes(sum[:]))
	bucket, _ := whole.SetMantExp(whole, -256).Float64()
	return bucket
}

// ask calls a custom policy.
func (t *Trace) ask(ctx context.Context, p *policy) (*evaluation, error) {
	name := strings.ToLower(p.role)
	refuse := func(code string, cause any) (*evaluation, error) {
		return nil, &vcp.Error{Code: code, Message: fmt.Sprintf("the %s policy: %v", name, cause)}
	}
	in := t.resolve(p.ports)
	if in.blocked != nil {
		return refuse(vcp.CodePolicyInput, fmt.Sprintf("its input %q is missing or invalid", in.blocked.Name))
	}
	if _, err := p.checkCall(in.values); err != nil {
		return refuse(vcp.CodePolicyInput, err)
	}

	replies := make(chan reply, 1)
	p.start(ctx, in.values, t.plan.options.Timeout, 0, replies)
	seen := p.observe(<-replies, t.plan.options.Timeout)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if failure := cmp.Or(seen.OutputError, seen.ErrorMessage); failure != "" {
		return refuse(vcp.CodePolicyOutput, failure)
	}
	outcome, fault := protocol.Validate(name, seen.Outputs)
	if fault != nil {
		return refuse(vcp.CodePolicyOutput, fault)
	}
	if subjects := outcome.Get("subjects"); subjects.Len() > 0 && !subjects.Equal(jsonvalue.Array(t.plan.def.Value.Get("subject"))) {
		return refuse(vcp.CodePolicyOutput, "it may select the definition's subject or nothing")
	}
	return p.evaluation(outcome, in), nil
}
