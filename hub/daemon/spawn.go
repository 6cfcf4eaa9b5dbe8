package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"pairhub/hub/wire"
)

// DetachedFlag tells `serve` that it runs in the background, and reports through Report.
const DetachedFlag = "detached"

const lockPoll = 2 * time.Millisecond

// Ensure returns the state of the daemon, and starts one if none is running.
// However many callers come at once, one daemon starts. env is added to its environment.
func (p Paths) Ensure(ctx context.Context, env ...string) (state *wire.State, started bool, err error) {
	if state, err = p.Running(); state != nil || err != nil {
		return state, false, err
	}
	if err := p.makeDataDir(); err != nil {
		return nil, false, err
	}
	turn := p.lock(spawnLock)
	defer turn.Close()
	if _, err := turn.TryLockContext(ctx, lockPoll); err != nil {
		return nil, false, p.startFailure(err)
	}
	for {
		if state, err = p.Running(); state != nil || err != nil {
			return state, started, err
		}
		if p.isHeld(ownerLock) { // One is starting or stopping.
			err = pause(ctx)
		} else if err = p.spawn(ctx, env); err == nil {
			started = true
		}
		if err != nil && !wire.HasCode(err, wire.CodeConflict) {
			return nil, false, p.startFailure(err)
		}
	}
}

func (p Paths) startFailure(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return wire.Fail(wire.CodeTimeout, "The daemon did not start in time",
			"See "+p.LogFile()+". BROWSE_START_TIMEOUT sets the wait, in milliseconds.")
	}
	return err
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(lockPoll):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// spawn starts a daemon that outlives this process, and waits for its report.
func (p Paths) spawn(ctx context.Context, env []string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(program, "serve", "--"+DetachedFlag)
	cmd.Env = append(append(os.Environ(), "BROWSE_STATE_FILE="+p.StateFile), env...)
	detach(cmd)
	reports, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = reports.Close() })()
	var failure *wire.Error
	err = json.NewDecoder(reports).Decode(&failure)
	go cmd.Wait() //nolint:errcheck // Only so that a caller who outlives the daemon leaves no zombie.
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return wire.Fail(wire.CodeUnavailable, "The daemon ended while it was starting", "Run `pairhub serve` to see why.")
	case failure != nil:
		return failure
	}
	return nil
}

// Report tells the process that spawned this one how the start went.
func Report(to io.Writer, err error) {
	var failure *wire.Error
	if err != nil {
		failure = wire.AsError(err)
	}
	_ = json.NewEncoder(to).Encode(failure)
}

// AwaitExit waits until the daemon that state describes has let go of its files.
func (p Paths) AwaitExit(ctx context.Context, state *wire.State) error {
	for p.isHeld(ownerLock) {
		if now, _ := p.Running(); now != nil && !now.StartedAt.Equal(state.StartedAt.Time) {
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ForceStop ends a daemon that may not be answering: with a signal that lets it
// save, and if that does nothing, with one that does not.
func (p Paths) ForceStop(state *wire.State) error {
	process, err := os.FindProcess(state.PID)
	if err != nil {
		return err
	}
	for _, signal := range []os.Signal{terminate, os.Kill} {
		// The lock shows that the pid is still the daemon's.
		if !p.isHeld(ownerLock) {
			break
		}
		_ = process.Signal(signal)
		ctx, cancel := context.WithTimeout(context.Background(), 8*time.Second)
		err = p.AwaitExit(ctx, state)
		cancel()
		if err == nil {
			break
		}
	}
	return err
}

// AwaitReady waits until a daemon serves.
func (p Paths) AwaitReady(ctx context.Context) error {
	for !p.isHeld(readyLock) {
		if err := pause(ctx); err != nil {
			return p.startFailure(err)
		}
	}
	return nil
}
