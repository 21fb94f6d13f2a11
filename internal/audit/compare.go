package audit

import (
	"strconv"
	"strings"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/jsonvalue"
)

var absent jsonvalue.Value

// expect reports whether got equals want. If not, it makes one finding, at the
// deepest place that covers every difference. The source names what want came
// from, as in "the observation".
func (a *auditor) expect(code, pointer string, got, want jsonvalue.Value, source string) bool {
	if got.Equal(want) {
		return true
	}
	tokens := differences(got, want)
	for len(tokens) == 1 {
		step := jsonvalue.Pointer(tokens[0])
		pointer, got, want = pointer+step, got.At(step), want.At(step)
		tokens = differences(got, want)
	}
	if len(tokens) == 0 {
		a.find(code, pointer, "found %s, but %s gives %s", describe(got), source, describe(want))
	} else {
		a.find(code, pointer, "this differs from what %s gives, at least in %s", source, strings.Join(tokens, ", "))
	}
	return false
}

// differences returns the first few keys at which two objects differ, or indexes
// at which two arrays do. For any other pair it returns none.
func differences(got, want jsonvalue.Value) (tokens []string) {
	const enough = 5
	if got.Kind() != want.Kind() {
		return nil
	}
	if got.Kind() == jsonvalue.KindArray {
		for i := 0; i < max(got.Len(), want.Len()) && len(tokens) < enough; i++ {
			if !got.Index(i).Equal(want.Index(i)) {
				tokens = append(tokens, strconv.Itoa(i))
			}
		}
		return tokens
	}
	for key, value := range got.Members() {
		if len(tokens) < enough && !value.Equal(want.Get(key)) {
			tokens = append(tokens, key)
		}
	}
	for key := range want.Members() {
		if len(tokens) == enough {
			break
		}
		if !got.Has(key) {
			tokens = append(tokens, key)
		}
	}
	return tokens
}

func describe(v jsonvalue.Value) string {
	if v.IsZero() {
		return "nothing"
	}
	return jsonschema.Brief(v)
}

// agreed picks the value to carry on with when a record holds two copies of
// something that was also derived. If the copies agree they outvote the derived
// value: a finding has been made by then, and what follows from the copies
// should not be reported again.
func agreed(derived, first, second jsonvalue.Value) jsonvalue.Value {
	if first.Equal(second) {
		return first
	}
	return derived
}

// item returns the pointer to item i of the array at a pointer.
func item(pointer string, i int) string { return pointer + "/" + strconv.Itoa(i) }

// present returns a field in which null means absent.
func present(object jsonvalue.Value, key string) jsonvalue.Value {
	if v := object.Get(key); v.Kind() != jsonvalue.KindNull {
		return v
	}
	return absent
}
