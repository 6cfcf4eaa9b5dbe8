package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// home is a tool's scratch folder, and the processes that were started in it.
type home struct {
	dir string
	// env is all that its processes get, so no proxy, account or setting of the user's applies.
	env     []string
	closers []func()
	// life bounds the processes that outlast a row.
	life context.Context
	end  context.CancelFunc
}

func (l *lab) newHome() (*home, error) {
	dir, err := os.MkdirTemp(l.dir, "")
	if err != nil {
		return nil, err
	}
	h := &home{dir: dir, env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "LANG=C.UTF-8"}}
	h.life, h.end = context.WithCancel(context.Background())
	return h, nil
}

func (h *home) command(ctx context.Context, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.dir, slices.Concat(h.env, env), time.Second
	return cmd
}

// output runs a program to its end.
func (h *home) output(ctx context.Context, env []string, program string, args ...string) (string, error) {
	cmd := h.command(ctx, env, program, args...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, complaints.String())
	}
	return string(out), nil
}

func (h *home) onStop(closer func()) { h.closers = append(h.closers, closer) }

func (h *home) holds(pid int) bool {
	environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.Contains(environment, []byte("\x00HOME="+h.dir+"\x00"))
}

func (h *home) processes() []int { return family(h.holds) }

// stop kills: nothing in a scratch folder is worth saving.
func (h *home) stop() {
	endAll(h.processes)
	h.end()
	for _, closer := range h.closers {
		closer()
	}
	_ = os.RemoveAll(h.dir)
}
