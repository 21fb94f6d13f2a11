package differential

import (
	"slices"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/vcp"
)

// harshness orders exit codes: passed, undecided, failed, broken.
func harshness(exit int) int { return slices.Index([]int{0, 3, 1, 2}, exit) }

func exitOf(status openverify.Status) int {
	switch status {
	case openverify.Pass:
		return 0
	case openverify.Fail:
		return 1
	case openverify.Error:
		return 2
	}
	return 3
}

// referenceExit is the rule of the reference's command line, which goes by the
// Results that have no other Result downstream.
func referenceExit(record vcp.RunRecord) int {
	var verdicts []vcp.Verdict
	for id, result := range record.FinalResults {
		if result.ExecutionOutcome == vcp.OutcomeError {
			return 2
		}
		if !resultDownstream(record, id) {
			verdicts = append(verdicts, result.Verdict)
		}
	}
	switch {
	case slices.Contains(verdicts, vcp.Fail):
		return 1
	case len(verdicts) > 0 && !slices.Contains(verdicts, ""):
		return 0
	}
	return 3
}

func resultDownstream(record vcp.RunRecord, id string) bool {
	return slices.ContainsFunc(record.Definition.Graph.Edges, func(edge vcp.Edge) bool {
		_, hasResult := record.FinalResults[edge.ToNode]
		return edge.FromNode == id && (hasResult || resultDownstream(record, edge.ToNode))
	})
}
