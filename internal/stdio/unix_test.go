//go:build unix

package stdio_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/internal/stdio"
	"github.com/openverify/openverify/internal/stdio/stdiotest"
	"github.com/openverify/openverify/jsonvalue"
)

// A watcher reads a named pipe that a provider and its child hold open.
type watcher struct {
	path         string
	pipe, holder *os.File
}

func newWatcher(t *testing.T) *watcher {
	w := &watcher{path: filepath.Join(t.TempDir(), "alive")}
	err := syscall.Mkfifo(w.path, 0o600)
	if err == nil {
		w.holder, err = os.OpenFile(w.path, os.O_RDWR, 0)
	}
	if err == nil {
		w.pipe, err = os.Open(w.path)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.pipe.Close() })
	return w
}

func (w *watcher) input(quirk string) string {
	return fmt.Sprintf(`{"do":%q,"watch":%q}`, quirk, w.path)
}

func (w *watcher) awaitStart() { _, _ = w.pipe.Read(make([]byte, 1)) }

// awaitDeath returns what was not yet read.
func (w *watcher) awaitDeath(t *testing.T) string {
	t.Helper()
	w.holder.Close()
	_ = w.pipe.SetReadDeadline(time.Now().Add(time.Minute))
	rest, err := io.ReadAll(w.pipe)
	if err != nil || len(rest) == 0 {
		t.Errorf("a process was left running, or none began: %v", err)
	}
	return string(rest)
}

func TestNoProcessIsLeftAndNoCallIsRepeated(t *testing.T) {
	for _, quirk := range []string{"crash", "log", "flood-stderr", "flood-events", "twice", "one-shot"} {
		t.Run(quirk, func(t *testing.T) {
			w, call := newWatcher(t), register(t, newPool(t, 1).Patient(), pinned(""))
			call.must(t, `{}`)
			_, _ = call(t.Context(), w.input(quirk))
			if got := w.awaitDeath(t); got != "started" {
				t.Errorf("got %q, want one start", got)
			}
		})
	}
}

func TestAHangIsKilled(t *testing.T) {
	w, call := newWatcher(t), register(t, newPool(t, 1), pinned(""))
	ctx, cancel := context.WithCancel(t.Context())
	go func() { w.awaitStart(); cancel() }()
	_, err := call(ctx, w.input("hang"))
	requireError(t, err, "CANCELLED")
	w.awaitDeath(t)
	call.must(t, `{}`)
}

func TestCloseEndsIdleAndRunningSessions(t *testing.T) {
	pool := newPool(t, 1)
	idle, running := newWatcher(t), newWatcher(t)
	register(t, pool, pinned("ignores-eof")).must(t, idle.input(""))
	call := register(t, pool, pinned(""))
	go func() { running.awaitStart(); pool.Close() }()
	for range 2 {
		_, err := call(t.Context(), running.input("hang"))
		requireError(t, err, "TRANSPORT_ERROR", "shutting down")
	}
	idle.awaitDeath(t)
	running.awaitDeath(t)
}

func TestASessionThatDiedIsReplaced(t *testing.T) {
	w, call := newWatcher(t), register(t, newPool(t, 1), pinned(""))
	pid, _ := call.must(t, w.input("")).Get("pid").Int()
	if err := syscall.Kill(int(pid), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	w.awaitDeath(t)
	call.must(t, `{}`)
}

func TestServeExitsOnSIGTERM(t *testing.T) {
	argv := stdiotest.Spec(stdiotest.Served).Argv
	cmd := exec.Command(argv[0], argv[1:]...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	frame, _ := contract.AppendFrame(nil, contract.Message{ID: "1", Method: contract.MethodInitialize, Params: contract.InitializeRequest()})
	_, errWrite := in.Write(frame)
	_, errRead := contract.NewReader(out).Frame()
	if err := errors.Join(errWrite, errRead, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil {
		t.Error(err)
	}
}

func TestEnvAndDir(t *testing.T) {
	bin, dir := t.TempDir(), t.TempDir()
	for path, text := range map[string]string{
		filepath.Join(bin, "report"): "#!/bin/sh\nread -r here <here; echo \"[$here $INHERITED $GIVEN]\" >&2\n",
		filepath.Join(dir, "here"):   "cwd\n",
	} {
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("INHERITED", "old")
	t.Chdir(bin)
	for want, spec := range map[string]stdio.Spec{
		"[cwd old ]": {Argv: []string{"./report"}},
		"[cwd  ]":    {Argv: []string{"sh", filepath.Join(bin, "report")}, Env: map[string]string{}},
		"[cwd  new]": {Argv: []string{"report"}, Env: map[string]string{"PATH": bin, "GIVEN": "new"}},
	} {
		spec.Dir = dir
		_, err := newPool(t, 1).Register(t.Context(), spec)
		requireError(t, err, contract.CodeViolation, want)
	}
	_, err := newPool(t, 1).Register(t.Context(), stdio.Spec{Argv: []string{"sh"}, Env: map[string]string{"PATH": bin}})
	requireError(t, err, "TRANSPORT_ERROR", "PATH")
}

// BenchmarkWarmCall reports the CPU time of both processes together.
func BenchmarkWarmCall(b *testing.B) {
	cpu := func() (total int64) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			_ = syscall.Getrusage(who, &usage)
			total += usage.Utime.Nano() + usage.Stime.Nano()
		}
		return total
	}
	pool, before := newPool(b, 1), cpu()
	operation := prepare(b, pool, stdiotest.Spec(stdiotest.Served))
	input := jsonvalue.MustParse(`{"do":"pass","subject":"text","criterion":"is short"}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := operation.Call(b.Context(), input); err != nil {
			b.Fatal(err)
		}
	}
	pool.Close()
	b.ReportMetric(float64(cpu()-before)/1e3/float64(b.N), "cpu-µs/op")
}
