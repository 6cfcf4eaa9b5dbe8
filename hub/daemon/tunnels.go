package daemon

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"pairhub/hub/config"
	"pairhub/hub/tunnel"
	"pairhub/hub/wire"
)

// reopenInterval is the wait between tries at a tunnel that should be open.
const reopenInterval = 30 * time.Second

// tunnels keeps the tunnel open while it is wanted and consented to.
type tunnels struct {
	daemon    *Daemon
	router    http.Handler
	localPort int
	life      context.Context
	reopening sync.WaitGroup
	// changing is held while the tunnel opens or closes, which can take seconds.
	changing sync.Mutex

	statusMu sync.Mutex
	open     *tunnel.Tunnel
	stop     func() error
	wanted   *wire.TunnelRequest
	consent  bool
	problem  string
	nextTry  time.Time
}

var errNoConsent = wire.Fail(wire.CodeForbidden, "pair-agent is off: a tunnel needs your standing consent",
	"Run `pairhub config set pair_agent on` (or `gstack-config set pair_agent on`), then try again.")

func (t *tunnels) startTunnels(router http.Handler) error {
	d := t.daemon
	life, end := context.WithCancel(context.Background())
	t.router, t.life, t.wanted = router, life, d.remembered.Tunnel
	d.onClose(func() error {
		end()
		t.reopening.Wait()
		t.changing.Lock()
		defer t.changing.Unlock()
		return t.close("the hub stopped")
	})
	if d.settings.TunnelLocalOnly {
		listener, err := listenNear(d.remembered.TunnelLocalPort)
		if err != nil {
			return err
		}
		d.onClose(serve(listener, router))
		t.localPort, d.state.TunnelLocalPort = portOf(listener), portOf(listener)
		t.publishPorts(0)
		if err := d.updateMemory(func(m *memory) { m.TunnelLocalPort = t.localPort }); err != nil {
			return err
		}
	}
	if t.consent, _ = config.Consent(d.settings.Home); d.settings.TunnelAtStart && t.wanted == nil {
		if t.wanted = &(wire.TunnelRequest{}); !t.consent {
			t.wanted, t.problem = nil, errNoConsent.Message
		}
	}
	ownAddress := t.wanted != nil && t.wanted.Listen != ""
	if t.tend(); ownAddress {
		t.reopening.Wait() // That takes no time, and agents are trying it already.
	}
	return nil
}

func (t *tunnels) publishPorts(tunnelPort int) {
	t.daemon.Hub.SetTunnelPorts(slices.DeleteFunc([]int{t.localPort, tunnelPort}, func(port int) bool { return port == 0 })...)
}

// Tunnel implements hub.Daemon.
func (t *tunnels) Tunnel() wire.TunnelStatus {
	t.statusMu.Lock()
	defer t.statusMu.Unlock()
	status := wire.TunnelStatus{Consent: t.consent, Problem: t.problem}
	if t.open != nil {
		status.URL, status.Online = t.open.URL(), t.open.Online()
	}
	return status
}

func (t *tunnels) isTunnelled() bool { return t.localPort != 0 || t.Tunnel().URL != "" }

// readConsent also notices a change that was made to the file by hand.
func (t *tunnels) readConsent() error {
	consent, err := config.Consent(t.daemon.settings.Home)
	t.statusMu.Lock()
	changed := consent != t.consent
	t.consent = consent
	t.statusMu.Unlock()
	if changed {
		t.daemon.Hub.Record(wire.Event{Type: wire.TunnelConsent, Detail: config.Switch(consent)})
	}
	if err == nil && !consent {
		return errNoConsent
	}
	return err
}

// tend closes a tunnel that has lost its consent, and reopens one that has ended by itself.
func (t *tunnels) tend() {
	refusal := t.readConsent()
	t.statusMu.Lock()
	wanted := t.wanted
	due := (t.open == nil || t.open.Err() != nil) && time.Now().After(t.nextTry)
	if wanted != nil && due {
		t.nextTry = time.Now().Add(reopenInterval)
	}
	t.statusMu.Unlock()
	switch {
	case wanted != nil && refusal != nil:
		warn("close the tunnel", t.abandon("consent was withdrawn"))
	case wanted != nil && due:
		t.reopening.Go(t.reopen)
	}
}

func (t *tunnels) reopen() {
	t.changing.Lock()
	defer t.changing.Unlock()
	if t.wanted == nil || t.open != nil && t.open.Err() == nil {
		return
	}
	warn("close the tunnel", t.close("it ended by itself"))
	if err := t.connect(t.life, *t.wanted); err != nil {
		failure := wire.AsError(err)
		t.statusMu.Lock()
		t.problem = failure.Message + ". " + failure.Hint
		t.statusMu.Unlock()
		t.daemon.Hub.Record(wire.Event{Type: wire.TunnelClosed, Error: failure.Message})
	}
}

// StartTunnel implements hub.Daemon.
func (t *tunnels) StartTunnel(ctx context.Context, request wire.TunnelRequest) (wire.TunnelStatus, error) {
	if err := t.readConsent(); err != nil {
		return wire.TunnelStatus{}, err
	}
	t.changing.Lock()
	defer t.changing.Unlock()
	if status := t.Tunnel(); t.open != nil && t.open.Err() == nil {
		if request != (wire.TunnelRequest{}) && withPort(request, t.open.Port()) != *t.wanted {
			return status, wire.Fail(wire.CodeConflict, "Another tunnel is open at "+status.URL, "Run `pairhub tunnel stop` first.")
		}
		status.AlreadyActive = true
		return status, nil
	}
	warn("close the tunnel", t.close("it ended by itself"))
	// An address of one's own that is down stays the choice until it is stopped.
	if request == (wire.TunnelRequest{}) && t.wanted != nil {
		request = *t.wanted
	}
	err := t.connect(ctx, request)
	return t.Tunnel(), err
}

// withPort fills in the port that the system chose, so that it is asked for again.
func withPort(request wire.TunnelRequest, port int) wire.TunnelRequest {
	if host, asked, err := net.SplitHostPort(request.Listen); err == nil && asked == "0" {
		request.Listen = net.JoinHostPort(host, fmt.Sprint(port))
	}
	return request
}

// connect needs t.changing.
func (t *tunnels) connect(ctx context.Context, request wire.TunnelRequest) error {
	d := t.daemon
	options := tunnel.Options{
		Listen: request.Listen, PublicURL: request.PublicURL, TLSCert: request.TLSCert, TLSKey: request.TLSKey,
		Service: d.settings.Ngrok,
	}
	if request.Listen == "" {
		account, err := config.Ngrok(d.settings.Home)
		if err != nil {
			return err
		}
		options.Authtoken, options.Domain = account.Authtoken, account.Domain
	}
	opened, err := tunnel.Open(ctx, options)
	if err != nil {
		return err
	}
	request = withPort(request, opened.Port())
	t.publishPorts(opened.Port())
	stop := serve(opened, t.router)
	t.statusMu.Lock()
	t.open, t.stop, t.wanted, t.problem = opened, stop, &request, ""
	t.statusMu.Unlock()
	d.Hub.Record(wire.Event{Type: wire.TunnelOpened, URL: opened.URL()})

	described := &wire.TunnelState{URL: opened.URL(), StartedAt: wire.At(time.Now())}
	if address, err := url.Parse(opened.URL()); err == nil {
		described.Domain = address.Hostname()
	}
	warn("note the tunnel in the state file", d.updateState(func(state *wire.State) { state.Tunnel = described }))
	warn("remember the tunnel", d.updateMemory(func(m *memory) { m.Tunnel = &request }))
	return nil
}

// close needs t.changing.
func (t *tunnels) close(why string) error {
	t.statusMu.Lock()
	opened, stop := t.open, t.stop
	t.open = nil
	t.statusMu.Unlock()
	if opened == nil {
		return nil
	}
	_, _ = stop(), opened.Close()
	t.publishPorts(0)
	t.daemon.Hub.Record(wire.Event{Type: wire.TunnelClosed, Detail: why})
	return t.daemon.updateState(func(state *wire.State) { state.Tunnel = nil })
}

// abandon closes the tunnel so that it stays closed.
func (t *tunnels) abandon(why string) error {
	t.changing.Lock()
	defer t.changing.Unlock()
	t.statusMu.Lock()
	t.wanted, t.problem = nil, ""
	t.statusMu.Unlock()
	warn("note the closed tunnel in the state file", t.close(why))
	return t.daemon.updateMemory(func(m *memory) { m.Tunnel = nil })
}

// StopTunnel implements hub.Daemon.
func (t *tunnels) StopTunnel() error { return t.abandon("you stopped it") }

// SetConsent implements hub.Daemon.
func (t *tunnels) SetConsent(on bool) error {
	if !on {
		warn("forget the tunnel", t.abandon("consent was withdrawn"))
	}
	if err := config.Set(t.daemon.settings.Home, config.PairAgent, config.Switch(on)); err != nil {
		return err
	}
	if consented := t.readConsent() == nil; consented != on {
		return wire.Fail(wire.CodeConflict, "The setting is saved, but GSTACK_PAIR_AGENT overrides it in the running daemon",
			"Unset that variable, then run `pairhub stop`.")
	}
	return nil
}
