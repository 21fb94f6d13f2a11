//go:build unix

package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// watched returns a shell whose descendants all hold a pipe as descriptor 3,
// and the pipe's other end, which reads to its end once they are all dead.
func watched(t *testing.T, script string) (cmd *exec.Cmd, alive *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	cmd = exec.Command("sh", "-c", script)
	cmd.ExtraFiles = []*os.File{w}
	return cmd, r
}

func requireDead(t *testing.T, cmd *exec.Cmd, alive *os.File) {
	t.Helper()
	cmd.ExtraFiles[0].Close()
	_ = alive.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(alive); err != nil {
		t.Fatalf("a process was left running: %v", err)
	}
}

func TestKillEndsGrandchildren(t *testing.T) {
	cmd, alive := watched(t, "sleep 300 & echo >&3; wait")
	group, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := alive.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	group.Kill()
	if cmd.Wait() == nil {
		t.Error("the command was not killed")
	}
	group.Kill()
	requireDead(t, cmd, alive)
}

func TestRunReportsTheExitAndLeavesNothing(t *testing.T) {
	for script, want := range map[string]string{
		"sleep 300 & echo out; echo err >&2; exit 3": "sh exited with code 3: err",
		"echo out; kill -TERM $$":                    "sh exited with code -15: out",
	} {
		cmd, alive := watched(t, script)
		result, err := Run(t.Context(), cmd)
		if err != nil || string(result.Stdout) != "out\n" || result.Failure("sh").Error() != want {
			t.Errorf("%s: got %+v, %v", script, result, err)
		}
		requireDead(t, cmd, alive)
	}
}

func TestRunEndsWithItsContext(t *testing.T) {
	cmd, alive := watched(t, "sleep 300 & echo >&3; wait")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = alive.Read(make([]byte, 1))
		cancel()
	}()
	if _, err := Run(ctx, cmd); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	requireDead(t, cmd, alive)
}

func TestRunRefusesAFlood(t *testing.T) {
	cmd, alive := watched(t, "cat /dev/zero; sleep 300")
	if _, err := Run(t.Context(), cmd); err == nil || !strings.Contains(err.Error(), "more than 64 MiB") {
		t.Errorf("got %v", err)
	}
	requireDead(t, cmd, alive)
}

func TestRunOfAMissingProgram(t *testing.T) {
	if _, err := Run(t.Context(), exec.Command("openverify-no-such-program")); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestRunDoesNotWaitForADaemon(t *testing.T) {
	if os.Getenv("START_DAEMON") != "" {
		daemon := exec.Command("sleep", "3000")
		daemon.Stdout, daemon.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
		if err := daemon.Start(); err != nil {
			t.Fatal(err)
		}
		os.Stderr.WriteString(strconv.Itoa(daemon.Process.Pid))
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "START_DAEMON=1")
	result, err := Run(t.Context(), cmd)
	if err != nil {
		t.Fatal(err)
	}
	pid, err := strconv.Atoi(string(result.Stderr))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon did not outlive the run: %v", err)
	}
}
