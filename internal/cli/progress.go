package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openverify/openverify/internal/engine"
	"github.com/openverify/openverify/internal/report"
)

// A progress is a one-line bar on stderr, which appears once a run has taken
// long enough to wonder about. A nil progress does nothing.
type progress struct {
	*session
	total   int
	started time.Time

	mu      sync.Mutex
	timer   *time.Timer // nil once stopped
	done    int
	running []string
	drawn   bool
}

func (s *session) newProgress(nodes int) *progress {
	if !s.stderr.Colour || nodes == 0 {
		return nil
	}
	p := &progress{session: s, total: nodes, started: time.Now()}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(500*time.Millisecond, p.draw)
	return p
}

func (p *progress) observer() func(engine.Event) {
	if p == nil {
		return nil
	}
	return func(e engine.Event) {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch e.Kind {
		case engine.NodeStarted:
			p.running = append(p.running, e.Node.ID)
		case engine.NodeFinished:
			p.done++
			p.running = slices.DeleteFunc(p.running, func(id string) bool { return id == e.Node.ID })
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
	filled, waitingFor := width*p.done/p.total, ""
	if len(p.running) > 0 {
		waitingFor = report.Inert(p.running[0])
	}
	p.note(fmt.Sprintf("%s[%s%s] %d/%d nodes, %.0fs  %.24s", eraseLine,
		strings.Repeat("=", filled), strings.Repeat(" ", width-filled), p.done, p.total, time.Since(p.started).Seconds(), waitingFor))
	p.drawn = true
	p.timer.Reset(200 * time.Millisecond)
}

func (p *progress) stop() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.drawn {
		p.note(eraseLine)
	}
	p.timer, p.drawn = nil, false
}
