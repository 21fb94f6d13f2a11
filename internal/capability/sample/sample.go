// Package sample offers the admission policy behind max_staleness: it samples,
// but also admits a subject that has gone unchecked for too long.
package sample

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"time"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// Input is the run input in which the host says what its history holds, and
// Port is where the policy takes it.
const (
	Input = protocol.HostInputPrefix + "history"
	Port  = "history"
)

// History returns the value of [Input] for a run. lastChecked is zero for a
// subject that has never been given a verdict.
func History(opportunityID string, lastChecked, now time.Time) jsonvalue.Value {
	unchecked := jsonvalue.Null()
	if !lastChecked.IsZero() {
		unchecked = jsonvalue.Float(max(now.Sub(lastChecked), 0).Round(time.Millisecond).Seconds())
	}
	return jsonvalue.Object(jsonvalue.Pair("opportunity_id", jsonvalue.String(opportunityID)), jsonvalue.Pair("seconds_unchecked", unchecked))
}

// Provider returns the provider of the policy.
func Provider() provider.Provider {
	const number = `{"type":"number"}`
	return capability.Own{
		Name: "sample", Kind: "ADMISSION", Prepare: prepare,
		Config:  []capability.Field{{Name: "probability", Schema: number}, {Name: "max_staleness", Schema: number}},
		Outputs: []capability.Field{{Name: "outcome", Schema: capability.String}, {Name: "reason", Schema: capability.String}},
	}.Provider()
}

func prepare(config jsonvalue.Value) (provider.Operation, error) {
	probability, _ := config.Get("probability").Float()
	limit, _ := config.Get("max_staleness").Float()
	return capability.Inline(func(input jsonvalue.Value) (jsonvalue.Value, error) {
		if history := input.Get(Port); !history.IsZero() && !wellFormed(history) {
			return jsonvalue.Value{}, errors.New("the history needs an opportunity_id, and seconds_unchecked as a number or null")
		}
		outcome, reason := "RUN", "Sampled"
		switch unchecked, known := input.Get(Port).Get("seconds_unchecked").Float(); {
		case !known:
			reason = "The subject is not known to have been checked"
		case unchecked >= limit:
			reason = "The subject has gone unchecked for too long"
		case bucket(input.Get(Port).Get("opportunity_id").Text()) >= probability:
			outcome, reason = "SKIP", "Not sampled, and checked recently"
		}
		return jsonvalue.Object(jsonvalue.Pair("outcome", jsonvalue.String(outcome)), jsonvalue.Pair("reason", jsonvalue.String(reason))), nil
	})(config)
}

func wellFormed(history jsonvalue.Value) bool {
	unchecked := history.Get("seconds_unchecked").Kind()
	return history.Get("opportunity_id").Kind() == jsonvalue.KindString && (unchecked == jsonvalue.KindNumber || unchecked == jsonvalue.KindNull)
}

// bucket places an opportunity in [0, 1).
func bucket(opportunityID string) float64 {
	sum := sha256.Sum256([]byte(opportunityID))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}
