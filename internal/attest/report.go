package attest

import (
	"fmt"

	"github.com/openverify/openverify/jsonvalue"
)

// The codes of findings. They are stable; the wording of messages is not.
const (
	CodeSignature  = "SIGNATURE"  // none of the keys signed the envelope
	CodeType       = "TYPE"       // what was signed is not one of our statements
	CodeDigest     = "DIGEST"     // the records are not those that were signed
	CodeClaim      = "CLAIM"      // a claim does not follow from the records
	CodeAudit      = "AUDIT"      // a record fails the audit
	CodeDefinition = "DEFINITION" // the definition is not the one demanded, or a batch has several
	CodeDataset    = "DATASET"    // the dataset is not the one that was signed
	CodeNotPassed  = "NOT_PASSED" // PASS was demanded
)

// Report is the outcome of verifying an attestation. No slice is nil.
type Report struct {
	Verified bool `json:"verified"` // there are no findings
	// Status and Predicate are given only if they can be believed: when there is
	// no finding but CodeNotPassed. So a status of PASS implies Verified.
	Status     string          `json:"status"`
	Predicate  jsonvalue.Value `json:"predicate,omitzero"`
	KeyID      string          `json:"key_id,omitempty"` // of the key that signed
	Findings   []Finding       `json:"findings"`
	Checked    []string        `json:"checked"`
	NotChecked []string        `json:"not_checked"`
}

// Finding is one reason why an attestation is not verified.
type Finding struct {
	Code   string `json:"code"`
	Record int64  `json:"record,omitempty"` // which of a batch's records, from 1
	// Pointer is a JSON Pointer into the record for CodeAudit or when Record is
	// set, and otherwise into the statement.
	Pointer string `json:"pointer"`
	Message string `json:"message"`
}

func (r *Report) find(code, pointer, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{Code: code, Pointer: pointer, Message: fmt.Sprintf(format, args...)})
}

func (r *Report) checked(format string, args ...any) {
	r.Checked = append(r.Checked, fmt.Sprintf(format, args...))
}

func (r *Report) trusted(format string, args ...any) {
	r.NotChecked = append(r.NotChecked, fmt.Sprintf(format, args...))
}
