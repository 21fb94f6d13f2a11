package audit

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/openverify/openverify/jsonvalue"
)

// maxJoinedEvidence is the number of items past which an engine may fail a
// reduction rather than join its evidence.
const maxJoinedEvidence = 1_000_000

// member is a Result that a reducer or a group keeps.
type member struct {
	name  string
	value jsonvalue.Value // of the field that a reducer reads; for a group, the whole Result
}

// The standard reducers. Each gets at least one member, and gives either a
// value for its field or why it fails.
var reducers = map[string]struct {
	field string
	fold  func(kept []member, config jsonvalue.Value) (value jsonvalue.Value, failure string)
}{
	"ALL":              {"verdict", all},
	"ANY":              {"verdict", anyOf},
	"MAJORITY":         {"verdict", majority},
	"MIN_SCORE":        {"score", minScore},
	"MAX_SCORE":        {"score", maxScore},
	"AVERAGE":          {"score", mean},
	"WEIGHTED_AVERAGE": {"score", mean},
	"WORST_SEVERITY":   {"severity", worstSeverity},
}

// reduce recomputes openverify.aggregate. The config is valid, since the
// definition is.
func reduce(n *node) answer {
	config := n.spec.Get("config")
	reducer := reducers[config.Get("reducer").Text()]
	var kept []member
	var evidence []jsonvalue.Value
	for _, port := range n.spec.Get("aggregate_inputs").Items() {
		name := port.Text()
		result := normalResult(n.inputs.Get(name))
		handled := category(result)
		if result.Get("determination").Text() == "KNOWN" {
			if result.Has(reducer.field) {
				kept = append(kept, member{name, result.Get(reducer.field)})
				for _, item := range result.Get("evidence").Items() {
					evidence = append(evidence, item)
				}
				continue
			}
			handled = "MISSING"
		}
		if config.Get("handling").Get(handled).Text() != "IGNORE" {
			return answer{failure: fmt.Sprintf("member %q is %s, which the reducer rejects", name, handled)}
		}
	}
	if len(kept) == 0 {
		return answer{failure: "every member is ignored"}
	}
	value, failure := reducer.fold(kept, config)
	if failure != "" {
		return answer{failure: failure}
	}
	return answer{
		output:  knownResult.With(reducer.field, value).With("evidence", jsonvalue.Array(evidence...)),
		mayFail: len(evidence) > maxJoinedEvidence,
	}
}

var knownResult = newResult("EXECUTED").
	With("execution_outcome", jsonvalue.String("SUCCESS")).
	With("applicability", jsonvalue.String("APPLICABLE")).
	With("determination", jsonvalue.String("KNOWN"))

func all(kept []member, _ jsonvalue.Value) (jsonvalue.Value, string) {
	return verdict(passes(kept) == len(kept)), ""
}

func anyOf(kept []member, _ jsonvalue.Value) (jsonvalue.Value, string) {
	return verdict(passes(kept) > 0), ""
}

func majority(kept []member, _ jsonvalue.Value) (jsonvalue.Value, string) {
	lead := 2*passes(kept) - len(kept)
	if lead == 0 {
		return absent, "the vote is tied"
	}
	return verdict(lead > 0), ""
}

func passes(kept []member) (count int) {
	for _, m := range kept {
		if m.value.Text() == "PASS" {
			count++
		}
	}
	return count
}

func verdict(pass bool) jsonvalue.Value {
	if pass {
		return jsonvalue.String("PASS")
	}
	return jsonvalue.String("FAIL")
}

func minScore(kept []member, _ jsonvalue.Value) (jsonvalue.Value, string) {
	return jsonvalue.Float(slices.Min(scores(kept))), ""
}

func maxScore(kept []member, _ jsonvalue.Value) (jsonvalue.Value, string) {
	return jsonvalue.Float(slices.Max(scores(kept))), ""
}

// mean computes exactly and rounds once, so that the mean of 0.1, 0.2 and 0.3 is
// 0.2. Without weights, each member weighs 1.
func mean(kept []member, config jsonvalue.Value) (jsonvalue.Value, string) {
	sum, total := new(big.Rat), new(big.Rat)
	for i, score := range scores(kept) {
		weight := big.NewRat(1, 1)
		if config.Has("weights") {
			weight = config.Get("weights").Get(kept[i].name).Rat()
		}
		term := new(big.Rat).SetFloat64(score)
		sum.Add(sum, term.Mul(term, weight))
		total.Add(total, weight)
	}
	if total.Sign() == 0 {
		return absent, "the members that are kept weigh nothing"
	}
	rounded, _ := sum.Quo(sum, total).Float64()
	return jsonvalue.Float(rounded), ""
}

func scores(kept []member) []float64 {
	scores := make([]float64, len(kept))
	for i, m := range kept {
		if score, ok := m.value.Float(); ok {
			scores[i] = score
		}
	}
	return scores
}

func worstSeverity(kept []member, config jsonvalue.Value) (jsonvalue.Value, string) {
	domain := config.Get("severity_domain")
	ranks := map[string]*big.Rat{}
	for _, level := range domain.Get("levels").Items() {
		ranks[level.Get("label").Text()] = level.Get("rank").Rat()
	}
	var worst jsonvalue.Value
	var highest *big.Rat
	for _, m := range kept {
		rank := ranks[m.value.Get("label").Text()]
		if rank == nil || !m.value.Get("domain").Equal(domain.Get("id")) {
			return absent, fmt.Sprintf("the severity of member %q is outside the reducer's domain", m.name)
		}
		if highest == nil || rank.Cmp(highest) > 0 {
			worst, highest = m.value, rank
		}
	}
	return worst, ""
}
