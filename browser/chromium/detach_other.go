//go:build !unix

package chromium

import "os/exec"

func detach(*exec.Cmd) {}
