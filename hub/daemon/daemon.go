// Package daemon assembles a hub with its stores, browser and listeners, keeps
// the state file, and starts and stops the one process that owns them.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"pairhub/browser"
	"pairhub/hub"
	"pairhub/hub/api"
	"pairhub/hub/events"
	"pairhub/hub/mcp"
	"pairhub/hub/wire"
	"pairhub/registry"
	"pairhub/web"
)

// Daemon is a running hub.
type Daemon struct {
	Hub *hub.Hub
	*tunnels

	settings Settings
	registry *registry.Registry
	browser  *browser.Local
	panel    *panel
	// undo holds what Close has to do, in the order in which it was set up.
	undo      []func() error
	closeOnce func() error
	stopOnce  sync.Once
	stopping  chan struct{}
	restart   bool

	mu         sync.Mutex
	state      wire.State
	remembered memory
}

// ErrRunning says that another daemon owns the state file.
var ErrRunning = wire.Fail(wire.CodeConflict, "A daemon is already running for this state file",
	"Use it as it is, or end it with `pairhub stop`.")

// Start opens the stores and serves. If it fails, it leaves nothing open.
func Start(settings Settings) (*Daemon, error) {
	d := &Daemon{settings: settings, stopping: make(chan struct{})}
	d.closeOnce = sync.OnceValue(func() error {
		var failures []error
		for _, undo := range slices.Backward(d.undo) {
			failures = append(failures, undo())
		}
		return errors.Join(failures...)
	})
	if err := d.assemble(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Daemon) assemble() error {
	s := d.settings
	if err := cmp.Or(ErrPlatform, s.makeDataDir()); err != nil {
		return err
	}
	if err := d.hold(ownerLock); err != nil {
		return err
	}
	listener, err := d.listen()
	if err != nil {
		return err
	}
	if d.registry, err = registry.Open(s.RegistryFile(), registry.Options{Root: d.state.Token, Now: s.Now}); err != nil {
		return err
	}
	d.onClose(d.registry.Close)
	log, err := events.Open(s.EventsFile(), events.Options{Keep: s.KeepEvents})
	if err != nil {
		return err
	}
	d.onClose(log.Close)

	d.tunnels = &tunnels{daemon: d}
	d.Hub, err = hub.New(hub.Options{
		Dir: s.data("agents"), OwnPaths: s.Own(), Registry: d.registry, Log: log,
		Daemon: d, Browser: d.newBrowsers, Port: d.state.Port, Mode: s.Mode(), HoldTimeout: s.HoldTimeout,
		ContentFilter: s.ContentFilter,
	})
	if err != nil {
		return err
	}
	d.onClose(d.Hub.Close)
	if err := d.prepareBrowser(); err != nil {
		return err
	}
	mcpHandler := mcp.Handler(s.Version)
	if err := d.startTunnels(api.Tunnel(d.Hub, mcpHandler)); err != nil {
		return err
	}
	d.onClose(serve(listener, api.Local(d.Hub, mcpHandler, web.Handler(d.Hub))))
	return d.announce()
}

func (d *Daemon) onClose(undo func() error) { d.undo = append(d.undo, undo) }

// hold takes a lock until Close. It waits a moment, since clients test locks by taking them.
func (d *Daemon) hold(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	lock := d.settings.lock(name)
	held, err := lock.TryLockContext(ctx, time.Millisecond)
	if held {
		d.onClose(lock.Close)
	} else if errors.Is(err, context.DeadlineExceeded) {
		return ErrRunning
	}
	return err
}

// listen takes the local port and settles what the state file will say.
func (d *Daemon) listen() (listener net.Listener, err error) {
	s := d.settings
	if d.remembered, err = s.recall(); err != nil {
		return nil, err
	}
	if s.Port != 0 {
		listener, err = listenAt(s.Port)
	} else {
		listener, err = listenNear(d.remembered.Port)
	}
	if err != nil {
		return nil, wire.Fail(wire.CodeUnavailable, "Could not listen: "+err.Error(), "Set BROWSE_PORT to a free port, or unset it.")
	}
	d.onClose(func() error { _ = listener.Close(); return nil })

	program, _ := os.Executable()
	d.state = wire.State{
		PID: os.Getpid(), Port: portOf(listener), Token: s.RootToken, StartedAt: wire.At(time.Now()),
		ServerPath: program, Mode: s.Mode(), BinaryVersion: s.Version, ConfigHash: s.ConfigHash(),
	}
	// The root token is kept nowhere but the state file, which a restart or a crash leaves in place.
	if earlier, err := s.readState(); err == nil && len(earlier.Token) >= 16 && isPrivate(s.StateFile) {
		d.state.Token = cmp.Or(d.state.Token, earlier.Token)
	}
	d.state.Token = cmp.Or(d.state.Token, registry.NewRootToken())
	return listener, d.updateMemory(func(m *memory) { m.Port = d.state.Port })
}

func isPrivate(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Perm()&0o077 == 0
}

// announce tells clients that the daemon is ready, and starts watching for reasons to stop.
func (d *Daemon) announce() error {
	if err := d.updateState(func(*wire.State) {}); err != nil {
		return err
	}
	d.onClose(func() error {
		if d.restart {
			return nil
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.state.PID = 0
		_ = os.Remove(d.settings.StateFile)
		return nil
	})
	if err := d.hold(readyLock); err != nil {
		return err
	}
	var watching sync.WaitGroup
	watching.Go(d.watch)
	d.onClose(func() error {
		watching.Wait()
		d.Hub.Interrupt()
		return nil
	})
	slog.Info("serving", "port", d.state.Port, "mode", d.state.Mode, "version", d.settings.Version)
	return nil
}

// Limits against clients that are slow or many.
const (
	headerTimeout  = 10 * time.Second
	bodyTimeout    = 30 * time.Second
	idleConnection = 2 * time.Minute
	maxConnections = 4096
	maxHeaderBytes = 32 << 10
)

// serve answers on listener until stop, which lets replies under way go out.
func serve(listener net.Listener, handler http.Handler) (stop func() error) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, IdleTimeout: idleConnection,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = server.Serve(netutil.LimitListener(listener, maxConnections))
	}()
	return func() error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = server.Shutdown(ctx), server.Close()
		<-done
		return nil
	}
}

// State is what the state file says.
func (d *Daemon) State() wire.State {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.state
}

// updateState changes the state file, unless it has been removed for good.
func (d *Daemon) updateState(change func(*wire.State)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := d.state
	if change(&next); next.PID != 0 {
		if err := d.settings.writeState(next); err != nil {
			return err
		}
	}
	d.state = next
	return nil
}

func (d *Daemon) updateMemory(change func(*memory)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.remembered
	if change(&d.remembered); d.remembered == before {
		return nil
	}
	return d.settings.remember(d.remembered)
}

// RenewRoot implements hub.Daemon.
func (d *Daemon) RenewRoot() (string, error) {
	if d.settings.RootToken != "" {
		slog.Warn("the root token is renewed, but AUTH_TOKEN sets the old one again at the next start")
	}
	token := registry.NewRootToken()
	return token, d.updateState(func(state *wire.State) { state.Token = token })
}

// Stop implements hub.Daemon. It makes Wait return.
func (d *Daemon) Stop(restart bool) {
	d.stopOnce.Do(func() {
		d.restart = restart
		close(d.stopping)
	})
}

// Wait closes the daemon when it is told to stop, and reports whether it should start again.
func (d *Daemon) Wait() (restart bool, err error) {
	<-d.stopping
	return d.restart, d.Close()
}

// Close saves everything and ends the browser.
func (d *Daemon) Close() error {
	d.Stop(false)
	return d.closeOnce()
}

// watch looks once a second for what nothing signals.
func (d *Daemon) watch() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-d.stopping:
			return
		case <-ticker.C:
		}
		d.tend()
		d.endLapsedLeases()
		if reason := d.reasonToStop(); reason != "" {
			slog.Info("stopping: " + reason)
			d.Stop(false)
		} else if _, err := os.Stat(d.settings.StateFile); err != nil {
			warn("write the state file again", d.updateState(func(*wire.State) {}))
		}
	}
}

func (d *Daemon) reasonToStop() string {
	s := d.settings
	exposed := s.Headed || d.isTunnelled()
	idle := d.Hub.IdleFor()
	_, missing := os.Stat(s.data(ownerLock))
	switch {
	case errors.Is(missing, os.ErrNotExist):
		return "the data folder was removed"
	case exposed && s.ParentPID != 0 && !isAlive(s.ParentPID):
		return fmt.Sprintf("process %d has ended", s.ParentPID)
	case !exposed && !s.isClustered() && s.IdleTimeout > 0 && idle >= s.IdleTimeout:
		return "idle"
	}
	return ""
}

func warn(doing string, err error) {
	if err != nil {
		slog.Warn("could not "+doing, "error", err)
	}
}
