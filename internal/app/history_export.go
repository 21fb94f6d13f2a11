package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/openverify/openverify/internal/digest"
	"github.com/openverify/openverify/internal/history"
	"github.com/openverify/openverify/jsonvalue"
)

// Export says which records to export.
type Export struct {
	Filter history.Filter
	Batch  string // unless "", the records of this batch's rows, in their order
	Beside string // unless "", the file beside which to save the records' artifacts
}

// Exported counts what an export held, and what it could not hold.
type Exported struct {
	Records, Artifacts int64
	ArtifactsLeft      int64 // that the records name, and that were not saved
	RowsWithoutRecord  int64
	Unfinished         bool // of a batch
}

// Export gives records to write, oldest first and byte for byte as they are stored.
func (h History) Export(ctx context.Context, e Export, write func(record []byte) error) (done Exported, err error) {
	ids := h.runIDs(ctx, e.Filter)
	if e.Batch != "" {
		b, err := h.FindBatch(ctx, e.Batch)
		if err != nil {
			return done, err
		}
		ids, done.Unfinished = h.rowRunIDs(ctx, b.ID, e.Filter), b.FinishedAt.IsZero()
	}
	for id, err := range ids {
		if err != nil {
			return done, err
		}
		if id == "" {
			done.RowsWithoutRecord++
			continue
		}
		_, record, err := h.Run(ctx, id)
		if err == nil {
			err = h.exportArtifacts(ctx, record, e.Beside, &done)
		}
		if err == nil {
			err = write(record)
		}
		if err != nil {
			return done, err
		}
		done.Records++
		h.Progress.tell(done.Records, 0)
	}
	return done, nil
}

func (h History) runIDs(ctx context.Context, f history.Filter) iter.Seq2[string, error] {
	f.OldestFirst = true
	return func(yield func(string, error) bool) {
		for run, err := range h.Runs(ctx, f) {
			if !yield(run.ID, err) {
				return
			}
		}
	}
}

func (h History) rowRunIDs(ctx context.Context, batchID string, f history.Filter) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for row, err := range h.rowsOf(ctx, batchID, f) {
			if !yield(row.RunID, err) {
				return
			}
		}
	}
}

func (h History) exportArtifacts(ctx context.Context, record []byte, beside string, done *Exported) error {
	if !bytes.Contains(record, []byte(`"artifact"`)) {
		return nil // which saves parsing nearly every record
	}
	document, _ := jsonvalue.Parse(record)
	for _, d := range artifactsOf(document) {
		if beside == "" {
			done.ArtifactsLeft++
			continue
		}
		data, err := h.Artifact(ctx, d.String())
		if errors.Is(err, history.ErrNotFound) {
			done.ArtifactsLeft++
			continue
		} else if err != nil {
			return err
		}
		path := artifactPath(beside, d)
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = os.WriteFile(path, data, 0o666)
		}
		if err != nil {
			return fmt.Errorf("cannot save an artifact: %w", err)
		}
		done.Artifacts++
	}
	return nil
}

// artifactsOf returns the artifacts that a record names.
func artifactsOf(record jsonvalue.Value) (digests []digest.Digest) {
	for _, node := range record.Get("nodes").Items() {
		if d, ok := digest.Parse(node.Get("result").At(artifactPointer).Text()); ok {
			digests = append(digests, d)
		}
	}
	return digests
}

// ArtifactFolder returns where the artifacts of a file of records are. A JSON Lines
// store keeps its own in the same way, so each can stand in for the other.
func ArtifactFolder(records string) string { return records + ".artifacts" }

func artifactPath(records string, d digest.Digest) string {
	return filepath.Join(ArtifactFolder(records), "sha256-"+d.Hex())
}
