package audit

import "slices"

// The codes of findings. They are stable; the wording of messages is not.
const (
	CodeInvalid     = "INVALID"     // the protocol's validator refuses the record or a part of it
	CodeLineage     = "LINEAGE"     // one part of the record contradicts another
	CodeFingerprint = "FINGERPRINT" // the fingerprint is not that of the definition
	CodePolicy      = "POLICY"      // a built-in policy is unknown, or the run was not sampled as it must be
	CodeComputation = "COMPUTATION" // a standard reducer, a gate or a group gave the wrong answer
	CodeStatus      = "STATUS"      // the stated status does not follow from the Results
	CodeOrder       = "ORDER"       // the nodes are not in the sequential order
	CodeExtension   = "EXTENSION"   // the run extension is malformed, repeated or wrong
)

// Report is the outcome of an audit. The record is sound if it has no Findings.
// No slice is nil.
type Report struct {
	RunID string `json:"run_id"`
	// Status is the run's status, recomputed from the Results in the record. It
	// is empty for a record too damaged to trace, and with any finding it says
	// only what the record implies, not what is true.
	Status     string    `json:"status"`
	Findings   []Finding `json:"findings"`
	Checked    []string  `json:"checked"`     // what was recomputed
	NotChecked []string  `json:"not_checked"` // what had to be taken on trust
}

// Finding is one thing that is wrong with a record.
type Finding struct {
	Code    string `json:"code"`
	Pointer string `json:"pointer"` // JSON Pointer to the value at fault, or to where it is missing
	Message string `json:"message"`
}

func newReport(runID string) Report {
	return Report{RunID: runID, Findings: []Finding{}, Checked: []string{}, NotChecked: []string{}}
}

func (r Report) has(code string) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Code == code })
}
