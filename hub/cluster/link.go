package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pairhub/hub/wire"
)

// Options say how to reach NATS. Beyond loopback, TLS and a login are required.
type Options struct {
	// URL is nats://HOST:PORT or tls://HOST:PORT, with user:password@ or token@
	// if that is the login. Commas separate the servers of one cluster.
	URL string
	// Credentials is a NATS .creds file.
	Credentials string
	// TLSCA is the PEM file of the authority to trust, in place of the system's.
	// TLSCert and TLSKey are a client certificate, which counts as a login.
	TLSCA, TLSCert, TLSKey string
	// Lease is how long a node carries on without the hub. The hub's value
	// holds for its nodes; 0 is DefaultLease.
	Lease time.Duration
	// Log hears of connections and sessions coming and going; nil discards.
	Log *slog.Logger
}

// DefaultLease is long enough for NATS to restart.
const DefaultLease = 10 * time.Second

// link is a connection to NATS, from the hub or a node.
type link struct {
	conn *nats.Conn
	js   jetstream.JetStream
	log  *slog.Logger
	// ports are the servers' own.
	ports []int
	// broken is closed and replaced each time that the connection is lost.
	broken atomic.Pointer[chan struct{}]
}

// servers checks the options without touching the network. Its errors never
// quote the URL, which may hold a password.
func (o Options) servers() (ports []int, remote bool, err error) {
	if (o.TLSCert == "") != (o.TLSKey == "") {
		return nil, false, wire.Usage("--nats-cert and --nats-key go together", "Give both files, or neither.")
	}
	for text := range strings.SplitSeq(o.URL, ",") {
		u, err := url.Parse(strings.TrimSpace(text))
		if o.URL == "" {
			return nil, false, wire.Usage("No NATS server is named", "Add --nats URL, or set PAIRHUB_NATS.")
		} else if err != nil || u.Scheme != "nats" && u.Scheme != "tls" || u.Hostname() == "" {
			return nil, false, wire.Usage("--nats is not a NATS URL", "Write it as nats://127.0.0.1:4222 or tls://host:4222.")
		}
		port, _ := strconv.Atoi(u.Port())
		ports = append(ports, cmp.Or(port, nats.DefaultPort))
		if strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback() {
			continue
		}
		encrypted := u.Scheme == "tls" || o.TLSCA != "" || o.TLSCert != ""
		loggedIn := u.User.Username() != "" || o.Credentials != "" || o.TLSCert != ""
		if remote = true; !encrypted || !loggedIn {
			return nil, false, wire.Usage("NATS beyond this machine needs TLS and credentials, since logins travel through it",
				"Use a tls:// URL, and --nats-creds, --nats-cert with --nats-key, or user:password@ in the URL.")
		}
	}
	return ports, remote, nil
}

func (o Options) dial(extra ...nats.Option) (*link, error) {
	ports, remote, err := o.servers()
	if err != nil {
		return nil, err
	}
	l := &link{log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), ports: ports}
	l.broken.Store(new(make(chan struct{})))
	settings := []nats.Option{
		nats.Timeout(5 * time.Second), nats.PingInterval(DefaultLease / 4),
		nats.MaxReconnects(-1), nats.ReconnectWait(4 * retryPause), nats.ReconnectJitter(retryPause, retryPause),
		nats.IgnoreAuthErrorAbort(),
		// A call must not wait in a buffer and act after its caller has given up.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			close(*l.broken.Swap(new(make(chan struct{}))))
			if err != nil {
				l.log.Warn("lost the connection to NATS", "error", err)
			}
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { l.log.Warn("NATS", "error", err) }),
	}
	if remote {
		settings = append(settings, nats.Secure())
	} else {
		settings = append(settings, nats.IgnoreDiscoveredServers())
	}
	if o.Credentials != "" {
		settings = append(settings, nats.UserCredentials(o.Credentials))
	}
	if o.TLSCA != "" {
		settings = append(settings, nats.RootCAs(o.TLSCA))
	}
	if o.TLSCert != "" {
		settings = append(settings, nats.ClientCert(o.TLSCert, o.TLSKey))
	}
	if l.conn, err = nats.Connect(o.URL, append(settings, extra...)...); err != nil {
		hint := "Check that nats-server is running there, and the TLS and credentials files."
		if errors.Is(err, nats.ErrAuthorization) {
			hint = "Check the user and password, or the credentials file."
		}
		return nil, wire.Fail(wire.CodeUnavailable, "Could not connect to NATS: "+wire.Redact(err.Error()), hint)
	}
	if l.js, err = jetstream.New(l.conn); err != nil {
		l.conn.Close()
		return nil, err
	}
	return l, nil
}

// claim answers on subject from now on, unless someone already does.
func (l *link) claim(subject, who, hint string) error {
	if _, err := l.conn.Request(subject, nil, grace); err == nil {
		return wire.Fail(wire.CodeConflict, fmt.Sprintf("%s is already running on this NATS account", who), hint)
	}
	_, err := l.conn.Subscribe(subject, func(m *nats.Msg) { _ = m.Respond(nil) })
	return err
}

// close first lets what was sent leave.
func (l *link) close() {
	if l.conn.IsConnected() {
		_ = l.conn.FlushTimeout(grace)
	}
	l.conn.Close()
}

// pause waits before another try, and reports whether ctx still allows one.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryPause):
		return true
	}
}

// poke wakes the one goroutine that waits on a channel with room for one.
func poke(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
