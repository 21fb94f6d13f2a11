package history

import (
	"crypto/sha256"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

func TestDescribe(t *testing.T) {
	entries := sampleRuns(t)
	equal(t, entries[4].Run, Run{ // the reference's
		ID:           "611d7bf1-bc82-41df-be4a-57905707ab69",
		DefinitionID: "text",
		Fingerprint:  "local-sha256:17bac613a506f06d6a5938b44c9c987f43c5d653d0c75bea6801150cfb4ac1bf",
		SubjectKey:   "inputs-sha256:ba7eff506a137e9e078a87898c477a4d68216c80acc030711f245138ee434f2d",
		InputsDigest: sha256.Sum256([]byte(`{"text":"Migration and Rollback"}`)),
		Status:       "PASS",
		StartedAt:    time.Date(2026, 12, 25, 10, 4, 25, 340317000, time.UTC),
		Elapsed:      744250 * time.Microsecond,
	})
	ours := entries[0].Run
	equal(t, []string{ours.Status, ours.PlanDigest}, []string{"FAIL", "sha256:4f0e74112198f810283a7b1ed445cdc928a319526ab8a99af053b2f23d39e335"})

	record := jsonvalue.MustParse(string(entries[0].Record))
	ours.PlanDigest, ours.Outcomes = "", ""
	equal(t, must(Describe(record.With("extensions", jsonvalue.Array()))), ours)

	zoned := must(Describe(record.With("started_at", jsonvalue.String("2026-01-02T04:04:05.0000009+01:00"))))
	equal(t, zoned.StartedAt, epoch)
}

func TestDescribeRefuses(t *testing.T) {
	record := jsonvalue.MustParse(string(pass("a").Record))
	for want, bad := range map[string]jsonvalue.Value{
		"not a run record":                    record.With("run_id", jsonvalue.Int(1)),
		"finished_at is not an RFC 3339 time": record.With("finished_at", jsonvalue.String("later")),
		"no known status":                     jsonvalue.MustParse(string(sketch("a", "d", "s", "FINE", 0).Record)),
		"too malformed to have a status":      record.With("extensions", jsonvalue.Array()),
	} {
		_, err := Describe(bad)
		says(t, err, want)
	}
}

func TestDigestInputs(t *testing.T) {
	inputs := jsonvalue.MustParse(`{"b": 1.0, "openverify:last": 1, "a": {"openverify:x": "é"}, "openverify:": 2}`)
	equal(t, protocol.DigestInputs(inputs), sha256.Sum256([]byte(`{"a":{"openverify:x":"\u00e9"},"b":1.0}`)))
}
