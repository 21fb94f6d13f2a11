package protocol

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/suggest"
	"github.com/openverify/openverify/jsonvalue"
)

// loadDefinition applies the rules of a definition and leaves it in l.definition.
func (l *loader) loadDefinition(v value) (fault *Fault) {
	d := &Definition{Graph: l.graph, Value: v, RunInputs: l.readInputs(v.Get("run_inputs"), value{})}
	l.definition = d
	if fault := checkUnique(codeBinding, v, "run_inputs", "name"); fault != nil {
		return fault
	}
	if d.Judgment, fault = l.compile(v, "judgment_schema"); fault != nil {
		return fault
	}
	declared := make(runInputs, len(d.RunInputs))
	for _, in := range d.RunInputs {
		declared[in.Name] = in.Schema
	}
	for i := range d.Nodes {
		if fault := d.checkBindings(&d.Nodes[i].Call, i, declared); fault != nil {
			return fault.in("graph", "nodes", i)
		}
	}
	if fault := d.checkGuards(declared); fault != nil {
		return fault.in("graph")
	}
	for i := range d.Nodes {
		for _, name := range []string{"subject", "criterion"} {
			if n := &d.Nodes[i]; n.Judges() && !n.bindsConstant(name, v.Get(name)) {
				return faultf(codeSemanticBinding, "node %q needs a required input %q, bound to a constant equal to the definition's %[2]s", n.ID, name).
					in("graph", "nodes", i, "bindings", name)
			}
		}
	}
	for i, role := range PolicyRoles {
		key := strings.ToLower(role)
		if d.Policies[i], fault = l.loadPolicy(v.Get("execution_policy").Get(key), declared); fault != nil {
			return fault.in("execution_policy", key)
		}
	}
	return nil
}

func (l *loader) loadPolicy(v value, declared runInputs) (Policy, *Fault) {
	p := Policy{Call: l.readCall(v), BuiltIn: v.Get("executor_ref").Text() + v.Get("strategy").Text()}
	p.Probability, _ = v.Get("probability").Float()
	for name, source := range v.Get("bindings").Members() {
		if source.Get("kind").Text() == FromUpstream {
			return p, faultf(codeBinding, "a policy is asked before the graph runs, so it cannot read a node's output").in("bindings", name)
		}
	}
	if fault := p.checkPorts(); fault != nil {
		return p, fault
	}
	if fault := l.graph.checkBindings(&p.Call, -1, declared); fault != nil {
		return p, fault
	}
	return p, l.checkConfig(&p.Call)
}

// Fingerprint returns the fingerprint of a definition's canonical bytes.
func Fingerprint(canonical []byte) string {
	sum := sha256.Sum256(canonical)
	return fingerprintPrefix + hex.EncodeToString(sum[:])
}

// EffectiveInputs checks the inputs supplied for a run and returns them with
// the defaults of the missing ones filled in. A fault points into supplied.
func (d *Definition) EffectiveInputs(supplied value) (value, *Fault) {
	if supplied.Kind() != jsonvalue.KindObject {
		return value{}, faultf(codeRunInput, "the inputs must be an object, not %s", jsonschema.Brief(supplied))
	}
	known := 0
	for i := range d.RunInputs {
		if supplied.Has(d.RunInputs[i].Name) {
			known++
		}
	}
	if known < supplied.Len() {
		return value{}, d.undeclaredInput(supplied)
	}
	var defaults []jsonvalue.Member
	for i := range d.RunInputs {
		in := &d.RunInputs[i]
		switch v := supplied.Get(in.Name); {
		case v.IsZero() && in.Required:
			return value{}, faultf(codeRunInput, "the input %q is required", in.Name)
		case v.IsZero():
			defaults = append(defaults, jsonvalue.Pair(in.Name, in.Default))
		default:
			if err := in.Schema.Validate(v); err != nil {
				return value{}, valueFault(codeRunInput, "the input "+jsonschema.Brief(jsonvalue.String(in.Name)), err).in(in.Name)
			}
		}
	}
	if defaults == nil {
		return supplied, nil
	}
	for name, v := range supplied.Members() {
		defaults = append(defaults, jsonvalue.Pair(name, v))
	}
	return jsonvalue.Object(defaults...), nil
}

func (d *Definition) undeclaredInput(supplied value) *Fault {
	names := inputNames(d.RunInputs)
	for name := range supplied.Members() {
		if slices.Contains(names, name) {
			continue
		}
		hint := suggest.Hint(name, names)
		if hint == "" && len(names) > 0 {
			hint = "; it takes " + strings.Join(names[:min(len(names), 20)], ", ")
		}
		return faultf(codeRunInput, "the definition has no input %.60q%s", name, hint).in(name)
	}
	return nil
}
