package audit

import (
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

// The policies, in the order of their evaluations.
var policies = []struct {
	role     string
	key      string // in execution_policy
	nameKey  string // of the field that names a built-in
	builtIns map[string]bool
}{
	{"ACTIVATION", "activation", "executor_ref", map[string]bool{"MANUAL": true}},
	{"SELECTION", "selection", "executor_ref", map[string]bool{"EXPLICIT": true}},
	{"ADMISSION", "admission", "strategy", map[string]bool{"ALWAYS": true, "PROBABILITY": true}},
}

func (a *auditor) admission() string { return a.record.At("/admission/outcome").Text() }

func (a *auditor) checkPolicies() {
	evaluations := a.record.Get("policy_evaluations")
	var roles, want []string
	for _, evaluation := range evaluations.Items() {
		roles = append(roles, evaluation.Get("role").Text())
	}
	for _, p := range policies {
		want = append(want, p.role)
	}
	if got, want := strings.Join(roles, ", "), strings.Join(want, ", "); got != want {
		a.find(CodeLineage, "/policy_evaluations", "the roles are [%s], not [%s]", got, want)
	}

	for i, p := range policies {
		policy := a.definition.Get("execution_policy").Get(p.key)
		samples := p.role == "ADMISSION" && operationOf(policy) == sampleOperation
		switch name := policy.Get(p.nameKey); {
		case samples:
		case name.IsZero():
			a.trusted("the answer of the custom %s policy, %s", p.key, operationOf(policy).id)
		case !p.builtIns[name.Text()]:
			a.find(CodePolicy, jsonvalue.Pointer("definition", "execution_policy", p.key, p.nameKey), "there is no built-in policy %s, so no run could have followed", name)
		}
		if evaluation := evaluations.Index(i); evaluation.Get("role").Text() == p.role {
			pointer := item("/policy_evaluations", i)
			inputs := a.checkEvaluation(pointer, policy, evaluation)
			if samples {
				a.checkStaleness(pointer, policy.Get("config"), inputs)
			}
		}
	}
	a.checkAdmission(a.definition.At("/execution_policy/admission"))
}

// checkEvaluation returns the policy's input object.
func (a *auditor) checkEvaluation(pointer string, policy, evaluation jsonvalue.Value) jsonvalue.Value {
	inputs, blocked := a.checkInputs(pointer, policy, evaluation)
	if blocked {
		a.find(CodeLineage, pointer, "the policy answered although a required input was unavailable")
	}
	if !policy.Has("operation") {
		for _, key := range []string{"executor_ref", "executor_version"} {
			a.expect(CodePolicy, pointer+"/"+key, present(evaluation, key), absent, "a built-in policy")
		}
	}
	answer := evaluation.Get("outcome")
	switch evaluation.Get("role").Text() {
	case "ACTIVATION":
		a.expect(CodeLineage, pointer+"/outcome/outcome", answer.Get("outcome"), jsonvalue.String("ACTIVATE"), "a run that has a record")
	case "SELECTION":
		subjects := mapItems(answer.Get("subjects"), normalArtifact)
		a.expect(CodeLineage, pointer+"/outcome/subjects", subjects, jsonvalue.Array(a.definition.Get("subject")), "the definition")
	case "ADMISSION":
		a.expect(CodeLineage, pointer+"/outcome", answer, a.record.Get("admission"), "the run's admission")
	}
	return inputs
}

func (a *auditor) checkAdmission(policy jsonvalue.Value) {
	expect := func(want, source string) {
		a.expect(CodeLineage, "/admission/outcome", jsonvalue.String(a.admission()), jsonvalue.String(want), source)
	}
	p, sampled := policy.Get("probability").Float()
	switch {
	case policy.Get("strategy").Text() == "ALWAYS":
		expect("RUN", "the policy ALWAYS")
	case !sampled:
	case p == 0:
		expect("SKIP", "a probability of 0")
	case p == 1:
		expect("RUN", "a probability of 1")
	case a.admission() == "DEFER":
		a.find(CodeLineage, "/admission/outcome", "sampling never defers")
	default:
		a.checkSampling(p)
	}
}
