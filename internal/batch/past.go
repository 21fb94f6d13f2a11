package batch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/openverify/openverify/internal/engine"
	"github.com/openverify/openverify/internal/history"
	"github.com/openverify/openverify/internal/ledger"
	"github.com/openverify/openverify/jsonvalue"
)

// A past is what the history already holds of a batch.
//
// A resume goes on with the same batch, so that it ends with each row once. A
// retry is a new batch that takes over the rows of the old one, since a batch
// that has finished may have been signed.
type past struct {
	batch history.Batch
	isNew bool

	own, retried cursor // only the reader uses these
	checks       ledger.Cache
	digest       string // of the dataset, once it has been read
}

// A cursor goes through the rows of a stored batch. The zero value has none.
type cursor struct {
	pull func() (history.Row, error, bool)
	stop func()
}

func (c *cursor) open(ctx context.Context, store history.Store, batchID string) {
	c.pull, c.stop = iter.Pull2(store.Rows(ctx, batchID))
}

func (c *cursor) next() (row history.Row, ok bool, err error) {
	if c.pull != nil {
		row, err, ok = c.pull()
	}
	return row, ok && err == nil, err
}

func openPast(ctx context.Context, job *Job) (*past, error) {
	now := time.Now()
	p := &past{isNew: true, batch: history.Batch{
		ID: engine.NewID(now), DefinitionID: job.Plan.Definition().ID(), Fingerprint: job.Plan.Fingerprint(), PlanDigest: job.Plan.Digest(),
		Dataset: job.Dataset, Key: job.Key, StartedAt: now,
	}}
	if !job.Resume && !job.RetryErrors {
		return p, nil
	}
	var latest history.Batch
	for b, err := range job.Store.Batches(ctx, history.Filter{Key: job.Key, Limit: 1}) {
		if latest = b; err != nil {
			return nil, err
		}
	}
	finished := !latest.FinishedAt.IsZero()
	switch {
	case latest.ID == "" && !job.Resume:
		return nil, errors.New("there is nothing to retry: the history has no batch of these very checks on this dataset; for checks that have changed, use --only-new")
	case latest.ID == "":
		job.Notice("the history has no batch of these very checks on this dataset, so this one starts from the first row")
	case job.RetryErrors && (finished || latest.RetryOf == ""):
		p.batch.RetryOf = latest.ID
		if job.Impurity != "" {
			job.Notice(fmt.Sprintf("the other rows keep their answers from %s, though %s", latest.StartedAt.Local().Format(time.DateTime), job.Impurity))
		}
	case finished && !toleranceOf(latest).Equal(job.Tolerance.value()):
		return nil, fmt.Errorf("cannot resume the batch %s, since it finished under other tolerances; for a new batch that skips what was judged, use --only-new in place of --resume", latest.ID)
	default:
		p.batch, p.isNew = latest, false
		p.own.open(ctx, job.Store, latest.ID)
	}
	if p.batch.RetryOf != "" {
		p.retried.open(ctx, job.Store, p.batch.RetryOf)
	}
	return p, nil
}

func toleranceOf(b history.Batch) jsonvalue.Value {
	summary, _ := jsonvalue.Parse(b.Summary)
	return summary.Get("tolerance")
}

func (p *past) close() {
	for _, c := range []cursor{p.own, p.retried} {
		if c.stop != nil {
			c.stop()
		}
	}
}

// recall settles the next row, if the history has its answer.
func (p *past) recall(t *task) error {
	own, stored, err := p.own.next()
	if err != nil {
		return err
	}
	earlier, tried, err := p.retried.next()
	if err != nil && !errors.Is(err, history.ErrNotFound) { // if it was pruned, its rows are run again
		return err
	}
	same := func(row history.Row) bool {
		t.fillDigest()
		return row.InputsDigest == t.digest && row.ID == t.ID
	}
	switch {
	case stored && !same(own):
		return p.changed(fmt.Sprintf("row %d is not what it was", t.Number))
	case stored:
		t.inStore = true
		return p.settle(t, own, own.Reused)
	case !p.batch.FinishedAt.IsZero():
		return p.changed("it has more rows")
	case !tried || !same(earlier):
		return nil
	case earlier.Status == string(engine.Error):
		t.supersedes = earlier.RunID
		return nil
	}
	return p.settle(t, earlier, true)
}

func (p *past) settle(t *task, row history.Row, reused bool) (err error) {
	t.Status, t.RunID, t.Error, t.Reused, t.settled = engine.Status(row.Status), row.RunID, row.Error, reused, true
	t.Checks, err = p.checks.Parse(row.Checks)
	return err
}

// end is told that the dataset has no more rows.
func (p *past) end(digest string) error {
	p.digest = digest
	_, more, err := p.own.next()
	if more {
		return p.changed("it has fewer rows")
	}
	return err
}

func (p *past) changed(how string) error {
	return fmt.Errorf("cannot resume the batch %s, since the dataset has changed: %s; for a new batch that skips what was judged, use --only-new in place of --resume", p.batch.ID, how)
}
