// Package hubtest runs a real daemon, with a real browser, for tests: in the
// test's own process, or as the built program. It also serves fixture sites.
package hubtest

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/wire"
)

// Hub is a daemon in the test's process, with its tunnel listener open on loopback.
type Hub struct {
	*daemon.Daemon
	Settings daemon.Settings
	// Root is the operator.
	Root *Caller
	// URL is the local listener's, and TunnelURL the tunnel listener's.
	URL, TunnelURL string

	t testing.TB
}

// Start runs a daemon until the test ends. Its browser starts with the first command that needs it.
func Start(t testing.TB, adjust ...func(*daemon.Settings)) *Hub {
	t.Helper()
	slog.SetLogLoggerLevel(slog.LevelWarn)
	home := t.TempDir()
	h := &Hub{t: t, Settings: daemon.Settings{
		Paths: daemon.Paths{StateFile: filepath.Join(home, "pairhub", "browse.json")},
		Home:  home, Version: "test", TunnelLocalOnly: true, LazyBrowser: true,
	}}
	for _, change := range adjust {
		change(&h.Settings)
	}
	h.start()
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Errorf("closing the daemon: %v", err)
		}
	})
	return h
}

func (h *Hub) start() {
	h.t.Helper()
	running, err := daemon.Start(h.Settings)
	if err != nil {
		h.t.Fatalf("starting the daemon: %v", err)
	}
	state := running.State()
	h.Daemon, h.Root = running, NewCaller(h.t, client.Local(&state))
	h.URL, h.TunnelURL = h.Root.URL, fmt.Sprintf("http://127.0.0.1:%d", state.TunnelLocalPort)
}

// Restart stops the daemon as `restart` does, and starts it again.
func (h *Hub) Restart() {
	h.t.Helper()
	h.Stop(true)
	if _, err := h.Wait(); err != nil {
		h.t.Fatalf("stopping the daemon: %v", err)
	}
	h.start()
}

// Context ends with the test, or when what the test waits for is not going to come.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), browsertest.Patience)
	t.Cleanup(cancel)
	return ctx
}

// Pair pairs an agent on the local listener, with no rate limit unless the request sets one.
func (h *Hub) Pair(request wire.PairRequest) *Caller { return h.Root.PairAt(h.URL, request) }

// PairRemote is Pair on the tunnel listener. A remote agent reaches a fixture
// site only if its domains name the host.
func (h *Hub) PairRemote(request wire.PairRequest) *Caller {
	return h.Root.PairAt(h.TunnelURL, request)
}
