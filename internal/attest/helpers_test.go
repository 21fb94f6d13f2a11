package attest

import (
	"bytes"
	"crypto/ed25519"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openverify/openverify/jsonvalue"
)

var (
	testKey  = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	otherKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize))
)

func public(keys ...ed25519.PrivateKey) (out []ed25519.PublicKey) {
	for _, key := range keys {
		out = append(out, key.Public().(ed25519.PublicKey))
	}
	return out
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture reads a file that the first version wrote. None of them may be made anew.
func fixture(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", "v1", name))) }

// batchRecords are those of the fixture: PASS, FAIL, and the first again.
func batchRecords() [][]byte { return slices.Collect(bytes.Lines(fixture("batch.jsonl"))) }

func batchFacts() Batch {
	start := time.Date(2026, 12, 25, 10, 0, 0, 0, time.FixedZone("", 3600))
	return Batch{
		ID: "b1", Status: "ERROR", RowsWithoutRecord: 1, StartedAt: start, FinishedAt: start.Add(1500 * time.Millisecond),
		Dataset: "rows.csv", DatasetDigest: "sha256:ff7fd374419ca1da9119d8cb98fe9180ae1ed9848f8c658674c6540962d7d55e",
	}
}

// each reuses its slice, as a file's reader does.
func each(records ...[]byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var buffer []byte
		for _, record := range records {
			if buffer = append(buffer[:0], record...); !yield(buffer, nil) {
				return
			}
		}
	}
}

func ofRun(record []byte) Evidence {
	return Evidence{Record: func() ([]byte, error) { return record, nil }}
}

func ofBatch(records ...[]byte) Evidence { return Evidence{Records: each(records...)} }

func verify(envelope jsonvalue.Value, evidence Evidence) Report {
	return must(Verify(must(ParseEnvelope(envelope)), public(testKey), evidence, Demands{}))
}

func payloadOf(envelope jsonvalue.Value) jsonvalue.Value {
	return must(jsonvalue.Parse(must(ParseEnvelope(envelope)).payload))
}

// signed signs anything, as a dishonest holder of the key could.
func signed(statement jsonvalue.Value) jsonvalue.Value {
	return seal(testKey, payloadType, statement.AppendJSON(nil))
}

// set replaces, adds or removes the value at a pointer.
func set(v jsonvalue.Value, pointer string, to jsonvalue.Value) jsonvalue.Value {
	if pointer == "" {
		return to
	}
	key, _, _ := strings.Cut(pointer[1:], "/")
	rest := pointer[1+len(key):]
	if v.Kind() == jsonvalue.KindArray { // every array here has one item
		return jsonvalue.Array(set(v.Index(0), rest, to))
	}
	return v.With(key, set(v.Get(key), rest, to))
}

// expect demands findings with these codes, in this order; none means verified.
func expect(t *testing.T, what string, r Report, codes ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Findings {
		got = append(got, f.Code)
	}
	if got = slices.Compact(got); !slices.Equal(got, codes) || r.Verified != (len(codes) == 0) {
		t.Errorf("%s: verified is %v with %+v, want %v", what, r.Verified, r.Findings, codes)
	}
	if believed := len(codes) == 0 || codes[0] == CodeNotPassed; believed != (r.Status != "") || believed == r.Predicate.IsZero() {
		t.Errorf("%s: the status is %q and the predicate %s", what, r.Status, r.Predicate)
	}
}

func expectError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}
