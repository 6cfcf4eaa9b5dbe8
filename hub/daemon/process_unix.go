//go:build unix

package daemon

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// ErrPlatform says why no daemon can run on this system, or is nil.
var ErrPlatform error

var terminate os.Signal = syscall.SIGTERM

// detach keeps the terminal's signals from the daemon.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func isAlive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
