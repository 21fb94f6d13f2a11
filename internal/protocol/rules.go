package protocol

import (
	"errors"
	"slices"

	"github.com/openverify/openverify/internal/jsonschema"
)

// The own rules of the small objects. Each is given its object in normal form.

func checkExtension(_ *loader, v value) *Fault {
	if v.Get("required").Bool() {
		return faultf(codeExtension, "the extension %s is required, and is not supported", v.Get("namespace")).
			quoted("Required extension is unsupported")
	}
	return nil
}

func checkEvidence(_ *loader, v value) *Fault {
	if v.Has("structured_data") || v.Has("message") || v.Has("artifact_ref") || v.Has("locator") {
		return nil
	}
	return faultf(codeEvidenceEmpty, "evidence needs a message, an artifact_ref, a locator or structured_data").
		quoted("Evidence needs a meaningful component")
}

func checkMeasurement(_ *loader, v value) *Fault {
	minimum, hasMinimum := v.Get("minimum").Float()
	maximum, hasMaximum := v.Get("maximum").Float()
	kind := v.Get("kind").Text()
	ok, needs := v.Has("value") && !hasMinimum && !hasMaximum, "a value and no bounds"
	switch kind {
	case "RANGE":
		ok, needs = !v.Has("value") && hasMinimum && hasMaximum && minimum <= maximum, "a minimum, a maximum that is no less, and no value"
	case "UNKNOWN":
		ok, needs = !v.Has("value") && !hasMinimum && !hasMaximum, "neither a value nor bounds"
	}
	if !ok {
		return faultf(codeMeasurement, "a measurement of kind %s has %s", kind, needs).quoted("Invalid kind-dependent measurement fields")
	}
	return nil
}

// firstRepeat returns the index of the first item whose field equals that of
// an earlier one, or -1.
func firstRepeat(items value, name string) int {
	if items.Len() < 2 {
		return -1
	}
	seen := make(map[string]bool, items.Len())
	for i, item := range items.Items() {
		key := item.Get(name).Text()
		if key == "" {
			key = item.Get(name).String()
		}
		if seen[key] {
			return i
		}
		seen[key] = true
	}
	return -1
}

// checkUnique refuses two items of owner's list that agree in a field.
func checkUnique(code string, owner value, list, name string) *Fault {
	if i := firstRepeat(owner.Get(list), name); i >= 0 {
		return faultf(code, "the %s %s is used twice", name, jsonschema.Brief(owner.Get(list).Index(i).Get(name))).in(list, i, name)
	}
	return nil
}

func checkSeverityDomain(_ *loader, v value) *Fault {
	if v.Get("levels").Len() == 0 {
		return faultf(codeProfileDomain, "a severity domain needs at least one level").in("levels")
	}
	if fault := checkUnique(codeProfileDomain, v, "levels", "label"); fault != nil {
		return fault
	}
	return checkUnique(codeProfileDomain, v, "levels", "rank")
}

func checkProfile(_ *loader, v value) *Fault {
	return checkUnique(codeProfileDomain, v, "resource_dimensions", "id")
}

func checkSelection(_ *loader, v value) *Fault {
	return checkUnique(codePolicyOutput, v, "subjects", "id")
}

// resultAxes are the fields that make up a Result's state. Each is present
// exactly when the one before it has the value that opens the next.
var resultAxes = [...]struct{ name, opens string }{
	{"disposition", "EXECUTED"}, {"execution_outcome", "SUCCESS"}, {"applicability", "APPLICABLE"}, {"determination", "KNOWN"},
}

func checkResult(_ *loader, v value) *Fault {
	const impossible = "Impossible Result axis combination"
	var closedBy string // the axis after which nothing may follow
	surplus := func(name string) *Fault {
		return faultf(codeResultState, "a Result whose %s is %s cannot have %s", closedBy, v.Get(closedBy).Text(), name).in(name)
	}
	for i, axis := range resultAxes {
		switch word := v.Get(axis.name).Text(); {
		case closedBy != "" && word != "":
			return surplus(axis.name).quoted(impossible)
		case closedBy != "":
		case word == "":
			before := resultAxes[i-1]
			return faultf(codeResultState, "a Result whose %s is %s needs %s", before.name, before.opens, axis.name).quoted(impossible)
		case word != axis.opens:
			closedBy = axis.name
		}
	}
	if closedBy == "" {
		return nil
	}
	for _, name := range []string{"verdict", "score", "severity", "judgment"} {
		if member := v.Get(name); member.Equal(null) {
			return surplus(name).quoted("Only KNOWN applicable Results can emit a judgment, including null")
		} else if !member.IsZero() {
			return surplus(name).quoted(impossible)
		}
	}
	return nil
}

func checkDecision(_ *loader, v value) *Fault {
	if (v.Get("kind").Text() == "ROUTE") != v.Has("destination") {
		return faultf(codeResultState, "a ROUTE needs a destination, and no other decision may have one").
			quoted("Only ROUTE requires a destination")
	}
	return nil
}

func checkInputPort(l *loader, v value) *Fault {
	compiled, fault := l.compile(v, "schema")
	if fault != nil {
		return fault
	}
	handler := v.Get("on_unavailable").Text()
	if v.Get("required").Bool() != (handler == "BLOCK") {
		return faultf(codeBinding, "a required input takes BLOCK, and an optional one OMIT or DEFAULT").in("on_unavailable")
	}
	if !v.Has("default") {
		if handler == "DEFAULT" {
			return faultf(codeBinding, "on_unavailable is DEFAULT, but there is no default")
		}
		return nil
	}
	if fault := checkValue(codeDataflowValue, "the default", compiled, v.Get("default").Get("value")); fault != nil {
		return fault.in("default", "value")
	}
	return nil
}

func checkOutputPort(l *loader, v value) *Fault {
	_, fault := l.compile(v, "schema")
	return fault
}

// checkValue refuses a value that is not known to satisfy a schema. The fault
// points at the part of the value that is wrong.
func checkValue(code, what string, s *jsonschema.Schema, v value) *Fault {
	if err := s.Validate(v); err != nil {
		return valueFault(code, what, err)
	}
	return nil
}

func valueFault(code, what string, err error) *Fault {
	var mismatch *jsonschema.Mismatch
	if !errors.As(err, &mismatch) {
		return faultf(code, "%s: %v", what, err)
	}
	fault := faultf(code, "%s does not fit its schema: %v", what, err)
	fault.Path = mismatch.Violations[0].Place()
	return fault
}

func checkPolicy(_ *loader, v value) *Fault {
	builtIn := v.Has("executor_ref") || v.Has("strategy")
	if builtIn == v.Has("operation") {
		return faultf(codeBinding, "a policy names either an operation or a built-in, and not both")
	}
	if builtIn && (v.Get("inputs").Len()+v.Get("bindings").Len()+v.Get("config").Len() > 0 || v.Has("config_schema")) {
		return faultf(codeBinding, "a built-in policy takes no inputs, bindings, config or config_schema")
	}
	return nil
}

func checkAdmissionPolicy(l *loader, v value) *Fault {
	if (v.Get("strategy").Text() == "PROBABILITY") != v.Has("probability") {
		return faultf(codeAdmissionPolicy, "the strategy PROBABILITY needs a probability, and no other may have one")
	}
	return checkPolicy(l, v)
}

func checkPolicyEvaluation(_ *loader, v value) *Fault {
	role := v.Get("role").Text()
	if choosePolicyOutcome(v.Get("outcome")) != policyOutcomes[slices.Index(PolicyRoles[:], role)] {
		return faultf(codePolicyOutput, "this is not the outcome of a policy whose role is %s", role).in("outcome")
	}
	return nil
}

func checkInputResolution(_ *loader, v value) *Fault {
	status, usedDefault := v.Get("status").Text(), v.Get("used_default").Bool()
	switch {
	case status == Available && usedDefault:
		return faultf(codeBinding, "an AVAILABLE input cannot have used its default")
	case v.Has("value") != (status == Available || usedDefault):
		return faultf(codeBinding, "an input has a value exactly when it is AVAILABLE or used its default")
	case status != Absent && !v.Has("source"):
		return faultf(codeBinding, "only an ABSENT input may lack a source")
	}
	return nil
}
