package audit_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/audit"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// mutation is a change to one field. An absent value deletes the field.
type mutation struct {
	pointer string
	to      value
}

func (m mutation) apply(record value) value { return set(record, m.pointer, m.to) }
func (m mutation) String() string           { return fmt.Sprintf("%s as %v", m.pointer, m.to) }
func (m mutation) under(pointer string) bool {
	return strings.HasPrefix(m.pointer+"/", pointer+"/")
}

// A word is changed to each of the others in its group, since a word that the
// protocol lacks would test no more than the structure.
var vocabulary = [][]string{
	{"PASS", "FAIL"},
	{"SUCCESS", "ERROR", "NONEXECUTED", "CANCELLED"},
	{"EXECUTED", "SKIPPED", "DEFERRED", "CANCELLED"},
	{"APPLICABLE", "NOT_APPLICABLE"},
	{"KNOWN", "UNKNOWN"},
	{"AVAILABLE", "ABSENT", "PRODUCER_NOT_EXECUTED", "PRODUCER_ERROR", "OUTPUT_MISSING", "INVALID"},
	{"CONTINUE", "STOP_SUCCESS", "STOP_FAILURE", "RETRY", "DEFER"},
	{"DERIVE", "EVALUATE", "CONTROL", "AGGREGATE"},
	{"RUN", "SKIP", "DEFER"},
	{"ACTIVATE", "DO_NOT_ACTIVATE"},
	{"BEFORE_START", "RUNNING"},
	{"REJECT", "IGNORE"},
	{"GUARD_FALSE", "INPUT_UNAVAILABLE", "CONTROL_STOP"},
}

// mutations deletes each field and item of a record, and changes each, as far as
// it can in ways that keep the structure good.
func mutations(record value) (all []mutation) {
	walk(record, "", func(pointer string, v value) {
		all = append(all, mutation{pointer, absent})
		for _, to := range alternatives(v) {
			all = append(all, mutation{pointer, to})
		}
	})
	return all
}

func alternatives(v value) []value {
	switch v.Kind() {
	case jsonvalue.KindString:
		return otherStrings(v.Text())
	case jsonvalue.KindNumber:
		if n, _ := v.Float(); n != 0 {
			return []value{jsonvalue.Float(n / 2)}
		}
		return []value{jsonvalue.Int(1)}
	case jsonvalue.KindBool:
		return []value{jsonvalue.Bool(!v.Bool())}
	case jsonvalue.KindArray:
		if v.Len() > 0 {
			return []value{set(v, fmt.Sprint("/", v.Len()), v.Index(0))}
		}
		return []value{parse(`[{"message": "added"}]`)}
	case jsonvalue.KindObject:
		return []value{v.With("added", parse(`{"unit": "s", "kind": "UNKNOWN"}`))}
	}
	return []value{jsonvalue.Bool(false)}
}

func otherStrings(s string) (others []value) {
	if moment, err := time.Parse(time.RFC3339, strings.ToUpper(s)); err == nil {
		for _, years := range []int{-1, 1} {
			others = append(others, text(moment.AddDate(years, 0, 0).UTC().Format(time.RFC3339)))
		}
		return others
	}
	for _, group := range vocabulary {
		for _, word := range group {
			if word != s && slices.Contains(group, s) {
				others = append(others, text(word))
			}
		}
	}
	if others != nil {
		return others
	}
	if strings.HasSuffix(s, "a") {
		return []value{text(s[:len(s)-1] + "b")}
	}
	runes := []rune(s)
	return []value{text(string(runes[:max(0, len(runes)-1)]) + "a")}
}

// agreeWithValidator demands that the audit's own tracing faults the lineage
// exactly when the validator does, where the validator gets that far.
func agreeWithValidator(t testing.TB, what string, record value, report audit.Report) {
	t.Helper()
	fault, refused := errors.AsType[*vcp.Error](validate(record))
	if refused && fault.Code != vcp.CodeProvenanceLineage {
		return
	}
	if hasCode(report, audit.CodeLineage) != refused {
		t.Errorf("%s: the validator says %v, and the audit %+v", what, fault, report.Findings)
	}
}
