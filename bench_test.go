package openverify_test

import (
	"testing"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/internal/graphs"
	"github.com/openverify/openverify/vcp"
)

// These are for profiling. "make bench" has the comparisons with the reference.

func textPlan() *openverify.Plan {
	definition := must(vcp.Parse[vcp.Definition](must(graphs.Document("text")).AppendJSON(nil)))
	return must(must(openverify.New(openverify.Options{})).Compile(definition))
}

var failingText = withText("Migration: add a nullable column, shipped_at.\nTODO: say how to undo it.\n")

func BenchmarkRun(b *testing.B) {
	plan := textPlan()
	for b.Loop() {
		must(plan.Run(b.Context(), failingText))
	}
}

func BenchmarkRunAndRender(b *testing.B) {
	plan := textPlan()
	for b.Loop() {
		must(must(plan.Run(b.Context(), failingText)).AppendRecord(nil))
	}
}

func BenchmarkParseRecord(b *testing.B) {
	record := must(must(textPlan().Run(b.Context(), failingText)).AppendRecord(nil))
	b.SetBytes(int64(len(record)))
	for b.Loop() {
		must(vcp.Parse[vcp.RunRecord](record))
	}
}
