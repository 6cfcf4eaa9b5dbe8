package chromium

import (
	"context"
	"errors"
	"fmt"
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
	Headed     bool
	Flags      []string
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

func (o Options) arguments() []string {
	args := []string{
		"--remote-debugging-pipe",
		"--user-data-dir=" + o.ProfileDir,
		"--no-first-run",
		"--no-default-browser-check",
		"--disable-background-networking",
		"--disable-component-update",
		"--disable-sync",
		// Without this, WebRTC goes around a context's proxy.
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",
	}
	if !o.Headed {
		args = append(args, "--headless", "--no-startup-window")
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to sandbox itself as root.
	}
	return append(args, o.Flags...)
}

// Start launches a browser and waits until it answers.
func Start(ctx context.Context, options Options) (*Process, error) {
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
	cmd.Stderr = options.Stderr
	cmd.WaitDelay = time.Second
	if err := errors.Join(cmd.Start(), childIn.Close(), childOut.Close()); err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", options.Path, err), in.Close(), out.Close())
	}

	p := &Process{Conn: NewConn(in, out), cmd: cmd, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_, _, _ = cmd.Wait(), in.Close(), out.Close()
	}()
	if err := p.Browser.Do(ctx, proto.BrowserGetVersion{}, nil); err != nil {
		p.Stop()
		return nil, fmt.Errorf("start %s: %w", options.Path, err)
	}
	return p, nil
}

// PID is the id of the browser's main process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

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
