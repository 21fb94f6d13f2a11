package history

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/artifact"
)

var files = []string{"h.db", "h.jsonl"}

func names(t *testing.T, folder string) (names []string) {
	for _, entry := range must(os.ReadDir(folder)) {
		names = append(names, entry.Name())
	}
	return names
}

func TestLocations(t *testing.T) {
	t.Chdir(t.TempDir())
	for location, start := range map[string]string{
		"a b%20#c.db": "SQLite", "sqlite:b.jsonl": "SQLite", "c.ndjson": `{"run_id"`, "d%.JSONL": `{"run_id"`, ".openverify/history.db": "SQLite",
	} {
		s := openAt(t, location, Options{})
		add(t, s, runs(pass("a")))
		ok(t, s.Close())
		if data := must(os.ReadFile(strings.TrimPrefix(location, "sqlite:"))); !bytes.HasPrefix(data, []byte(start)) {
			t.Errorf("%s starts with %.20q", location, data)
		}
		s = openAt(t, location, Options{ReadOnly: true})
		holds(t, s, pass("a"))
		says(t, appendError(t, s, runs(pass("b"))), "only for reading")
		ok(t, s.Close())
	}
	equal(t, string(must(os.ReadFile(".openverify/.gitignore"))), "*\n")

	for _, location := range []string{"", "sqlite:", "sqlite:///h.db", "mysql://h/d", "postgres:/u:p@h/d", "host=h password=p"} {
		says(t, openError(t, location, Options{}), "unknown kind of store")
	}
	says(t, openError(t, "missing/h.db", Options{}), "does not exist; create it first")
	says(t, openError(t, ".openverify", Options{}), "it is a folder")
	for _, location := range []string{"none.db", "none.jsonl", "missing/.openverify/h.db"} {
		is(t, openError(t, location, Options{ReadOnly: true}), ErrNoHistory)
	}
	equal(t, names(t, "."), []string{".openverify", "a b%20#c.db", "b.jsonl", "c.ndjson", "d%.JSONL"})
}

// tamper runs SQL on a SQLite file, behind the store's back.
func tamper(t *testing.T, path, script string) {
	t.Helper()
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	_, err := db.Exec(script)
	ok(t, err)
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	foreign, text, dataset, unended := tempPath(t, "app.db"), tempPath(t, "notes.db"), tempPath(t, "rows.jsonl"), tempPath(t, "row.jsonl")
	tamper(t, foreign, `CREATE TABLE users (name TEXT)`)
	ok(t, os.WriteFile(text, []byte("These are my notes.\n"), 0o666))
	ok(t, os.WriteFile(dataset, []byte("{\"text\": \"a\"}\n"), 0o666))
	ok(t, os.WriteFile(unended, []byte(`{"text": "a"}`), 0o666))
	for path, want := range map[string]string{foreign: "another program's", text: "not a SQLite database", dataset: "not a run record", unended: "not a run record"} {
		before := must(os.ReadFile(path))
		says(t, openError(t, path, Options{}), want)
		says(t, openError(t, path, Options{ReadOnly: true}), want)
		equal(t, must(os.ReadFile(path)), before)
		equal(t, names(t, filepath.Dir(path)), []string{filepath.Base(path)})
	}
}

func TestNewerSchema(t *testing.T) {
	path := tempPath(t, "h.db")
	checkNewerSchema(t, path, func(script string) { tamper(t, path, script) })
}

func checkNewerSchema(t *testing.T, location string, execute func(script string)) {
	const want = "its schema has version 7, and this openverify knows only up to version 1"
	s := openAt(t, location, Options{})
	execute(`UPDATE openverify_meta SET version = 7`)
	says(t, appendError(t, s, runs(pass("a"))), want)
	says(t, openError(t, location, Options{}), want)
	says(t, openError(t, location, Options{ReadOnly: true}), want)
}

func TestMigration(t *testing.T) {
	path := tempPath(t, "h.db")
	add(t, openAt(t, path, Options{}), runs(pass("a")))
	defer func(current []string) { migrations = current }(migrations)

	migrations = []string{migrations[0], `CREATE TABLE openverify_new (data {bytes})`, `not SQL`}
	says(t, openError(t, path, Options{}), "syntax error") // which undoes the step before it
	migrations = migrations[:2]
	says(t, openError(t, path, Options{ReadOnly: true}), "has version 1, and must be brought to version 2")
	holds(t, openAt(t, path, Options{}), pass("a"))
	tamper(t, path, `SELECT data FROM openverify_new`)
}

func TestLocked(t *testing.T) {
	for _, name := range files {
		t.Run(name, func(t *testing.T) { checkLocked(t, tempPath(t, name)) })
	}
}

func checkLocked(t *testing.T, location string) {
	impatient := Options{LockTimeout: 50 * time.Millisecond}
	holder, hasty, patient := openAt(t, location, Options{}), openAt(t, location, impatient), openAt(t, location, Options{LockTimeout: time.Hour})
	whileLocked := func() error {
		says(t, appendError(t, hasty, runs(pass("a"))), "another process has kept it locked for 50ms")
		says(t, openError(t, location, impatient), "locked")
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := patient.Append(ctx, runs(pass("b")))
		is(t, err, context.DeadlineExceeded)
		return nil
	}
	if db, isDatabase := holder.(*database); isDatabase {
		ok(t, db.write(t.Context(), func(s *session) error { return s.transact(whileLocked) }))
	} else {
		f := must(holder.(*lines).lock(t.Context(), true))
		ok(t, errors.Join(whileLocked(), f.Close()))
	}
	add(t, patient, runs(pass("c")))
	equal(t, runIDs(t, patient, Filter{}), "c")
}

func TestDamagedValues(t *testing.T) {
	for _, script := range []string{
		`UPDATE openverify_series SET status = CAST('PASS' AS BLOB)`,
		`UPDATE openverify_runs SET started = started + 1`,
		`UPDATE openverify_runs SET record = x'' WHERE seq = 3`,
		`UPDATE openverify_runs SET record = substr(record, 1, length(record) - 4) WHERE seq = 3`,
		`UPDATE openverify_runs SET record = (SELECT record FROM openverify_runs WHERE seq = 3) WHERE seq = 4`,
		`DELETE FROM openverify_runs WHERE seq = 1`,
		`DELETE FROM openverify_plans`,
		`DELETE FROM openverify_rows WHERE first_row = 1`,
		`DELETE FROM openverify_rows WHERE first_row = 3`,
		`UPDATE openverify_batches SET body = x'00'`,
		`UPDATE openverify_artifacts SET data = (SELECT body FROM openverify_batches)`,
	} {
		path := tempPath(t, "h.db")
		s := openAt(t, path, Options{})
		writeSample(t, s)
		tamper(t, path, script)
		if _, err := readAll(t.Context(), s); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got the error %v", script, err)
		}
	}
}

// Whichever bit flips, nothing comes back but what was stored.
func TestFlippedBits(t *testing.T) {
	path := tempPath(t, "h.db")
	s := openAt(t, path, Options{})
	writeSample(t, s)
	want := must(readAll(t.Context(), s))
	ok(t, s.Close())
	sound := must(os.ReadFile(path))

	random, detected := rand.New(rand.NewPCG(1, 2)), 0
	for range 150 {
		data, place := bytes.Clone(sound), 0
		for place < 4096 || data[place] == 0 { // most of so small a file is empty
			place = random.IntN(len(data))
		}
		data[place] ^= 1 << random.IntN(8)
		ok(t, os.WriteFile(path, data, 0o666))
		s, err := Open(t.Context(), path, Options{ReadOnly: true})
		if err == nil {
			var got []string
			got, err = readAll(t.Context(), s)
			ok(t, s.Close())
			for _, item := range got {
				if !slices.Contains(want, item) {
					t.Fatalf("with byte %d changed, got %.300s", place, item)
				}
			}
		}
		if err != nil {
			detected++
		}
	}
	if detected == 0 {
		t.Error("no change was noticed")
	}

	ok(t, os.WriteFile(path, sound[:len(sound)/2], 0o666))
	is(t, openError(t, path, Options{}), ErrDamaged)
}

func TestPruneLeavesNoTrace(t *testing.T) {
	path := tempPath(t, "h.db")
	s := openAt(t, path, Options{})
	add(t, s, runs(sketch("first", "d", "confidential", "PASS", 0), pass("a"), pass("b")))
	var frame []byte
	must(s.(*database).read(t.Context()).row(`SELECT record FROM openverify_runs WHERE seq = 1`, nil, &frame))
	must(s.Prune(t.Context(), Filter{SubjectKey: "confidential"}, false))
	holds(t, s, pass("a"), pass("b"))
	for _, file := range []string{path, path + "-wal"} {
		if data := must(os.ReadFile(file)); bytes.Contains(data, frame) || bytes.Contains(data, []byte("confidential")) {
			t.Errorf("%s still holds the pruned run", file)
		}
	}
}

// A writer compresses before it takes the lock, and its base may be gone by then.
func TestBaseIsPrunedDuringAppend(t *testing.T) {
	path := tempPath(t, "h.db")
	s, other := openAt(t, path, Options{}), openAt(t, path, Options{})
	add(t, s, runs(pass("base")))
	db := s.(*database)
	db.dialect = interrupted{db.dialect, func() { must(other.Prune(t.Context(), Filter{}, false)) }}
	add(t, s, runs(pass("a"), pass("b")))
	equal(t, runIDs(t, other, Filter{}), "b a")
	holds(t, other, pass("a"), pass("b"))
}

type interrupted struct {
	dialect
	beforeLock func()
}

func (d interrupted) begin(s *session) error {
	d.beforeLock()
	return d.dialect.begin(s)
}

func TestTornLine(t *testing.T) {
	a, b := string(pass("a").Record), string(pass("b").Record)
	for _, c := range []struct{ content, ids, kept string }{
		{a + "\n" + b[:len(b)-1], "a", a + "\n"},
		{a + "\n\x00\x00\x00", "a", a + "\n"},
		{b[:1], "", ""},
		{a + "\n\n" + b, "b a", a + "\n\n" + b + "\n"},
	} {
		path := tempPath(t, "h.jsonl")
		ok(t, os.WriteFile(path, []byte(c.content), 0o666))
		s := openAt(t, path, Options{})
		equal(t, runIDs(t, s, Filter{}), c.ids)
		add(t, s, runs(pass("c")))
		equal(t, string(must(os.ReadFile(path))), c.kept+string(pass("c").Record)+"\n")
		holds(t, s, pass("c"))
	}
}

func TestLines(t *testing.T) {
	path, ctx := tempPath(t, "h.jsonl"), t.Context()
	s, e := openAt(t, path, Options{}), pass("a")
	e.Artifacts = []artifact.Artifact{artifact.New([]byte("list"))}
	add(t, s, Write{Runs: []Entry{e}, Start: &Batch{ID: "b"}, BatchID: "b", Rows: rowsFor(7, e)})
	holds(t, s, e)
	_, batch := s.Batch(ctx, "b")
	_, batches := collect(s.Batches(ctx, Filter{}))
	_, rows := collect(s.Rows(ctx, "b"))
	_, prune := s.Prune(ctx, Filter{}, true)
	for _, err := range []error{batch, batches, rows, prune} {
		is(t, err, ErrUnsupported)
	}
	says(t, appendError(t, s, runs(Entry{Run: e.Run, Record: []byte("{\n}")})), "not on one line")

	ok(t, os.WriteFile(fmt.Sprint(path, ".artifacts/sha256-", e.Artifacts[0].Digest[7:]), []byte("lost"), 0o666))
	_, err := s.Artifact(ctx, e.Artifacts[0].Digest)
	is(t, err, ErrDamaged)

	ok(t, os.Rename(path, path+".1"))
	add(t, s, runs(pass("rotated")))
	equal(t, runIDs(t, s, Filter{}), "rotated")

	ok(t, os.WriteFile(path, append(must(os.ReadFile(path)), "oops\n"...), 0o666))
	add(t, s, runs(pass("after"))) // which shows that appending reads no lines
	_, err = collect(s.Runs(ctx, Filter{}))
	says(t, err, "damaged: line 2")
}
