package stdio

import (
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/internal/process"
)

// Process is a running provider program with its pipes. It knows frames but no
// rules. End it with [Process.Stop].
type Process struct {
	*contract.Reader // of its stdout

	stdin, stdout *os.File
	stderr        stderrTail
	group         *process.Group

	exited chan struct{} // closed once the group is dead and the fields below are set
	status string
	unread bool // it died without reading all that it was sent
}

// Start runs the program in a process group of its own, which ends when the program does.
func Start(spec Spec) (*Process, error) {
	cmd, err := spec.command()
	if err != nil {
		return nil, err
	}
	childIn, stdin, errIn := os.Pipe()
	stdout, childOut, errOut := os.Pipe()
	defer childOut.Close()
	p := &Process{Reader: contract.NewReader(stdout), stdin: stdin, stdout: stdout, exited: make(chan struct{})}
	p.stderr.overflow = func() { p.stdout.Close() }
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, &p.stderr
	cmd.WaitDelay = 100 * time.Millisecond // for a grandchild that holds stderr open
	if err = errors.Join(errIn, errOut); err == nil {
		p.group, err = process.Start(cmd)
	}
	if err != nil {
		childIn.Close()
		p.closePipes()
		return nil, err
	}
	go p.reap(cmd, childIn)
	return p, nil
}

// reap waits for the program. We keep its end of stdin open until now, because
// bytes left in that pipe prove that it never saw our last request. Its stdout
// stays open, since an answer may still be waiting there.
func (p *Process) reap(cmd *exec.Cmd, childIn *os.File) {
	_ = cmd.Wait() // ProcessState says how it ended
	p.group.Kill()
	p.stdin.Close()
	n, _ := childIn.Read(make([]byte, 1))
	childIn.Close()
	p.status, p.unread = cmd.ProcessState.String(), n > 0
	close(p.exited)
}

// Write sends bytes to the program's stdin.
func (p *Process) Write(data []byte) (int, error) { return p.stdin.Write(data) }

// CloseInput tells the program that the session is over.
func (p *Process) CloseInput() { p.stdin.Close() }

// Exits reports whether the program has exited, or does so within the limit.
func (p *Process) Exits(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	default:
	}
	if limit <= 0 {
		return false
	}
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// Stop closes the program's input, gives it a grace in which to exit, and then
// kills its group, which ends any read or write. It returns how the program
// ended, and may be called at any time, more than once.
func (p *Process) Stop(grace time.Duration) (status string) {
	p.CloseInput()
	p.Exits(grace)
	p.group.Kill()
	p.closePipes()
	<-p.exited
	return p.status
}

func (p *Process) closePipes() {
	p.stdin.Close()
	p.stdout.Close()
}

// Stderr returns the end of what the program has logged, as a clause to append
// to a message, or "".
func (p *Process) Stderr() string { return p.stderr.clause() }

// Flooded returns an error if the program's pipes were cut because it logged too much.
func (p *Process) Flooded() error { return p.stderr.flooded() }
