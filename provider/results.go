package provider

import "github.com/openverify/openverify/vcp"

// Pass returns a passing Result.
func Pass() vcp.Result {
	result := judged(vcp.Known)
	result.Verdict = vcp.Pass
	return result
}

// Fail returns a failing Result with one piece of evidence for each reason.
func Fail(reasons ...string) vcp.Result {
	result := judged(vcp.Known, reasons...)
	result.Verdict = vcp.Fail
	return result
}

// Score returns a Result with a score, from 0 to 1, and no verdict. Alone it
// does not make a run pass: set its Verdict too, or let another node judge it.
func Score(score float64) vcp.Result {
	result := judged(vcp.Known)
	result.Score = &score
	return result
}

// Unknown returns the Result of an evaluator that worked but could not tell.
func Unknown(reasons ...string) vcp.Result { return judged(vcp.Unknown, reasons...) }

// NotApplicable returns the Result for a subject that the criterion has no bearing on.
func NotApplicable(reasons ...string) vcp.Result {
	result := judged("", reasons...)
	result.Applicability = vcp.NotApplicable
	return result
}

func judged(determination vcp.Determination, reasons ...string) vcp.Result {
	result := vcp.Result{
		Disposition: vcp.Executed, ExecutionOutcome: vcp.OutcomeSuccess,
		Applicability: vcp.Applicable, Determination: determination,
	}
	for _, reason := range reasons {
		if reason != "" {
			result.Evidence = append(result.Evidence, vcp.Evidence{Message: reason})
		}
	}
	return result
}
