// Package tunnel is the way in for remote agents: an ngrok endpoint, or an
// address of one's own, as a net.Listener. It knows nothing of what is served
// there, nor of the operator's consent.
package tunnel

import (
	"context"
	"crypto/x509"
	"net"
	"sync"
	"sync/atomic"

	"pairhub/hub/wire"
)

// SkipWarningHeader takes a request past the page that ngrok's free plan shows
// to clients that look like a browser. Any value will do.
const SkipWarningHeader = "ngrok-skip-browser-warning"

// Options say where to listen. With Listen it is one's own address, else ngrok.
type Options struct {
	// Listen is HOST:PORT. PublicURL is what agents are told in its place, and
	// TLSCert and TLSKey are PEM files.
	Listen, PublicURL, TLSCert, TLSKey string

	Authtoken string `json:"-"`
	// Domain is a domain of the ngrok account; without it, ngrok chooses.
	Domain string
	// Service stands in for ngrok's own servers, in tests.
	Service *Service `json:"-"`
}

// Service is a server that speaks ngrok's agent protocol.
type Service struct {
	Addr   string
	CAs    *x509.CertPool
	Dialer Dialer
}

// Dialer makes the connections to a Service.
type Dialer interface {
	Dial(network, address string) (net.Conn, error)
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// Tunnel is an open tunnel. Closing it also cuts the connections that came
// through it, hijacked ones included.
type Tunnel struct {
	net.Listener

	url     string
	port    int
	offline atomic.Bool
	// life ends with the tunnel. Its cause says why.
	life    context.Context
	end     context.CancelCauseFunc
	closing sync.Once
}

// Open opens a tunnel. ctx bounds only the opening. Errors are *wire.Error.
func Open(ctx context.Context, options Options) (*Tunnel, error) {
	t := &Tunnel{}
	t.life, t.end = context.WithCancelCause(context.Background())
	var err error
	switch {
	case options.Listen != "":
		err = t.openAddress(ctx, options)
	case options.PublicURL != "" || options.TLSCert != "" || options.TLSKey != "":
		err = wire.Usage("--public-url, --tls-cert and --tls-key need --listen",
			"Add --listen HOST:PORT, or leave them out to use ngrok.")
	default:
		err = t.openNgrok(ctx, options)
	}
	if err != nil {
		t.end(err)
		return nil, err
	}
	return t, nil
}

// URL is the address to give to agents, with no slash at its end. After a lost
// connection the ngrok SDK asks for the same address again, and reports no other.
func (t *Tunnel) URL() string { return t.url }

// Port is the port on this machine, or 0 for ngrok.
func (t *Tunnel) Port() int { return t.port }

// Online is false while ngrok is being reconnected, and once the tunnel has ended.
func (t *Tunnel) Online() bool { return !t.offline.Load() && t.life.Err() == nil }

// Done is closed when the tunnel has ended, by Close or at ngrok's wish.
func (t *Tunnel) Done() <-chan struct{} { return t.life.Done() }

// Err says why the tunnel ended: net.ErrClosed after Close, else a *wire.Error.
func (t *Tunnel) Err() error { return context.Cause(t.life) }

// Close ends the tunnel. It may be called more than once.
func (t *Tunnel) Close() (err error) {
	t.closing.Do(func() {
		t.end(net.ErrClosed)
		err = t.Listener.Close()
	})
	return err
}
