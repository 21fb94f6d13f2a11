package capability

import "github.com/openverify/openverify/jsonvalue"

// MaxFindings is how many findings one Result lists. A record repeats each of
// them about ten times, so the rest are only counted.
const MaxFindings = 100_000

// Findings collects what an evaluator finds. The zero value is ready to use.
type Findings struct {
	listed []jsonvalue.Value
	total  int
}

// Add adds a finding.
func (f *Findings) Add(finding jsonvalue.Value) {
	if !f.Full() {
		f.listed = append(f.listed, finding)
	}
	f.total++
}

// Full reports whether further findings are only counted, so that a caller
// need not build them.
func (f *Findings) Full() bool { return len(f.listed) == MaxFindings }

var passed = (&Findings{}).outputs(jsonvalue.Null())

// Outputs returns the outputs of a standard evaluator: a Result that fails
// exactly when there are findings. observations is an object, or absent for
// none. It gains "total_findings" if some findings are not listed.
func (f *Findings) Outputs(observations jsonvalue.Value) jsonvalue.Value {
	switch {
	case f.total > len(f.listed):
		observations = observations.With("total_findings", jsonvalue.Int(int64(f.total)))
	case observations.IsZero() && f.total == 0:
		return passed
	case observations.IsZero():
		observations = jsonvalue.Null()
	}
	return f.outputs(observations)
}

func (f *Findings) outputs(observations jsonvalue.Value) jsonvalue.Value {
	verdict := pass
	if f.total > 0 {
		verdict = fail
	}
	evidence := make([]jsonvalue.Value, len(f.listed))
	for i, finding := range f.listed {
		if finding.Kind() == jsonvalue.KindNull { // which would be empty evidence
			finding = jsonvalue.Object(jsonvalue.Pair("finding", finding))
		}
		evidence[i] = jsonvalue.Object(jsonvalue.Pair("structured_data", finding))
	}
	output := jsonvalue.Object(jsonvalue.Pair("findings", jsonvalue.Array(f.listed...)), jsonvalue.Pair("observations", observations))
	return jsonvalue.Object(jsonvalue.Pair("result", Known("verdict", verdict, jsonvalue.Array(evidence...), output)))
}
