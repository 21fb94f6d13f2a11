package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openverify/openverify/internal/batch"
	"github.com/openverify/openverify/internal/engine"
	"github.com/openverify/openverify/internal/report"
)

// A progress is a one-line bar on stderr, which appears once the work has taken
// long enough to wonder about. A nil progress does nothing.
type progress struct {
	*session
	started time.Time

	mu    sync.Mutex
	timer *time.Timer // nil until there is work to follow, and once stopped
	drawn bool

	// state says how far the work is, from 0 to 1 or negative if that is unknown.
	state func(seconds float64) (share float64, text string)
}

func (s *session) newProgress() *progress {
	if !s.stderr.Colour {
		return nil
	}
	return &progress{session: s}
}

func (p *progress) follow(state func(seconds float64) (float64, string)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state, p.started, p.timer = state, time.Now(), time.AfterFunc(500*time.Millisecond, p.draw)
}

// followRun returns the observer of a run.
func (p *progress) followRun(nodes int) func(engine.Event) {
	if p == nil || nodes == 0 {
		return nil
	}
	var done int
	var running []string
	return func(e engine.Event) {
		if e.Kind == engine.RunStarted {
			p.follow(func(seconds float64) (float64, string) {
				waitingFor := strings.Join(running[:min(len(running), 1)], "")
				return float64(done) / float64(nodes), fmt.Sprintf("%d/%d nodes, %.0fs  %.24s", done, nodes, seconds, report.Inert(waitingFor))
			})
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		switch e.Kind {
		case engine.NodeStarted:
			running = append(running, e.Node.ID)
		case engine.NodeFinished:
			done++
			running = slices.DeleteFunc(running, func(id string) bool { return id == e.Node.ID })
		}
	}
}

// followBatch returns what to call as rows are reported. read says how much of
// the dataset has been read, and in how many rows.
func (p *progress) followBatch(read func() (done, total, rows int64)) func([]batch.Result) {
	if p == nil {
		return func([]batch.Result) {}
	}
	var reported, failed, broken int64
	p.follow(func(seconds float64) (float64, string) {
		text := fmt.Sprintf("%s rows, %s FAIL, %s ERROR, %.0fs", report.Number(reported), report.Number(failed), report.Number(broken), seconds)
		done, total, rows := read()
		if total == 0 || rows == 0 {
			return -1, text
		}
		// The reader runs ahead of the checks.
		return float64(done) / float64(total) * float64(reported) / float64(rows), text
	})
	return func(results []batch.Result) {
		p.mu.Lock()
		defer p.mu.Unlock()
		reported += int64(len(results))
		for i := range results {
			switch results[i].Status {
			case engine.Fail:
				failed++
			case engine.Error:
				broken++
			}
		}
	}
}

const eraseLine = "\r\x1b[K"

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil {
		return
	}
	const width = 16
	share, text := p.state(time.Since(p.started).Seconds())
	if filled := int(min(share, 1) * width); share >= 0 {
		text = fmt.Sprintf("[%s%s] %s", strings.Repeat("=", filled), strings.Repeat(" ", width-filled), text)
	}
	p.note(eraseLine + text)
	p.drawn = true
	p.timer.Reset(200 * time.Millisecond)
}

// above lets something else be written to the terminal, in place of the bar.
func (p *progress) above(write func()) {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.drawn {
			p.note(eraseLine)
		}
		p.drawn = false
	}
	write()
}

func (p *progress) stop() {
	p.above(func() {
		if p != nil && p.timer != nil {
			p.timer.Stop()
			p.timer = nil
		}
	})
}
