// Package audit checks a run record against itself, with no provider, store or
// clock.
//
// It traces the protocol's lineage rules, and recomputes what a validator takes
// on trust: the fingerprint, the standard reducers and gate, the groups of a
// checks file, sampling and the status.
//
// All of that is written a second time here on purpose. An auditor that called
// the engine's code would repeat the engine's mistakes and approve of them.
// Package vcp is asked only about structure and about each part taken alone; it
// also stops at the first fault, where an audit lists them all.
package audit

import (
	"errors"
	"fmt"

	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// Record audits the JSON text of a run record.
//
// The error is a [*vcp.Error], and means that nothing was audited: the text is
// not JSON, is over the size limits, or is not a run record at all. A record
// that is merely invalid gives findings and a nil error.
func Record(data []byte) (Report, error) {
	fault := faultOf(vcp.ValidateJSON("run-record", data))
	if fault != nil && (fault.Code == vcp.CodeProtocolJSON || fault.Code == vcp.CodeLimitExceeded) {
		return Report{}, fault
	}
	record, err := jsonvalue.Parse(data)
	if err != nil {
		return Report{}, &vcp.Error{Code: vcp.CodeProtocolStructure, Message: err.Error()} // nested too deeply
	}
	if !resemblesRecord(record) {
		return Report{}, &vcp.Error{Code: vcp.CodeProtocolStructure, Message: "the document is not a run record"}
	}

	a := &auditor{record: record, report: newReport(record.Get("run_id").Text())}
	a.checked("the structure of the record, and each of its parts taken alone")
	switch {
	case fault == nil:
		a.trace()
	case fault.Code == vcp.CodeProvenanceLineage:
		a.trace()
		if !a.report.has(CodeLineage) {
			a.invalid("", fault) // what the validator refuses is never sound
		}
	case fault.Code == vcp.CodeProtocolStructure, fault.Code == vcp.CodeProtocolVersion:
		a.invalid("", fault)
		a.trusted("everything else, since the record is malformed")
	default:
		a.invalid("", fault)
		a.trace()
	}
	return a.report, nil
}

// faultOf returns nil for no error. Package vcp gives no other kind.
func faultOf(err error) *vcp.Error {
	fault, _ := errors.AsType[*vcp.Error](err)
	return fault
}

// resemblesRecord tells a damaged record from some other document, such as a
// definition given by mistake. No single change turns the one into the other.
func resemblesRecord(document jsonvalue.Value) bool {
	found := 0
	for _, key := range []string{"run_id", "definition", "definition_fingerprint", "policy_evaluations", "final_results"} {
		if document.Has(key) {
			found++
		}
	}
	return found >= 2
}

// auditor holds one audit. Its checks may assume that the record's structure is
// good and that the definition is valid, and nothing else.
type auditor struct {
	record     jsonvalue.Value // as written
	definition jsonvalue.Value // in normal form
	report     Report

	graph     graph
	schemas   schemaCache
	runInputs map[string]jsonvalue.Value // with defaults filled in
	extension extension
}

// trace audits a record whose structure is good.
func (a *auditor) trace() {
	loaded, err := loadDefinition(a.record.Get("definition"))
	if err != nil {
		if !a.report.has(CodeInvalid) {
			a.invalid("/definition", faultOf(err))
		}
		a.trusted("everything else, since the definition is invalid")
		return
	}
	a.definition = loaded.normal
	a.graph = newGraph(a.definition.Get("graph"))
	a.schemas = schemaCache{}
	a.findExtension()

	a.checked("lineage: policies, inputs, guards, routes, accepted outputs, copies and the order of times")
	a.checkFingerprint(loaded.fingerprint)
	a.checkRun()
	a.checkPolicies()
	a.checkNodes()
	a.checkComputations()

	a.report.Status = a.graph.status()
	a.checkExtension()
	a.trusted("that the run took place, on these inputs, at these times and with this usage")
}

func (a *auditor) invalid(pointer string, fault *vcp.Error) {
	a.find(CodeInvalid, pointer+fault.Path, "%s: %s", fault.Code, fault.Message)
}

func (a *auditor) find(code, pointer, format string, args ...any) {
	a.report.Findings = append(a.report.Findings, Finding{Code: code, Pointer: pointer, Message: fmt.Sprintf(format, args...)})
}

func (a *auditor) checked(format string, args ...any) {
	a.report.Checked = append(a.report.Checked, fmt.Sprintf(format, args...))
}

func (a *auditor) trusted(format string, args ...any) {
	a.report.NotChecked = append(a.report.NotChecked, fmt.Sprintf(format, args...))
}
