package audit

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/openverify/openverify/jsonvalue"
)

// sampleOperation is the admission policy that samples, but always admits a
// subject that has gone unchecked for too long.
var sampleOperation = operation{ownPrefix + "sample", "1"}

// checkStaleness recomputes the answer of sampleOperation, from the inputs of
// its evaluation at a pointer.
func (a *auditor) checkStaleness(pointer string, config, inputs jsonvalue.Value) {
	probability, limit := config.Get("probability").Rat(), config.Get("max_staleness").Rat()
	if probability == nil || limit == nil {
		a.find(CodePolicy, "/definition/execution_policy/admission/config", "probability and max_staleness must be numbers, so no run could have followed")
		return
	}
	a.checked("the admission by %s", sampleOperation.id)
	history, opportunity := inputs.Get("history"), a.record.Get("opportunity_id")
	pointer += "/input_values/history"
	if !history.IsZero() {
		a.trusted("what the host said of the time since the subject was last checked")
		if !a.expect(CodePolicy, pointer+"/opportunity_id", history.Get("opportunity_id"), opportunity, "the record") {
			return
		}
	}

	want, source := "RUN", "a subject with no known last check"
	switch unchecked := present(history, "seconds_unchecked"); {
	case unchecked.IsZero():
	case unchecked.Kind() != jsonvalue.KindNumber:
		a.find(CodePolicy, pointer+"/seconds_unchecked", "found %s where a number or null is due", describe(unchecked))
		return
	case unchecked.Rat().Cmp(limit) >= 0:
		source = "a subject left unchecked for max_staleness"
	default:
		drawn := opportunityBucket(opportunity.Text())
		source = "the bucket " + drawn.String()
		if drawn.Rat().Cmp(probability) >= 0 {
			want = "SKIP"
		}
	}
	a.expect(CodePolicy, "/admission/outcome", jsonvalue.String(a.admission()), jsonvalue.String(want), source)
}

// opportunityBucket returns the first 53 bits of an id's SHA-256 as a fraction.
func opportunityBucket(id string) jsonvalue.Value {
	sum := sha256.Sum256([]byte(id))
	return jsonvalue.Float(float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53))
}
