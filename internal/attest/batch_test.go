package attest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openverify/openverify/jsonvalue"
)

func TestBatchStatement(t *testing.T) {
	want := jsonvalue.MustParse(`{
		"_type": "https://in-toto.io/Statement/v1",
		"subject": [{"name": "rows.csv", "digest": {"sha256": "ff7fd374419ca1da9119d8cb98fe9180ae1ed9848f8c658674c6540962d7d55e"}}],
		"predicateType": "https://github.com/openverify/openverify/attestation/batch/v1",
		"predicate": {
			"batch_id": "b1",
			"status": "ERROR",
			"definition": {"id": "no-todo", "version": "1", "digest": "sha256:aa56e49c7131e506e138ce971b6578da04d3799a107be150951c8ddeff6378dc"},
			"merkle_root": "sha256:1176a0d712ac5a7a9828d0ca586c16b9b5966a072b1090a997c6e85dffdc5208",
			"rows": 4,
			"rows_without_record": 1,
			"counts": {"PASS": 2, "FAIL": 1, "ERROR": 1, "CANCELLED": 0, "DEFERRED": 0, "UNKNOWN": 0, "SKIP": 0, "NOT_APPLICABLE": 0, "NO_VERDICT": 0},
			"tolerance": {},
			"started_at": "2026-12-25T09:00:00.000000Z",
			"finished_at": "2026-12-25T09:00:01.500000Z"}}`)
	if got := payloadOf(must(SignBatch(testKey, batchFacts(), each(batchRecords()...)))); !got.Equal(want) {
		t.Errorf("got %s", got)
	}
}

func forge(fail []byte) []byte {
	return bytes.Replace(fail, []byte(`"status":"FAIL"`), []byte(`"status":"PASS"`), 1)
}

func TestAChangedRowShows(t *testing.T) {
	pass, fail, other := batchRecords()[0], batchRecords()[1], fixture("run.json")
	altered := must(jsonvalue.Parse(pass)).With("initial_context", jsonvalue.MustParse(`{"a":1}`)).AppendJSON(nil)
	envelope := must(SignBatch(testKey, batchFacts(), each(pass, fail, pass)))
	for name, c := range map[string]struct {
		records [][]byte
		codes   []string
	}{
		"unchanged":          {[][]byte{pass, fail, pass}, nil},
		"dropped":            {[][]byte{pass, pass}, []string{CodeDigest, CodeClaim}},
		"last repeated":      {[][]byte{pass, fail, pass, pass}, []string{CodeDigest, CodeClaim}},
		"reordered":          {[][]byte{fail, pass, pass}, []string{CodeDigest}},
		"altered":            {[][]byte{pass, fail, altered}, []string{CodeDigest}},
		"forged":             {[][]byte{pass, forge(fail), pass}, []string{CodeAudit, CodeDigest}},
		"another definition": {[][]byte{pass, other, pass}, []string{CodeDefinition, CodeDigest}},
		"none":               {nil, []string{CodeDigest, CodeClaim}},
	} {
		expect(t, name, verify(envelope, ofBatch(c.records...)), c.codes...)
	}
	expect(t, "a kinder status", verify(signed(set(payloadOf(envelope), statusPointer, jsonvalue.String("PASS"))), ofBatch(pass, fail, pass)), CodeClaim)

	r := verify(envelope, ofBatch(slices.Repeat([][]byte{pass, forge(fail)}, 25)...))
	if f := r.Findings; f[0].Record != 2 || f[19].Record != 40 || !strings.HasPrefix(f[20].Message, "25 records have findings") {
		t.Errorf("got %+v", f)
	}
}

func TestSignBatchRefuses(t *testing.T) {
	pass, fail := batchRecords()[0], batchRecords()[1]
	for want, records := range map[string][][]byte{
		"record 2 fails the audit":                      {pass, forge(fail)},
		"record 3 has another definition":               {pass, fail, fixture("run.json")},
		"record 2 of the batch is not one whole run re": {pass, fail[:100], nil},
		"there is no record":                            nil,
	} {
		_, err := SignBatch(testKey, batchFacts(), each(records...))
		expectError(t, err, want)
	}
	for want, change := range map[string]func(*Batch){
		"no id":                      func(b *Batch) { b.ID = "" },
		"a finish":                   func(b *Batch) { b.FinishedAt = time.Time{} },
		"64 hex digits":              func(b *Batch) { b.DatasetDigest = "sha256:" },
		"-1 rows":                    func(b *Batch) { b.RowsWithoutRecord = -1 },
		"tolerance is not an object": func(b *Batch) { b.Tolerance = jsonvalue.Int(1) },
		"its rows give ERROR":        func(b *Batch) { b.Status = "PASS" },
	} {
		b := batchFacts()
		change(&b)
		_, err := SignBatch(testKey, b, each(pass))
		expectError(t, err, want)
	}

	lost := errors.New("the store went away")
	_, err := SignBatch(testKey, batchFacts(), func(yield func([]byte, error) bool) { _ = yield(pass, nil) && yield(nil, lost) && yield(pass, nil) })
	if !errors.Is(err, lost) {
		t.Errorf("got %v", err)
	}
}

func TestPossibleStatuses(t *testing.T) {
	for _, c := range []struct{ rows, strict, tolerant string }{
		{"PASS", "PASS", "PASS"},
		{"PASS SKIP NOT_APPLICABLE", "PASS", "PASS"},
		{"PASS FAIL", "FAIL", "FAIL PASS"},
		{"PASS FAIL ERROR", "ERROR", "ERROR FAIL PASS"},
		{"PASS DEFERRED", "DEFERRED UNKNOWN", "DEFERRED PASS UNKNOWN"},
		{"SKIP", "SKIP UNKNOWN", "SKIP UNKNOWN"},
		{"ERROR", "ERROR", "ERROR UNKNOWN"},
	} {
		counts := map[string]int64{}
		for status := range strings.FieldsSeq(c.rows) {
			counts[status]++
		}
		strict, tolerant := strings.Join(possibleStatuses(counts, false), " "), strings.Join(possibleStatuses(counts, true), " ")
		if strict != c.strict || tolerant != c.tolerant {
			t.Errorf("%s: got %q, and with a tolerance %q", c.rows, strict, tolerant)
		}
	}
}

func TestAToleratedFailureIsSaidToBeUnchecked(t *testing.T) {
	b := batchFacts()
	b.Status, b.RowsWithoutRecord, b.Tolerance = "PASS", 0, jsonvalue.MustParse(`{"max_fail":"50%"}`)
	r := verify(must(SignBatch(testKey, b, each(batchRecords()...))), ofBatch(batchRecords()...))
	expect(t, "tolerated", r)
	if !slices.Contains(r.NotChecked, `that the tolerance {"max_fail":"50%"} was applied rightly to the rows that did not pass`) {
		t.Errorf("got %q", r.NotChecked)
	}
}

func TestRecordsAreExaminedInOrderAndFewAtATime(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	record, read, seen := must(jsonvalue.Parse(batchRecords()[0])), 0, 0
	records := func(yield func([]byte, error) bool) {
		for read < 60 {
			if read++; !yield(record.With("run_id", jsonvalue.String(fmt.Sprint(read))).AppendJSON(nil), nil) {
				return
			}
		}
	}
	for r, err := range examineAll(records) {
		if seen++; err != nil || r.audit.RunID != fmt.Sprint(seen) || read-seen > 8 {
			t.Fatalf("record %d is %q after %d were read: %v", seen, r.audit.RunID, read, err)
		}
	}
	if seen != 60 {
		t.Errorf("got %d records", seen)
	}
}

// treeHash is the recursive definition in RFC 6962.
func treeHash(leaves [][]byte) []byte {
	var data []byte
	if n := len(leaves); n == 1 {
		data = slices.Concat([]byte{0}, leaves[0])
	} else if n > 1 {
		k := 1 << (bits.Len(uint(n-1)) - 1)
		data = slices.Concat([]byte{1}, treeHash(leaves[:k]), treeHash(leaves[k:]))
	}
	sum := sha256.Sum256(data)
	return sum[:]
}

func TestTreeFollowsTheDefinition(t *testing.T) {
	var tree tree
	var leaves [][]byte
	for n := range 270 {
		if got, want := tree.root().Hex(), hex.EncodeToString(treeHash(leaves)); got != want || len(tree.peaks) != bits.OnesCount(uint(n)) {
			t.Fatalf("%d leaves: got %s with %d peaks, want %s", n, got, len(tree.peaks), want)
		}
		leaves = append(leaves, fmt.Append(nil, n))
		tree.add(leaves[n])
	}
}

// The leaves and the root are Certificate Transparency's usual test vector.
func TestTreeVector(t *testing.T) {
	var tree tree
	for _, leaf := range []string{"", "00", "10", "2021", "3031", "40414243", "5051525354555657", "606162636465666768696a6b6c6d6e6f"} {
		tree.add(must(hex.DecodeString(leaf)))
	}
	if got := tree.root().Hex(); got != "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328" {
		t.Errorf("got %s", got)
	}
}

func BenchmarkSignBatch(b *testing.B) {
	b.ReportAllocs()
	must(SignBatch(testKey, batchFacts(), each(slices.Repeat([][]byte{fixture("run.json")}, b.N)...)))
}
