package protocol

import (
	"math/big"
	"slices"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/suggest"
	"github.com/openverify/openverify/jsonvalue"
)

// StandardAggregate is the capability of the standard reducers.
const StandardAggregate = "openverify.aggregate"

var reducers = []string{"ALL", "ANY", "MAJORITY", "MIN_SCORE", "MAX_SCORE", "AVERAGE", "WEIGHTED_AVERAGE", "WORST_SEVERITY"}

// MemberCategories are the ways in which a member can have nothing to give a
// reducer. Its config says of each whether to reject or to ignore it.
var MemberCategories = []string{"UNKNOWN", "ERROR", "SKIP", "DEFERRED", "CANCELLED", "NOT_APPLICABLE", "MISSING"}

func (n *Node) checkAggregation() *Fault {
	members := n.Value.Get("aggregate_inputs")
	standard := n.CapabilityID == StandardAggregate
	if n.Kind != Aggregate {
		if members.Len() > 0 || standard {
			return faultf(codeBinding, "only an AGGREGATE node can have aggregate_inputs or use %s", StandardAggregate).in("kind")
		}
		return nil
	}
	if !n.bindsConstant("members", members) {
		return faultf(codeAggregateConfig, `an AGGREGATE node needs a required input "members", bound to a constant equal to aggregate_inputs`)
	}
	if fault := n.checkMembers(members); fault != nil || !standard {
		return fault
	}
	if members.Len() == 0 {
		return faultf(codeAggregateConfig, "a standard reducer needs at least one member").in("aggregate_inputs")
	}
	if n.Version != "1" {
		return faultf(codeGraphUnsupported, `%s has only version "1"`, StandardAggregate).in("operation", "capability_version")
	}
	return checkReducerConfig(n.Config, members).in("config")
}

// bindsConstant reports whether the node has a required input bound to this very constant.
func (n *Node) bindsConstant(name string, want value) bool {
	return slices.ContainsFunc(n.Inputs, func(in Input) bool {
		return in.Name == name && in.Required && in.Source.Kind == FromConstant && in.Source.Fixed.Equal(want)
	})
}

func (n *Node) checkMembers(members value) *Fault {
	unlisted := map[string]*Input{}
	for i := range n.Inputs {
		if in := &n.Inputs[i]; in.Source.Output != nil && in.Source.Output.Role == RoleResult {
			unlisted[in.Name] = in
		}
	}
	for i, member := range members.Items() {
		if in := unlisted[member.Text()]; in == nil || !in.Required {
			return faultf(codeAggregateConfig, "the member %s must be listed once, and be a required input bound to a RESULT output", member).
				in("aggregate_inputs", i)
		}
		delete(unlisted, member.Text())
	}
	for i := range n.Inputs {
		if name := n.Inputs[i].Name; unlisted[name] != nil {
			return faultf(codeAggregateConfig, "the input %q is bound to a Result but is not a member", name).in("aggregate_inputs")
		}
	}
	return nil
}

func checkReducerConfig(config, members value) *Fault {
	keys := []string{"reducer", "handling"}
	reducer := config.Get("reducer")
	switch {
	case reducer.IsZero():
	case !slices.Contains(reducers, reducer.Text()):
		return faultf(codeAggregateConfig, "expected %s, found %s", orList(reducers), jsonschema.Brief(reducer)).in("reducer")
	case reducer.Text() == "WEIGHTED_AVERAGE":
		keys = append(keys, "weights")
	case reducer.Text() == "WORST_SEVERITY":
		keys = append(keys, "severity_domain")
	}
	if fault := checkKeys(config, keys); fault != nil {
		return fault
	}
	if fault := checkKeys(config.Get("handling"), MemberCategories); fault != nil {
		return fault.in("handling")
	}
	for category, handling := range config.Get("handling").Members() {
		if word := handling.Text(); word != "REJECT" && word != "IGNORE" {
			return faultf(codeAggregateConfig, "expected REJECT or IGNORE, found %s", jsonschema.Brief(handling)).in("handling", category)
		}
	}
	if domain := config.Get("severity_domain"); !domain.IsZero() {
		if _, fault := new(loader).validate(severityDomain, domain); fault != nil {
			fault.Code = codeAggregateConfig
			return fault.in("severity_domain")
		}
	}
	if weights := config.Get("weights"); !weights.IsZero() {
		return checkWeights(weights, members).in("weights")
	}
	return nil
}

func checkWeights(weights, members value) *Fault {
	var names []string
	for _, member := range members.Items() {
		names = append(names, member.Text())
	}
	if fault := checkKeys(weights, names); fault != nil {
		return fault
	}
	total := new(big.Rat)
	for name, weight := range weights.Members() {
		if weight.Kind() != jsonvalue.KindNumber || weight.Rat().Sign() < 0 {
			return faultf(codeAggregateConfig, "expected a number that is not negative, found %s", jsonschema.Brief(weight)).in(name)
		}
		total.Add(total, weight.Rat())
	}
	if total.Sign() == 0 {
		return faultf(codeAggregateConfig, "at least one weight must be above 0")
	}
	return nil
}

// checkKeys demands an object with exactly these keys.
func checkKeys(v value, keys []string) *Fault {
	if v.Kind() != jsonvalue.KindObject {
		return faultf(codeAggregateConfig, "expected an object, found %s", jsonschema.Brief(v))
	}
	missing := slices.IndexFunc(keys, func(key string) bool { return !v.Has(key) })
	if missing < 0 && v.Len() == len(keys) {
		return nil
	}
	for key := range v.Members() {
		if !slices.Contains(keys, key) {
			return faultf(codeAggregateConfig, "the key %q does not belong here%s", key, suggest.Hint(key, keys)).in(key)
		}
	}
	return faultf(codeAggregateConfig, "the key %q is missing", keys[missing])
}
