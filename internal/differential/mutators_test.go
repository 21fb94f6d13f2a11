package differential

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

// A mutator makes one change, or none if it finds no place for one. Most blind
// changes only break the structure, so the mutators here aim at the meaning.
type mutator func(*rand.Rand, jsonvalue.Value) jsonvalue.Value

var mutators = []mutator{testenv.Mutate, testenv.Mutate, swapWord, swapWord, borrow, reorder, edit, edit, edit}

// mutate returns a document that differs from the one given. It is never a bare
// string, which the reference would decode a second time.
func mutate(random *rand.Rand, document jsonvalue.Value) jsonvalue.Value {
	for {
		mutant := pick(random, mutators)(random, document)
		if mutant.String() != document.String() && mutant.Kind() != jsonvalue.KindString {
			return mutant
		}
	}
}

// garble inserts something into a JSON text, after a comma, a colon or a brace.
func garble(random *rand.Rand, text []byte) []byte {
	at := random.IntN(len(text))
	at += 1 + bytes.IndexAny(text[at:], ",:{")
	insert := pick(random, []string{" \r\n", ",", "0", "-", "NaN,", "1e999,", "\ufeff", "\t", `"\x"`, `"a":1,"a":1,`, "/**/"})
	return slices.Insert(text, at, []byte(insert)...)
}

var vocabularies = []string{
	"EXECUTED SKIPPED DEFERRED CANCELLED",
	"SUCCESS ERROR NONEXECUTED CANCELLED",
	"APPLICABLE NOT_APPLICABLE",
	"KNOWN UNKNOWN",
	"PASS FAIL",
	"CONTINUE ROUTE STOP_SUCCESS STOP_FAILURE RETRY DEFER",
	"EXACT ESTIMATED RANGE UNKNOWN",
	"BLOCK OMIT DEFAULT",
	"INFORMATION RESULT DECISION",
	"DERIVE EVALUATE CONTROL AGGREGATE",
	"ALL ANY MAJORITY MIN_SCORE MAX_SCORE AVERAGE WEIGHTED_AVERAGE WORST_SEVERITY",
	"REJECT IGNORE",
	"ALWAYS PROBABILITY",
	"ACTIVATION SELECTION ADMISSION",
	"ACTIVATE DO_NOT_ACTIVATE RUN SKIP DEFER",
	"BEFORE_START RUNNING",
	"AVAILABLE ABSENT PRODUCER_NOT_EXECUTED PRODUCER_ERROR OUTPUT_MISSING INVALID",
	"ADMISSION_SKIP CANCELLATION CONTROL_STOP CONTROL_DEFER ROUTE_EXCLUDED GUARD_FALSE INPUT_UNAVAILABLE",
}

// swapWord replaces a word of the protocol with another of the same vocabulary.
func swapWord(random *rand.Rand, document jsonvalue.Value) jsonvalue.Value {
	words := strings.Fields(pick(random, vocabularies))
	return changeOne(random, document,
		func(_ string, part jsonvalue.Value) bool { return slices.Contains(words, part.Text()) },
		func(jsonvalue.Value) jsonvalue.Value { return jsonvalue.String(pick(random, words)) })
}

// borrow replaces a part with one that has the same key elsewhere.
func borrow(random *rand.Rand, document jsonvalue.Value) jsonvalue.Value {
	lender := pick(random, places(document, func(string, jsonvalue.Value) bool { return true }))
	return changeOne(random, document,
		func(pointer string, _ jsonvalue.Value) bool { return path.Base(pointer) == path.Base(lender) },
		func(jsonvalue.Value) jsonvalue.Value { return document.At(lender) })
}

// reorder shuffles the items of an array, and may drop or repeat one.
func reorder(random *rand.Rand, document jsonvalue.Value) jsonvalue.Value {
	return changeOne(random, document,
		func(_ string, part jsonvalue.Value) bool { return !part.Index(0).IsZero() },
		func(array jsonvalue.Value) jsonvalue.Value {
			var items []jsonvalue.Value
			for _, i := range random.Perm(array.Len()) {
				items = append(items, array.Index(i))
			}
			return jsonvalue.Array(pick(random, [][]jsonvalue.Value{items, items[1:], append(items, items[0])})...)
		})
}

// edits lists changes that aim at particular rules. Each has a pattern for
// pointers, and either values to put there or sets of members to add there.
var edits = readJSON("testdata/edits.json")

func edit(random *rand.Rand, document jsonvalue.Value) jsonvalue.Value {
	chosen := pickItem(random, edits)
	at := regexp.MustCompile(chosen.Get("at").Text())
	return changeOne(random, document,
		func(pointer string, _ jsonvalue.Value) bool { return at.MatchString(pointer) },
		func(part jsonvalue.Value) jsonvalue.Value {
			if chosen.Has("values") {
				return pickItem(random, chosen.Get("values"))
			}
			for key, value := range pickItem(random, chosen.Get("members")).Members() {
				part = part.With(key, value)
			}
			return part
		})
}

// changeOne changes one of the parts that fit, if there is any.
func changeOne(random *rand.Rand, document jsonvalue.Value, fits func(string, jsonvalue.Value) bool, change func(jsonvalue.Value) jsonvalue.Value) jsonvalue.Value {
	candidates := places(document, fits)
	if len(candidates) == 0 {
		return document
	}
	target := pick(random, candidates)
	return rewrite(document, "", func(pointer string, part jsonvalue.Value) jsonvalue.Value {
		if pointer == target {
			return change(part)
		}
		return part
	})
}

// places returns the pointers of the parts that fit.
func places(document jsonvalue.Value, fits func(string, jsonvalue.Value) bool) (pointers []string) {
	rewrite(document, "", func(pointer string, part jsonvalue.Value) jsonvalue.Value {
		if fits(pointer, part) {
			pointers = append(pointers, pointer)
		}
		return part
	})
	return pointers
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func pickItem(random *rand.Rand, array jsonvalue.Value) jsonvalue.Value {
	return array.Index(random.IntN(array.Len()))
}

func readJSON(file string) jsonvalue.Value { return must(jsonvalue.Parse(must(os.ReadFile(file)))) }
