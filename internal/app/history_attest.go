package app

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/openverify/openverify/internal/attest"
	"github.com/openverify/openverify/internal/batch"
	"github.com/openverify/openverify/internal/engine"
	"github.com/openverify/openverify/internal/history"
	"github.com/openverify/openverify/jsonvalue"
)

// Sign returns the envelope for a stored run, or for a batch that has finished.
func (h History) Sign(ctx context.Context, key ed25519.PrivateKey, id string) (jsonvalue.Value, error) {
	found, err := h.Find(ctx, id)
	if err != nil {
		return jsonvalue.Value{}, err
	}
	if found.Record != nil {
		return attest.SignRun(key, found.Record)
	}
	evidence, err := h.evidenceOf(ctx, found.Batch)
	if err != nil {
		return jsonvalue.Value{}, err
	}
	return attest.SignBatch(key, *evidence.Batch, evidence.Records)
}

// AgainstHistory verifies the attestation against a stored run or batch. Damage to
// what is stored of it is a finding, since to show that is what a signature is for.
func (v Verification) AgainstHistory(ctx context.Context, h History, id string, stdin io.Reader) (report attest.Report, err error) {
	found, err := h.Find(ctx, id)
	evidence := attest.Evidence{Record: func() ([]byte, error) { return found.Record, nil }}
	if err == nil && found.Record == nil {
		evidence, err = h.evidenceOf(ctx, found.Batch)
	}
	if err == nil {
		report, err = v.against(stdin, evidence)
	}
	if !errors.Is(err, history.ErrDamaged) {
		return report, err
	}
	return attest.Report{
		Findings: []attest.Finding{{Code: attest.CodeDigest, Message: err.Error()}}, Checked: []string{}, NotChecked: []string{"everything else"},
	}, nil
}

// evidenceOf also holds the batch's summary against its rows, and each row against
// its run. Those are what the history shows, and a signature covers only the records.
func (h History) evidenceOf(ctx context.Context, b history.Batch) (attest.Evidence, error) {
	if b.FinishedAt.IsZero() {
		return attest.Evidence{}, fmt.Errorf("the batch %s has not finished, so it can have no attestation; 'openverify batch --resume' finishes it", b.ID)
	}
	summary, err := storedSummary(b)
	if err != nil {
		return attest.Evidence{}, err
	}
	facts := &attest.Batch{
		ID: b.ID, Status: b.Status, Dataset: b.Dataset, DatasetDigest: b.DatasetDigest, Tolerance: summary.Get("tolerance"),
		StartedAt: b.StartedAt, FinishedAt: b.FinishedAt,
	}
	var counts batch.Counts
	for row, err := range h.Rows(ctx, b.ID) {
		if err != nil {
			return attest.Evidence{}, err
		}
		if counts.Add(engine.Status(row.Status)); row.RunID == "" {
			facts.RowsWithoutRecord++
		}
	}
	if counts != batch.CountsIn(summary.Get("counts")) {
		return attest.Evidence{}, fmt.Errorf("%w: the rows of the batch %s do not add up to its summary", history.ErrDamaged, b.ID)
	}
	return attest.Evidence{Batch: facts, Records: h.recordsOf(ctx, b.ID, counts.Of(batch.Statuses[:]...))}, nil
}

func (h History) recordsOf(ctx context.Context, batchID string, total int64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for row, err := range h.Rows(ctx, batchID) {
			var record []byte
			if err == nil {
				record, err = h.recordOf(ctx, &row)
			}
			if h.Progress.tell(row.Number, total); (record != nil || err != nil) && !yield(record, err) {
				return
			}
		}
	}
}

// recordOf returns nil for a row that could not be run.
func (h History) recordOf(ctx context.Context, row *history.Row) ([]byte, error) {
	if row.RunID == "" && row.Status == string(engine.Error) {
		return nil, nil
	}
	run, record, err := h.Run(ctx, row.RunID)
	switch {
	case errors.Is(err, history.ErrNotFound):
		return nil, fmt.Errorf("%w: the record of row %d is gone", history.ErrDamaged, row.Number)
	case err != nil:
		return nil, err
	// A reused run may have been made for another subject with the same inputs.
	case run.Status != row.Status, run.InputsDigest != row.InputsDigest, !row.Reused && run.SubjectKey != subjectOf(row):
		return nil, fmt.Errorf("%w: row %d does not agree with its run, %s", history.ErrDamaged, row.Number, run.ID)
	}
	return record, nil
}
