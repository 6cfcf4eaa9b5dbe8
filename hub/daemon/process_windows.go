package daemon

import (
	"os"
	"os/exec"

	"pairhub/hub/wire"
)

// ErrPlatform says why no daemon can run on this system: Go cannot hand
// Chromium its debugging pipe on Windows, and a debugging port would let any
// local program take the logins.
var ErrPlatform error = wire.Fail(wire.CodeUnavailable, "The pairhub daemon does not run on Windows",
	"Run it under WSL. This program can act as an agent of a hub elsewhere, with --url and --token.")

var terminate = os.Kill

func detach(*exec.Cmd) {}

func isAlive(int) bool { return true }
