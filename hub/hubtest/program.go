package hubtest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/wire"
)

// build writes bin/test/pairhub. Go leaves the file alone when it is current.
var build = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", err
	}
	path := filepath.Join(strings.TrimSpace(string(module)), "bin", "test", "pairhub")
	if output, err := exec.Command("go", "build", "-o", path, "pairhub/cmd/pairhub").CombinedOutput(); err != nil {
		return "", errors.Join(err, errors.New(string(output)))
	}
	return path, nil
})

// Binary builds the program, once, and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatalf("building pairhub: %v", err)
	}
	return path
}

// Program is the built program with a home of its own. Its daemon is stopped when the test ends.
type Program struct {
	daemon.Paths
	// Home is $HOME and the working directory, and Env is added to the environment.
	Home string
	Env  []string

	t testing.TB
}

// Result is how one run of the program ended.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

// NewProgram makes a home in which no daemon has run.
func NewProgram(t testing.TB, env ...string) *Program {
	t.Helper()
	home := t.TempDir()
	p := &Program{t: t, Home: home, Env: env, Paths: daemon.Paths{StateFile: filepath.Join(home, ".gstack", "pairhub", "browse.json")}}
	Binary(t)
	t.Cleanup(func() {
		if state, _ := p.Running(); state != nil {
			if err := p.ForceStop(state); err != nil {
				t.Errorf("stopping the daemon: %v", err)
			}
		}
	})
	return p
}

// Environment is the test's own, less whatever could point the program at a real hub, account or display.
func (p *Program) Environment() []string {
	kept := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		foreign := []string{"BROWSE_", "GSTACK_", "NGROK_", "PAIRHUB_", "AUTH_TOKEN=", "XDG_", "DISPLAY=", "WAYLAND_"}
		return !strings.HasPrefix(entry, "PAIRHUB_CHROMIUM=") &&
			slices.ContainsFunc(foreign, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	return slices.Concat(kept, []string{"HOME=" + p.Home}, p.Env)
}

// Command prepares a run.
func (p *Program) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 5*browsertest.Patience)
	p.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, Binary(p.t), args...)
	cmd.Dir, cmd.Env = p.Home, p.Environment()
	return cmd
}

// Run runs the program to its end.
func (p *Program) Run(args ...string) Result { return Finish(p.Command(args...)) }

// Finish runs a prepared command to its end.
func Finish(cmd *exec.Cmd) Result {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Result{Stderr: err.Error(), Exit: -1}
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
}

// Must runs the program, which has to succeed, and returns what it printed.
func (p *Program) Must(args ...string) string {
	p.t.Helper()
	result := p.Run(args...)
	if result.Exit != 0 {
		p.t.Fatalf("pairhub %q: exit %d\n%s%s", args, result.Exit, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// State is the running daemon's.
func (p *Program) State() *wire.State {
	p.t.Helper()
	state, err := p.Running()
	if state == nil {
		p.t.Fatalf("no daemon is running: %v", err)
	}
	return state
}

// Root is the operator of the running daemon.
func (p *Program) Root() *Caller { return NewCaller(p.t, client.Local(p.State())) }
