package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/openverify/openverify/internal/batch"
	"github.com/openverify/openverify/internal/compare"
	"github.com/openverify/openverify/internal/engine"
	"github.com/openverify/openverify/internal/history"
	"github.com/openverify/openverify/internal/ledger"
	"github.com/openverify/openverify/jsonvalue"
)

// Summary returns how a stored batch came out, without examples. That of an
// unfinished batch is counted from its rows, and has no Status.
func (h History) Summary(ctx context.Context, b history.Batch) (*batch.Summary, error) {
	s := &batch.Summary{
		BatchID: b.ID, DefinitionID: b.DefinitionID, DatasetDigest: b.DatasetDigest, Status: engine.Status(b.Status), Complete: !b.FinishedAt.IsZero(),
	}
	if err := h.listChecks(ctx, s); err != nil {
		return nil, err
	}
	if !s.Complete {
		return s, h.countRows(ctx, s)
	}
	stored, err := storedSummary(b)
	if err != nil {
		return nil, err
	}
	s.Rows, _ = stored.Get("rows").Int()
	s.Reused, _ = stored.Get("reused").Int()
	s.Counts = countsIn(stored.Get("counts"))
	for id, counts := range stored.Get("checks").Members() {
		if countsOf(s, id) == nil {
			s.Checks = append(s.Checks, batch.CheckCounts{ID: id})
		}
		*countsOf(s, id) = countsIn(counts)
	}
	for key, allowance := range map[string]*batch.Allowance{"max_fail": &s.Tolerance.Fail, "max_error": &s.Tolerance.Error, "max_unknown": &s.Tolerance.Unknown} {
		if text := stored.Get("tolerance").Get(key).Text(); text != "" && allowance.Set(text) != nil {
			return nil, fmt.Errorf("%w: the batch %s has a %s of %q", history.ErrDamaged, b.ID, key, text)
		}
	}
	return s, nil
}

func storedSummary(b history.Batch) (jsonvalue.Value, error) {
	summary, err := jsonvalue.Parse(b.Summary)
	if err != nil {
		err = fmt.Errorf("%w: the summary of the batch %s cannot be read: %w", history.ErrDamaged, b.ID, err)
	}
	return summary, err
}

// listChecks goes to the first record, since only a definition tells the order of
// the checks and which of them are warnings.
func (h History) listChecks(ctx context.Context, s *batch.Summary) error {
	for row, err := range h.Rows(ctx, s.BatchID) {
		if err != nil {
			return err
		}
		if row.RunID == "" {
			continue
		}
		trace, _, err := ledger.Recall(ctx, h.Store, row.RunID)
		if err != nil {
			return err
		}
		for id, advisory := range trace.Plan().Checks {
			s.Checks = append(s.Checks, batch.CheckCounts{ID: id, Advisory: advisory})
		}
		break
	}
	return nil
}

func (h History) countRows(ctx context.Context, s *batch.Summary) error {
	var cache ledger.Cache
	for row, err := range h.Rows(ctx, s.BatchID) {
		if err != nil {
			return err
		}
		checks, err := cache.Parse(row.Checks)
		if err != nil {
			return err
		}
		if s.Rows++; row.Reused {
			s.Reused++
		}
		count(&s.Counts, engine.Status(row.Status))
		for _, outcome := range checks.Outcomes {
			if counts := countsOf(s, outcome.ID); counts != nil {
				count(counts, outcome.Status)
			}
		}
	}
	return nil
}

// countsOf returns nil for a check that the summary lacks.
func countsOf(s *batch.Summary, check string) *batch.Counts {
	for i := range s.Checks {
		if s.Checks[i].ID == check {
			return &s.Checks[i].Counts
		}
	}
	return nil
}

// count takes a status that this version does not know for UNKNOWN.
func count(counts *batch.Counts, status engine.Status) {
	if !slices.Contains(batch.Statuses[:], status) {
		status = engine.Unknown
	}
	counts[slices.Index(batch.Statuses[:], status)]++
}

func countsIn(object jsonvalue.Value) (counts batch.Counts) {
	for i, status := range batch.Statuses {
		counts[i], _ = object.Get(string(status)).Int()
	}
	return counts
}

// Diff compares two stored batches, and gives each row that differs to report.
func (h History) Diff(ctx context.Context, before, after string, report func(*compare.RowChange) error) (*compare.BatchDiff, error) {
	var sides [2]compare.Side
	for i, id := range []string{before, after} {
		b, err := h.FindBatch(ctx, id)
		if err != nil {
			return nil, err
		}
		summary, err := h.Summary(ctx, b)
		if err != nil {
			return nil, err
		}
		// A batch that is still running may have more rows than were counted.
		sides[i] = compare.Side{Batch: b, Summary: summary, Rows: h.rowsOf(ctx, b.ID, history.Filter{Limit: int(summary.Rows)})}
	}
	return compare.Batches(sides[0], sides[1], report)
}
