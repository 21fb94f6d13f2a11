//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

func start(cmd *exec.Cmd) (kill func(), err error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	process := cmd.Process
	return func() {
		// Either fails only when there is nothing left that we may end.
		_ = syscall.Kill(-process.Pid, syscall.SIGKILL)
		_ = process.Kill() // in case it moved to another group
	}, nil
}
