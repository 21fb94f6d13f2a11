//go:build unix

package cli

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/history"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

const (
	writers      = 3
	killsEach    = 17
	rowsEachLife = 40
)

func TestKilledBatchesLoseNothing(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { crashAndResume(t, filepath.Join(t.TempDir(), "history.db"), func() {}) })
	t.Run("PostgreSQL", func(t *testing.T) {
		server := testenv.StartPostgres(t)
		crashAndResume(t, server.URL(), func() { server.Restart(t) })
	})
}

// crashAndResume has several processes each work through a batch on one store,
// and be killed again and again. disturb is called twice, while they write.
func crashAndResume(t *testing.T, location string, disturb func()) {
	all, lives := make([]*writer, writers), make(chan struct{}, writers*killsEach)
	var running sync.WaitGroup
	var disturbed atomic.Bool
	for i := range all {
		w := &writer{T: t, name: fmt.Sprint("writer", i), location: location, dir: t.TempDir(), acknowledged: map[int64]string{}, random: rand.New(rand.NewPCG(1, uint64(i)))}
		all[i] = w
		running.Go(func() {
			for kills := 0; kills < killsEach && !t.Failed(); {
				if w.liveAndDie() {
					kills++
					lives <- struct{}{}
				} else if !disturbed.Load() || strings.HasSuffix(location, ".db") {
					t.Errorf("%s ended by itself: %s", w.name, &w.stderr)
				}
			}
		})
	}
	go func() { running.Wait(); close(lives) }()
	seen := 0
	for range lives {
		if seen++; seen%20 == 0 {
			disturbed.Store(true)
			disturb()
		}
	}

	store, err := history.Open(t.Context(), location, history.Options{ReadOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for _, w := range all {
		w.finish(store)
	}
}

type writer struct {
	*testing.T
	name, location, dir string
	random              *rand.Rand
	stderr              bytes.Buffer
	fed                 int              // the most rows that any of its lives was given
	acknowledged        map[int64]string // the run of each row that was reported
}

func (w *writer) command() *exec.Cmd {
	graph := filepath.Join(w.dir, w.name+".verify.yaml")
	if err := os.WriteFile(graph, []byte("checks: [{excludes: '7'}]"), 0o600); err != nil {
		w.Error(err)
	}
	command := exec.Command("openverify", "batch", graph, "-", "--data-format", "jsonl", "--resume", "--format", "jsonl", "--store", w.location)
	w.stderr.Reset()
	command.Dir, command.Stderr = w.dir, &w.stderr
	return command
}

func datasetRows(from, to int) (lines []byte) {
	for i := from; i < to; i++ {
		lines = fmt.Appendf(lines, `{"id": "r%d", "text": "row %[1]d"}`+"\n", i+1)
	}
	return lines
}

// liveAndDie resumes the batch, feeds it some new rows slowly, and kills it at a
// random moment. It reports whether that, rather than an error, is what ended it.
func (w *writer) liveAndDie() (killed bool) {
	command, reported := w.command(), &signalling{first: make(chan struct{})}
	command.Stdout = reported
	stdin, _ := command.StdinPipe()
	if err := command.Start(); err != nil {
		w.Error(err)
		return false
	}
	ended := make(chan struct{})
	go func() { _ = command.Wait(); close(ended) }()

	// Writing fails only if the process has ended, which is seen below.
	w.fed++
	_, _ = stdin.Write(datasetRows(0, w.fed))
	if w.random.IntN(5) > 0 { // otherwise it dies as it starts up
		select {
		case <-reported.first:
		case <-ended:
		}
	}
	for range w.random.IntN(rowsEachLife) {
		_, _ = stdin.Write(datasetRows(w.fed, w.fed+5))
		w.fed += 5
		time.Sleep(time.Duration(w.random.IntN(10_000)) * time.Microsecond)
	}
	_ = command.Process.Kill()
	<-ended
	w.acknowledge(reported.text)
	if code := command.ProcessState.ExitCode(); code != -1 && (code != exitError || strings.Contains(w.stderr.String(), testenv.PostgresPassword)) {
		w.Errorf("exit code %d: %s", code, &w.stderr)
	}
	return !command.ProcessState.Exited()
}

// signalling collects what is written, and says when that begins.
type signalling struct {
	text  []byte
	first chan struct{}
}

func (s *signalling) Write(p []byte) (int, error) {
	if s.text == nil {
		close(s.first)
	}
	s.text = append(s.text, p...)
	return len(p), nil
}

func (w *writer) acknowledge(reported []byte) {
	for line := range bytes.Lines(reported[:bytes.LastIndexByte(reported, '\n')+1]) {
		row := jsonvalue.MustParse(string(line))
		number, _ := row.Get("row").Int()
		if earlier := w.acknowledged[number]; earlier != "" && earlier != row.Get("run_id").Text() {
			w.Errorf("%s: row %d was reported as the run %s, and now as %s", w.name, number, earlier, row.Get("run_id"))
		}
		w.acknowledged[number] = row.Get("run_id").Text()
	}
}

// finish lets the batch end, and demands that it has each row, and each run, once.
func (w *writer) finish(store history.Store) {
	survived := len(w.acknowledged)
	command := w.command()
	command.Stdin = bytes.NewReader(datasetRows(0, w.fed))
	reported, _ := command.Output()
	if w.acknowledge(reported); command.ProcessState.ExitCode() != exitFail || survived == 0 || len(w.acknowledged) != w.fed {
		w.Fatalf("%s: %d of %d rows, %d before the last life: %s", w.name, len(w.acknowledged), w.fed, survived, &w.stderr)
	}
	var rows, runs int
	for b, err := range store.Batches(w.Context(), history.Filter{DefinitionID: w.name}) {
		if err != nil || b.Status != "FAIL" {
			w.Fatalf("%+v: %v", b, err)
		}
		for row, err := range store.Rows(w.Context(), b.ID) {
			rows++
			run, _, missing := store.Run(w.Context(), row.RunID)
			if err != nil || missing != nil || row.RunID != w.acknowledged[int64(rows)] || run.SubjectKey != fmt.Sprint("r", rows) {
				w.Fatalf("%s: row %d is %+v: %v, %v", w.name, rows, row, err, missing)
			}
		}
	}
	for range store.Runs(w.Context(), history.Filter{DefinitionID: w.name}) {
		runs++
	}
	if rows != w.fed || runs != w.fed {
		w.Errorf("%s: the history has %d rows and %d runs, want %d", w.name, rows, runs, w.fed)
	}
}
