package chromium

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

// Options say how to start a browser.
type Options struct {
	Path       string
	ProfileDir string
	// CrashDir receives crash dumps, which hold what pages had in memory.
	CrashDir string
	Headed   bool
	Flags    []string
	// Stderr receives what the browser prints; nil discards it.
	Stderr io.Writer
}

// Process is a running browser. It exits by itself when its parent dies,
// because that closes the pipe.
type Process struct {
	*Conn

	cmd    *exec.Cmd
	exited chan struct{}
}

// Start launches a browser and waits until it answers.
func Start(ctx context.Context, options Options) (*Process, error) {
	if err := unlockProfile(ctx, options.ProfileDir); err != nil {
		return nil, err
	}
	if err := setPreferences(options.ProfileDir); err != nil {
		return nil, launchFailure(options, err.Error(), "")
	}
	childIn, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	in, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, childIn.Close(), out.Close())
	}
	cmd := exec.Command(options.Path, options.arguments()...)
	cmd.ExtraFiles = []*os.File{childIn, childOut}
	stderr := &tail{copyTo: options.Stderr}
	cmd.Stderr = stderr
	if options.CrashDir != "" {
		cmd.Env = append(os.Environ(), "BREAKPAD_DUMP_LOCATION="+options.CrashDir)
	}
	detach(cmd)
	cmd.WaitDelay = time.Second
	if err := errors.Join(cmd.Start(), childIn.Close(), childOut.Close()); err != nil {
		_, _ = in.Close(), out.Close()
		return nil, launchFailure(options, err.Error(), "")
	}

	p := &Process{Conn: NewConn(in, out), cmd: cmd, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_, _, _ = cmd.Wait(), in.Close(), out.Close()
	}()
	if err := p.Browser.Do(ctx, proto.BrowserGetVersion{}, nil); err != nil {
		p.Stop()
		if ctx.Err() != nil {
			return nil, launchFailure(options, "it did not answer in time", stderr.String())
		}
		return nil, launchFailure(options, cmd.ProcessState.String(), stderr.String())
	}
	return p, nil
}

// PID is the id of the browser's main process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Quit reports whether a browser that Stop has ended left of its own accord,
// rather than by a crash or a kill.
func (p *Process) Quit() bool { return p.cmd.ProcessState.Success() }

// Stop lets the browser save its profile and exit, and kills it if it does not.
func (p *Process) Stop() {
	p.Browser.Send(proto.BrowserClose{})
	select {
	case <-p.exited:
	case <-time.After(5 * time.Second):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}
