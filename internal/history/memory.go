package history

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"
)

// memory is the store that lasts as long as the process.
type memory struct {
	readOnly bool

	mu        sync.RWMutex
	closed    bool
	runs      index[heldRun]
	batches   []*heldBatch // in the order they were stored
	byID      map[string]*heldBatch
	artifacts map[string][]byte
}

type heldRun struct {
	record    []byte
	artifacts []string
}

type heldBatch struct {
	progress
	list []Row
}

func newMemory(o Options) *memory {
	return &memory{readOnly: o.ReadOnly, byID: map[string]*heldBatch{}, artifacts: map[string][]byte{}}
}

func (m *memory) writable(ctx context.Context) error {
	switch {
	case m.readOnly:
		return errReadOnly
	case m.closed:
		return errClosed
	}
	return ctx.Err()
}

func (m *memory) Append(ctx context.Context, w Write) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := errors.Join(m.writable(ctx), w.check()); err != nil {
		return 0, err
	}
	fresh, err := unseen(w.entries(), func(id string) ([]byte, error) {
		if item := m.runs.byID[id]; item != nil {
			return item.content.record, nil
		}
		return nil, nil
	})
	if err != nil {
		return 0, err
	}
	if w.hasBatch() {
		if err := m.advance(&w); err != nil {
			return 0, err
		}
	}
	for _, e := range fresh {
		held := heldRun{record: bytes.Clone(e.Record)}
		for _, a := range e.Artifacts {
			m.artifacts[a.Digest] = bytes.Clone(a.Data)
			held.artifacts = append(held.artifacts, a.Digest)
		}
		m.runs.add(e.Run, held)
	}
	return len(fresh), nil
}

func (m *memory) advance(w *Write) error {
	var before *progress
	b := m.byID[w.batchID()]
	if b != nil {
		before = &b.progress
	}
	written := map[string]bool{}
	for _, e := range w.entries() {
		written[e.ID] = true
	}
	after, err := w.advance(before, func(id string) bool { return written[id] || m.runs.byID[id] != nil })
	if err != nil {
		return err
	}
	if b == nil {
		b = &heldBatch{}
		m.batches, m.byID[after.ID] = append(m.batches, b), b
	}
	b.progress, b.list = after, append(b.list, w.Rows...)
	return nil
}

func (m *memory) Run(_ context.Context, id string) (Run, []byte, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	item, err := m.runs.find(id)
	if err != nil {
		return Run{}, nil, err
	}
	return item.Run, bytes.Clone(item.content.record), nil
}

func (m *memory) Runs(_ context.Context, f Filter) iter.Seq2[Run, error] {
	return listed(func() ([]Run, error) {
		m.mu.RLock()
		defer m.mu.RUnlock()
		return m.runs.list(f), nil
	})
}

func (m *memory) Judged(_ context.Context, planDigest string, inputs [][32]byte) ([]Run, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.runs.judged(planDigest, inputs), nil
}

func (m *memory) LastChecked(_ context.Context, definitionID, planDigest string, subjectKeys []string) ([]time.Time, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.runs.lastChecked(definitionID, planDigest, subjectKeys), nil
}

func (b *heldBatch) clone() Batch {
	batch := b.Batch
	batch.Summary = bytes.Clone(batch.Summary)
	return batch
}

func (m *memory) Batch(_ context.Context, id string) (Batch, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	id, err := resolve("batch", id, maps.Keys(m.byID))
	if err != nil {
		return Batch{}, err
	}
	return m.byID[id].clone(), nil
}

func (m *memory) Batches(_ context.Context, f Filter) iter.Seq2[Batch, error] {
	return listed(func() (batches []Batch, _ error) {
		m.mu.RLock()
		defer m.mu.RUnlock()
		for _, b := range m.batches {
			if f.allowsBatch(&b.Batch) {
				batches = append(batches, b.clone())
			}
		}
		return arrange(f, batches, func(b Batch) time.Time { return b.StartedAt }), nil
	})
}

func (m *memory) Rows(_ context.Context, batchID string) iter.Seq2[Row, error] {
	return listed(func() ([]Row, error) {
		m.mu.RLock()
		defer m.mu.RUnlock()
		if b := m.byID[batchID]; b != nil {
			return b.list, nil // which is only ever appended to
		}
		return nil, notFound("batch", batchID)
	})
}

func (m *memory) Artifact(_ context.Context, digest string) ([]byte, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if data, ok := m.artifacts[digest]; ok {
		return bytes.Clone(data), nil
	}
	return nil, notFound("artifact", digest)
}

func (m *memory) Prune(ctx context.Context, f Filter, dryRun bool) (Pruned, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.writable(ctx); err != nil && !dryRun {
		return Pruned{}, err
	}
	batches := slices.DeleteFunc(slices.Clone(m.batches), func(b *heldBatch) bool { return f.prunesBatches() && f.allowsBatch(&b.Batch) })
	byID, held := map[string]*heldBatch{}, map[string]bool{}
	for _, b := range batches {
		byID[b.ID] = b
		for _, row := range b.list {
			held[row.RunID] = true
		}
	}
	var runs index[heldRun]
	artifacts := map[string][]byte{}
	for _, item := range m.runs.runs {
		if held[item.ID] || !f.prunesRuns() || !f.allowsRun(&item.Run) {
			runs.add(item.Run, item.content)
			for _, digest := range item.content.artifacts {
				artifacts[digest] = m.artifacts[digest]
			}
		}
	}
	pruned := Pruned{
		Runs:      int64(len(m.runs.runs) - len(runs.runs)),
		Batches:   int64(len(m.batches) - len(batches)),
		Artifacts: int64(len(m.artifacts) - len(artifacts)),
	}
	if !dryRun {
		m.runs, m.batches, m.byID, m.artifacts = runs, batches, byID, artifacts
	}
	return pruned, nil
}

func (m *memory) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	return nil
}
