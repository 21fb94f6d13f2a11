package history

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/internal/graphs"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

var epoch = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func at(seconds int) time.Time { return epoch.Add(time.Duration(seconds) * time.Second) }

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %.600s\nwant %.600s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func says(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v, want one with %q", err, want)
	}
}

func tempPath(t testing.TB, name string) string { return filepath.Join(t.TempDir(), name) }

func openAt(t testing.TB, location string, o Options) Store {
	t.Helper()
	s, err := Open(t.Context(), location, o)
	ok(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func openError(t testing.TB, location string, o Options) error {
	s, err := Open(t.Context(), location, o)
	if err == nil {
		s.Close()
	}
	return err
}

func add(t testing.TB, s Store, w Write) int {
	t.Helper()
	added, err := s.Append(t.Context(), w)
	ok(t, err)
	return added
}

func appendError(t testing.TB, s Store, w Write) error {
	_, err := s.Append(t.Context(), w)
	return err
}

func runs(entries ...Entry) Write { return Write{Runs: entries} }

func collect[T any](items iter.Seq2[T, error]) (all []T, _ error) {
	for item, err := range items {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

func all[T any](t testing.TB, items iter.Seq2[T, error]) []T {
	t.Helper()
	list, err := collect(items)
	ok(t, err)
	return list
}

func runIDs(t testing.TB, s Store, f Filter) string {
	t.Helper()
	var ids []string
	for _, r := range all(t, s.Runs(t.Context(), f)) {
		ids = append(ids, r.ID)
	}
	return strings.Join(ids, " ")
}

func batchIDs(t testing.TB, s Store, f Filter) string {
	t.Helper()
	var ids []string
	for _, b := range all(t, s.Batches(t.Context(), f)) {
		ids = append(ids, b.ID)
	}
	return strings.Join(ids, " ")
}

// holds checks that each entry comes back as it went in.
func holds(t testing.TB, s Store, entries ...Entry) {
	t.Helper()
	for _, e := range entries {
		run, record, err := s.Run(t.Context(), e.ID)
		ok(t, err)
		equal(t, run, e.Run)
		equal(t, string(record), string(e.Record))
		for _, a := range e.Artifacts {
			data, err := s.Artifact(t.Context(), a.Digest)
			ok(t, err)
			equal(t, string(data), string(a.Data))
		}
	}
}

// sketch returns a run whose record has little more than [Describe] reads. Its plan
// is "plan-" and its definition, and its inputs are its subject.
func sketch(id, definition, subject, status string, second int) Entry {
	quote := func(text string) string { // keeps a lone surrogate, which jsonvalue.String would not
		return strings.ReplaceAll(jsonvalue.String(strings.ReplaceAll(text, surrogate, "\uf8ff")).String(), `\uf8ff`, `\ud800`)
	}
	started := at(second)
	record := fmt.Appendf(nil, `{"run_id":%s,"definition":{"id":%s},"definition_fingerprint":"f","run_inputs":{"x":%s},"started_at":%q,"finished_at":%q,`+
		`"extensions":[{"namespace":%q,"version":"1","data":{"status":%q,"subject_key":%[3]s,"plan_digest":%[8]s}}]}`,
		quote(id), quote(definition), quote(subject), started.Format(time.RFC3339), started.Add(time.Millisecond).Format(time.RFC3339Nano),
		protocol.RunNamespace, status, quote("plan-"+definition))
	return Entry{Record: record, Run: Run{
		ID: id, DefinitionID: definition, Fingerprint: "f", PlanDigest: "plan-" + definition, SubjectKey: subject,
		InputsDigest: sha256.Sum256([]byte(`{"x":` + quote(subject) + `}`)), Status: status, StartedAt: started, Elapsed: time.Millisecond,
	}}
}

const surrogate = "\xed\xa0\x80" // U+D800 in WTF-8

func pass(id string) Entry { return sketch(id, "d", "s-"+id, "PASS", 0) }

func rowsFor(first int, entries ...Entry) (rows []Row) {
	for i, e := range entries {
		rows = append(rows, Row{Number: int64(first + i), ID: e.SubjectKey, InputsDigest: e.InputsDigest, Status: e.Status, RunID: e.ID, Checks: "all=" + e.Status})
	}
	return rows
}

var textPlan = sync.OnceValue(func() *openverify.Plan {
	definition := must(vcp.Parse[vcp.Definition](must(graphs.Document("text")).AppendJSON(nil)))
	return must(must(openverify.New(openverify.Options{})).Compile(definition))
})

// textRun really runs the built-in graph. Two runs in three fail, in two ways.
func textRun(t testing.TB, n int, subject string) (e Entry, inputs []byte) {
	text := fmt.Sprintf("Migration of table %d. %s", n, []string{"Rollback is tested.", "Rollback: TODO", "No way back."}[n%3])
	values := jsonvalue.Object(jsonvalue.Pair("text", jsonvalue.String(text)))
	run, err := textPlan().Run(t.Context(), openverify.Request{Inputs: values, SubjectKey: subject})
	ok(t, err)
	e.Record, err = run.AppendRecord(nil)
	ok(t, err)
	e.Run, err = describeLine(e.Record)
	ok(t, err)
	return e, values.AppendJSON(nil)
}
