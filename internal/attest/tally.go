package attest

import (
	"bytes"
	"fmt"
	"iter"
	"runtime"

	"github.com/openverify/openverify/jsonvalue"
)

// Statuses are the keys of a batch's counts. They are part of the predicate, so
// the list does not follow the engine's.
var Statuses = [...]string{"PASS", "FAIL", "ERROR", "CANCELLED", "DEFERRED", "UNKNOWN", "SKIP", "NOT_APPLICABLE", "NO_VERDICT"}

// A tally is all that is kept of a batch's records.
type tally struct {
	tree       tree
	counts     map[string]int64 // of rows, with or without a record
	definition jsonvalue.Value  // of the first record
}

func newTally(rowsWithoutRecord int64) *tally {
	return &tally{counts: map[string]int64{"ERROR": rowsWithoutRecord}}
}

// add takes the next record, and returns what is wrong with it.
func (t *tally) add(r run) (findings []Finding) {
	t.tree.add(r.digest[:])
	t.counts[r.audit.Status]++
	for _, f := range r.audit.Findings {
		findings = append(findings, Finding{Code: CodeAudit, Record: t.tree.leaves, Pointer: f.Pointer,
			Message: fmt.Sprintf("record %d fails the audit: %s", t.tree.leaves, auditMessage(f))})
	}
	if t.definition.IsZero() {
		t.definition = r.definition
	}
	if !r.definition.IsZero() && !r.definition.Equal(t.definition) {
		findings = append(findings, Finding{Code: CodeDefinition, Record: t.tree.leaves, Pointer: "/definition",
			Message: fmt.Sprintf("record %d has another definition than the first: %s, against %s", t.tree.leaves,
				r.definition.Get("digest").Text(), t.definition.Get("digest").Text())})
	}
	return findings
}

// examineAll examines records on all cores and yields them in order, holding a
// few for each core. An error is the last thing that it yields.
func examineAll(records iter.Seq2[[]byte, error]) iter.Seq2[run, error] {
	type outcome struct {
		run run
		err error
	}
	return func(yield func(run, error) bool) {
		pending := make(chan chan outcome, 4*runtime.GOMAXPROCS(0))
		next := func() bool {
			o := <-<-pending
			return yield(o.run, o.err) && o.err == nil
		}
		var count int64
		for data, err := range records {
			if len(pending) == cap(pending) && !next() {
				return
			}
			done := make(chan outcome, 1) // so that no goroutine waits for a reader that has left
			pending <- done
			if err != nil {
				done <- outcome{err: err}
				break
			}
			count++
			go func(number int64, data []byte) {
				r, err := examine(data)
				if err != nil {
					// Not wrapped, since a host would take the line in it for the file's.
					err = fmt.Errorf("record %d of the batch is not one whole run record: %s", number, err.Error())
				}
				done <- outcome{r, err}
			}(count, bytes.Clone(data))
		}
		for len(pending) > 0 && next() {
		}
	}
}
