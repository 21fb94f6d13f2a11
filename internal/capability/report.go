package capability

import (
	"context"

	"github.com/openverify/openverify/internal/artifact"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// MaxListed is how many findings a Result of our own lists. A record repeats
// each of them several times, so the whole list goes in an artifact.
const MaxListed = 20

// Report collects what an evaluator of our own finds. With nothing in it, the
// check passes.
type Report struct {
	Pointer string // to the value that is judged, among the variables
	Message string // the user's wording for each finding, or ""

	faults, remarks []jsonvalue.Value // evidence
	unlisted        int               // faults past MaxFindings
	status          vcp.Determination
	inapplicable    bool
}

// Finding is one thing to say about the value.
type Finding struct {
	Code    string // for programs, in snake case
	Message string // a clause, without the place: `the text "TODO" is not allowed`
	Pointer string // into the value, if it is about a part

	// Data is any further fields. The report on a terminal marks the place in a
	// string when it has "line" and "column", from 1, and the offsets "start" and
	// "end", from 0. All four count code points.
	Data []jsonvalue.Member
}

// Fail adds a finding, which makes the verdict FAIL.
func (r *Report) Fail(f Finding) {
	if r.Full() {
		r.unlisted++
		return
	}
	if r.Message != "" {
		f.Data = append(f.Data[:len(f.Data):len(f.Data)], jsonvalue.Pair("detail", jsonvalue.String(f.Message)))
		f.Message = r.Message
	}
	r.faults = append(r.faults, r.evidence(f))
}

// Full reports whether further findings are only counted, so that a caller need
// not build them.
func (r *Report) Full() bool { return len(r.faults) == MaxFindings }

// Doubt says what could not be decided. Unless there is a finding too, the
// Result is UNKNOWN.
func (r *Report) Doubt(f Finding) {
	r.status = vcp.Unknown
	r.Remark(f)
}

// NotApplicable says why there was nothing to judge.
func (r *Report) NotApplicable(f Finding) {
	r.inapplicable = true
	r.Remark(f)
}

// Remark adds evidence that has no bearing on the verdict.
func (r *Report) Remark(f Finding) {
	if len(r.remarks) < MaxListed {
		r.remarks = append(r.remarks, r.evidence(f))
	}
}

func (r *Report) evidence(f Finding) jsonvalue.Value {
	data := append([]jsonvalue.Member{
		jsonvalue.Pair("code", jsonvalue.String(f.Code)),
		jsonvalue.Pair("pointer", jsonvalue.String(r.Pointer+f.Pointer)),
	}, f.Data...)
	return jsonvalue.Object(jsonvalue.Pair("message", jsonvalue.String(f.Message)), jsonvalue.Pair("structured_data", jsonvalue.Object(data...)))
}

type listAllKey struct{}

// ListingAll returns a context under which Results list all of their findings.
// It is for runs whose record is never written.
func ListingAll(ctx context.Context) context.Context {
	return context.WithValue(ctx, listAllKey{}, true)
}

var clean = Outputs(Known("verdict", pass, jsonvalue.Array(), jsonvalue.Value{}))

// Outputs returns the outputs of the evaluator. If the Result does not list all
// findings, its output has their number and the digest of the whole list, which
// is a JSON array of evidence.
func (r *Report) Outputs(ctx context.Context) jsonvalue.Value {
	switch total := len(r.faults) + r.unlisted; {
	case total > MaxListed && ctx.Value(listAllKey{}) == nil:
		observations := jsonvalue.Object(
			jsonvalue.Pair("artifact", jsonvalue.String(artifact.Keep(ctx, jsonvalue.Array(r.faults...).AppendJSON(nil)))),
			jsonvalue.Pair("total_findings", jsonvalue.Int(int64(total))))
		return Outputs(Known("verdict", fail, jsonvalue.Array(r.faults[:MaxListed]...), jsonvalue.Object(jsonvalue.Pair("observations", observations))))
	case total > 0:
		return Outputs(Known("verdict", fail, jsonvalue.Array(r.faults...), jsonvalue.Value{}))
	case r.status == vcp.Unknown:
		return Outputs(Unknown(r.remarks...))
	case r.inapplicable:
		return Outputs(NotApplicable(r.remarks...))
	case r.remarks != nil:
		return Outputs(Known("verdict", pass, jsonvalue.Array(r.remarks...), jsonvalue.Value{}))
	}
	return clean
}

// Outputs returns the outputs of a node that gives only a Result.
func Outputs(result jsonvalue.Value) jsonvalue.Value {
	return jsonvalue.Object(jsonvalue.Pair("result", result))
}

// Unknown returns the Result of an evaluator that worked but could not tell.
func Unknown(evidence ...jsonvalue.Value) jsonvalue.Value {
	return unjudged(evidence).With("determination", jsonvalue.String(string(vcp.Unknown)))
}

// NotApplicable returns the Result of an evaluator that had nothing to judge.
func NotApplicable(evidence ...jsonvalue.Value) jsonvalue.Value {
	return unjudged(evidence).With("applicability", jsonvalue.String(string(vcp.NotApplicable))).With("determination", jsonvalue.Value{})
}

func unjudged(evidence []jsonvalue.Value) jsonvalue.Value {
	return Known("verdict", jsonvalue.Value{}, jsonvalue.Array(evidence...), jsonvalue.Value{})
}
