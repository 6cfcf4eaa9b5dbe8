//go:build unix

package chromium

import (
	"os/exec"
	"syscall"
)

// detach keeps a terminal's Ctrl-C from the browser, which would close its tabs
// before its parent had saved them.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
