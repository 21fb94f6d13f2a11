package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openverify/openverify/internal/audit"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

var statuses = []string{"PASS", "FAIL", "ERROR", "CANCELLED", "DEFERRED", "UNKNOWN", "SKIP", "NOT_APPLICABLE", "NO_VERDICT"}

// verdicts are the statuses of a run that judged its inputs.
var verdicts = statuses[:2]

// Describe returns what a RunRecord can be searched by.
//
// It is no audit: the status in our extension is taken as stated. For a record
// without the extension, the status is the one that an audit computes, and the
// subject key is a digest of the inputs.
func Describe(record jsonvalue.Value) (Run, error) {
	// The copies keep a Run from holding on to the whole record.
	text := func(v jsonvalue.Value) string { return strings.Clone(v.Text()) }
	r := Run{
		ID:           text(record.Get("run_id")),
		DefinitionID: text(record.At("/definition/id")),
		Fingerprint:  text(record.Get("definition_fingerprint")),
		InputsDigest: protocol.DigestInputs(record.Get("run_inputs")),
	}
	if r.ID == "" || r.DefinitionID == "" || r.Fingerprint == "" {
		return Run{}, errors.New("not a run record: it needs a run_id, a definition with an id, and a definition_fingerprint")
	}
	started, err := timeIn(record, "started_at")
	if err != nil {
		return Run{}, err
	}
	finished, err := timeIn(record, "finished_at")
	if err != nil {
		return Run{}, err
	}
	r.StartedAt, r.Elapsed = storedTime(started), finished.Sub(started)

	for _, extension := range record.Get("extensions").Items() {
		if extension.Get("namespace").Text() != protocol.RunNamespace || extension.Get("version").Text() != protocol.RunVersion {
			continue
		}
		data := extension.Get("data")
		r.Status, r.SubjectKey, r.PlanDigest = text(data.Get("status")), text(data.Get("subject_key")), text(data.Get("plan_digest"))
		if !slices.Contains(statuses, r.Status) {
			return Run{}, fmt.Errorf("the record's extension states no known status, but %.40q", r.Status)
		}
		return r, nil
	}
	r.SubjectKey = protocol.InputsKey(r.InputsDigest[:])
	if r.Status, err = auditedStatus(record); err != nil {
		return Run{}, err
	}
	return r, nil
}

func timeIn(record jsonvalue.Value, key string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, strings.ToUpper(record.Get(key).Text()))
	if err != nil {
		return t, fmt.Errorf("the record's %s is not an RFC 3339 time", key)
	}
	return t, nil
}

func auditedStatus(record jsonvalue.Value) (string, error) {
	report, err := audit.Record(record.AppendJSON(nil))
	if err != nil {
		return "", err
	}
	if report.Status == "" { // which an audit explains in a finding
		return "", fmt.Errorf("the record is too malformed to have a status: %s", report.Findings[0].Message)
	}
	return strings.Clone(report.Status), nil
}
