package history

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

type listing struct {
	name   string
	filter Filter
}

func listings(subject string) []listing {
	return []listing{
		{"all", Filter{Limit: 20}},
		{"oldest", Filter{Limit: 20, OldestFirst: true}},
		{"definition", Filter{Limit: 20, DefinitionID: "text"}},
		{"status", Filter{Limit: 20, Statuses: []string{"PASS"}}},
		{"absent status", Filter{Limit: 20, Statuses: []string{"ERROR"}}},
		{"until", Filter{Limit: 20, Until: epoch.Add(50e6)}},
		{"subject", Filter{Limit: 20, SubjectKey: subject}},
		{"subject and status", Filter{Limit: 20, SubjectKey: subject, Statuses: []string{"PASS"}}},
		{"subject and definition", Filter{Limit: 20, SubjectKey: subject, DefinitionID: "text"}},
	}
}

func TestSizeOnDisk(t *testing.T) {
	const count = 1500
	size := func(path string) int { return int(must(os.Stat(path)).Size()) }
	for _, named := range []bool{true, false} {
		path := tempPath(t, "h.db")
		s := openAt(t, path, Options{})
		w, inputs := Write{Start: &Batch{ID: "b"}, BatchID: "b"}, 0
		for n := range count {
			subject := ""
			if named {
				subject = fmt.Sprint("row-", n)
			}
			e, given := textRun(t, n, subject)
			w.Runs, w.Rows, inputs = append(w.Runs, e), append(w.Rows, rowsFor(n+1, e)...), inputs+len(given)
			if len(w.Runs) == 100 {
				add(t, s, w)
				w = Write{BatchID: "b"}
			}
		}
		ok(t, s.Close())
		each := (size(path) - inputs) / count
		if t.Logf("named=%t: %d bytes a run", named, each); each > 1000 {
			t.Error("a run takes more than 1 KB")
		}

		s = openAt(t, path, Options{})
		equal(t, must(s.Prune(t.Context(), Filter{}, false)), Pruned{Runs: count, Batches: 1})
		ok(t, s.Close())
		if size(path) > 128<<10 {
			t.Errorf("with everything pruned, the file still has %d bytes", size(path))
		}
	}
}

func TestLargeFirstRecordIsNoDictionary(t *testing.T) {
	for _, size := range []int{100_000, 5_000_000} {
		s := openAt(t, tempPath(t, "h.db"), Options{})
		large := pass("large")
		large.Record = append(large.Record, strings.Repeat(" ", size)...)
		add(t, s, runs(large))
		add(t, s, runs(pass("a"), pass("b")))
		equal(t, must(s.(*database).read(t.Context()).numbers(`SELECT coalesce(base, 0) FROM openverify_runs ORDER BY seq`)), []int64{0, 0, 2})
		holds(t, s, large, pass("a"), pass("b"))
	}
}
