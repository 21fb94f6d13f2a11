//go:build unix

package history

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/artifact"
	"github.com/openverify/openverify/internal/testenv"
)

const roleVariable = "HISTORY_TEST_ROLE"

// The test binary also plays the processes that use a store. Each is given its
// location and a name, and prints any error.
var roles = map[string]func(ctx context.Context, location, name string) error{
	"write": writeForever,
	"write to a small disk": func(ctx context.Context, location, name string) error {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 600_000, Max: 600_000}); err != nil {
			return err
		}
		return writeForever(ctx, location, name)
	},
	"create": func(ctx context.Context, location, name string) error {
		fmt.Println("ready")
		_, _ = io.ReadAll(os.Stdin)
		s, err := Open(ctx, location, Options{})
		if err != nil {
			return err
		}
		_, err = s.Append(ctx, runs(pass(name)))
		return errors.Join(err, s.Close())
	},
	"open unprivileged": func(ctx context.Context, location, purpose string) error {
		if os.Getuid() == 0 { // for whom nothing is read-only
			if err := syscall.Setuid(65534); err != nil {
				return err
			}
		}
		s, err := Open(ctx, location, Options{ReadOnly: purpose == "read"})
		if err != nil {
			return err
		}
		run, _, err := s.Run(ctx, "a")
		fmt.Print("found ", run.ID)
		return errors.Join(err, s.Close())
	},
}

func TestMain(m *testing.M) {
	if role := roles[os.Getenv(roleVariable)]; role != nil {
		if err := role(context.Background(), os.Args[1], os.Args[2]); err != nil {
			fmt.Fprint(os.Stderr, err)
			os.Exit(2)
		}
		os.Exit(0)
	}
	m.Run()
}

func play(t *testing.T, role, location, name string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), location, name)
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	return cmd
}

// rowEntry returns the run of a batch's row. Some are large enough to be torn.
func rowEntry(batch string, row int) Entry {
	e := sketch(fmt.Sprint(batch, "-", row, "."), "d", fmt.Sprint(row), verdicts[row%2], row)
	if row%7 == 0 {
		e.Record = slices.Insert(e.Record, 1, bytes.Repeat([]byte(" "), 20_000)...)
		e.Artifacts = []artifact.Artifact{artifact.New([]byte(e.ID))}
	}
	return e
}

// writeForever resumes a batch, and prints the last row of each write that is acknowledged.
func writeForever(ctx context.Context, location, batch string) error {
	s, err := Open(ctx, location, Options{LockTimeout: time.Minute})
	if err != nil {
		return err
	}
	w := Write{BatchID: batch}
	rows, err := collect(s.Rows(ctx, batch))
	acknowledged, _ := strconv.Atoi(os.Getenv("ACKNOWLEDGED"))
	next := len(rows) + 1
	switch {
	case errors.Is(err, ErrUnsupported):
		next = acknowledged + 1
	case errors.Is(err, ErrNotFound):
		w.Start = &Batch{ID: batch}
	case err != nil:
		return err
	}
	if next <= acknowledged { // writing them again would hide the loss
		return fmt.Errorf("rows %d to %d were acknowledged, and are lost", next, acknowledged)
	}
	for ; ; w = (Write{BatchID: batch}) {
		for i := range []int{1, 2, 5, largeWrite}[rand.IntN(4)] {
			w.Runs = append(w.Runs, rowEntry(batch, next+i))
		}
		w.Rows = rowsFor(next, w.Runs...)
		if _, err := s.Append(ctx, w); err != nil {
			return err
		}
		next += len(w.Runs)
		fmt.Println(next - 1)
	}
}

// checkSurvivors requires the acknowledged rows of a batch, with no gap and no repeat.
func checkSurvivors(t *testing.T, s Store, batch string, acknowledged int) {
	t.Helper()
	rows, err := collect(s.Rows(t.Context(), batch))
	if !errors.Is(err, ErrUnsupported) {
		ok(t, err)
		if len(rows) < acknowledged {
			t.Fatalf("batch %s has %d rows, but %d were acknowledged", batch, len(rows), acknowledged)
		}
		_, _, err = s.Run(t.Context(), rowEntry(batch, len(rows)+1).ID)
		is(t, err, ErrNotFound) // a write is whole or absent
	}
	for i := range max(acknowledged, len(rows)) {
		e := rowEntry(batch, i+1)
		holds(t, s, e)
		if rows != nil {
			equal(t, rows[i], rowsFor(i+1, e)[0])
		}
	}
}

func TestKilledWriters(t *testing.T) {
	for _, name := range files {
		t.Run(name, func(t *testing.T) { killWriters(t, tempPath(t, name), nil) })
	}
	t.Run("PostgreSQL", func(t *testing.T) {
		server := testenv.StartPostgres(t)
		// With this setting the server would lose the last commits, did the store not override it.
		killWriters(t, server.URL()+"&synchronous_commit=off", func() { server.Restart(t) })
	})
}

// killWriters kills each of three writers 18 times. Once in a while, it also
// restarts the server under them.
func killWriters(t *testing.T, location string, restart func()) {
	acknowledged := make([]int, 3)
	for round := range 20 {
		crash := restart != nil && round%10 == 5
		var writing, writers sync.WaitGroup
		for i := range acknowledged {
			cmd := play(t, "write", location, fmt.Sprint("b", i))
			var stderr strings.Builder
			cmd.Env, cmd.Stderr = append(cmd.Env, fmt.Sprint("ACKNOWLEDGED=", acknowledged[i])), &stderr
			out := bufio.NewScanner(must(cmd.StdoutPipe()))
			ok(t, cmd.Start())
			writing.Add(1)
			writers.Go(func() {
				started := sync.OnceFunc(func() {
					if writing.Done(); !crash {
						time.AfterFunc(rand.N(20*time.Millisecond), func() { _ = cmd.Process.Kill() })
					}
				})
				if round%4 == 0 && round > 0 { // perhaps as it opens the store, or recovers it
					time.AfterFunc(rand.N(60*time.Millisecond), started)
				}
				for out.Scan() {
					acknowledged[i], _ = strconv.Atoi(out.Text())
					started()
				}
				started()
				_ = cmd.Wait()
				if message := stderr.String(); crash != strings.Contains(message, "PostgreSQL") || !crash && message != "" {
					t.Errorf("round %d: a writer ended with %q", round, message)
				}
			})
		}
		if writing.Wait(); crash {
			restart()
		}
		writers.Wait()
	}
	s := openAt(t, location, Options{ReadOnly: true})
	for i, rows := range acknowledged {
		checkSurvivors(t, s, fmt.Sprint("b", i), rows)
	}
	t.Log("rows acknowledged:", acknowledged)
}

func TestCreatedAtOnce(t *testing.T) {
	for _, name := range append(files, "h.db", "h.db") {
		location := filepath.Join(t.TempDir(), ownFolder, name)
		signal, start, err := os.Pipe()
		ok(t, err)
		var processes []*exec.Cmd
		for i := range 8 {
			cmd := play(t, "create", location, fmt.Sprint(i))
			cmd.Stdin, cmd.Stderr = signal, t.Output()
			out := bufio.NewScanner(must(cmd.StdoutPipe()))
			ok(t, cmd.Start())
			out.Scan()
			processes = append(processes, cmd)
		}
		ok(t, errors.Join(signal.Close(), start.Close()))
		for _, cmd := range processes {
			ok(t, cmd.Wait())
		}
		equal(t, len(all(t, openAt(t, location, Options{}).Runs(t.Context(), Filter{}))), 8)
	}
}

func TestFullDisk(t *testing.T) {
	for name, want := range map[string]string{"h.db": "the disk is full", "h.jsonl": "file too large"} {
		location := tempPath(t, name)
		out, err := play(t, "write to a small disk", location, "b").Output()
		exit, _ := errors.AsType[*exec.ExitError](err)
		says(t, errors.New(string(exit.Stderr)), want)
		printed := strings.Fields(string(out))
		acknowledged := must(strconv.Atoi(printed[len(printed)-1]))

		s := openAt(t, location, Options{})
		checkSurvivors(t, s, "b", acknowledged)
		equal(t, len(all(t, s.Runs(t.Context(), Filter{}))), acknowledged)
		add(t, s, runs(pass("later")))
	}
}

func TestReadOnlyFolder(t *testing.T) {
	folder := must(os.MkdirTemp("/tmp", "history-")) // which any user can reach
	t.Cleanup(func() { _ = errors.Join(os.Chmod(folder, 0o700), os.RemoveAll(folder)) })
	for _, name := range files {
		s := openAt(t, filepath.Join(folder, name), Options{})
		add(t, s, runs(pass("a")))
		ok(t, errors.Join(s.Close(), os.Chmod(filepath.Join(folder, name), 0o444)))
	}
	ok(t, os.Chmod(folder, 0o555))
	open := func(name, purpose string) string {
		out, _ := play(t, "open unprivileged", filepath.Join(folder, name), purpose).CombinedOutput()
		return string(out)
	}
	for _, name := range files {
		equal(t, open(name, "read"), "found a")
		for _, name := range []string{name, "new-" + name, ownFolder + "/" + name} {
			says(t, errors.New(open(name, "write")), "permission")
		}
	}
	equal(t, names(t, folder), files)
}
