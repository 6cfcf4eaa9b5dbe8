// Package egress is the proxy that every connection of one agent's browser
// context goes through, and so the one place where its domain and address
// rules are enforced.
//
// It speaks SOCKS5 on loopback. Chromium hands such a proxy the host's name for
// HTTP, HTTPS and WebSockets alike, the bytes are copied without being parsed,
// and a refusal is a network error, which no page can pass off as content.
package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"pairhub/hub/wire"
)

const (
	// Chromium keeps far fewer connections open through one proxy.
	maxConnections = 1024
	maxFailures    = 256
	// silenceLimit bounds the wait for a request, and for a client to hang up.
	silenceLimit = 10 * time.Second
	dialLimit    = 30 * time.Second
)

// proxyPorts holds the port of every proxy in this process. They are refused,
// since each is a way to another agent's rules.
var proxyPorts sync.Map

// Options say how to start a proxy.
type Options struct {
	Rules wire.Rules
	// Upstream is an http, https or socks5 proxy for all but loopback. It gets
	// the address that was checked. A name that this machine cannot resolve is
	// left to it, and counts as a private address.
	Upstream *url.URL
	// OnBlocked hears of each refusal before the browser does. Calls may overlap.
	OnBlocked func(Blocked)
}

// Proxy is a running proxy. Its methods are safe for concurrent use.
type Proxy struct {
	listener  *net.TCPListener
	direct    dialFunc
	upstream  dialFunc
	lookup    func(ctx context.Context, network, host string) ([]netip.Addr, error)
	silence   time.Duration
	onBlocked func(Blocked)
	failures  *lru.Cache[string, *wire.Error]

	mu     sync.Mutex
	rules  wire.Rules
	links  map[*link]struct{}
	closed bool
}

// link is one connection from the browser. Proxy.mu guards route and server.
type link struct {
	client *net.TCPConn
	cancel context.CancelFunc
	route  *route
	server net.Conn
}

// Start listens on a free loopback port.
func Start(options Options) (*Proxy, error) {
	p, err := listen(options)
	if err == nil {
		go p.accept()
	}
	return p, err
}

func listen(options Options) (p *Proxy, err error) {
	p = &Proxy{
		direct: new(net.Dialer).DialContext, lookup: net.DefaultResolver.LookupNetIP, silence: silenceLimit,
		onBlocked: options.OnBlocked, rules: options.Rules, links: map[*link]struct{}{},
	}
	if options.Upstream != nil {
		if p.upstream, err = chain(options.Upstream, nil); err != nil {
			return nil, err
		}
	}
	if p.failures, err = lru.New[string, *wire.Error](maxFailures); err != nil {
		return nil, err
	}
	if p.listener, err = net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err != nil {
		return nil, fmt.Errorf("start an egress proxy: %w", err)
	}
	proxyPorts.Store(p.port(), p)
	return p, nil
}

func (p *Proxy) port() uint16 { return p.listener.Addr().(*net.TCPAddr).AddrPort().Port() }

// URL is the proxyServer of a browser context, which also needs the
// proxyBypassList "<-loopback>".
func (p *Proxy) URL() string { return "socks5://" + p.listener.Addr().String() }

// SetRules replaces the rules. When it returns, the connections that they do
// not allow are cut.
func (p *Proxy) SetRules(rules wire.Rules) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = rules
	for l := range p.links {
		if l.route == nil {
			continue
		}
		if blocked := l.route.check(rules); blocked != nil {
			p.failures.Add(blocked.Host, blocked.failure())
			l.cut()
		}
	}
}

// Close stops listening and cuts every connection.
func (p *Proxy) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.listener.Close()
	proxyPorts.CompareAndDelete(p.port(), p)
	for l := range p.links {
		l.cut()
	}
}

// Failure says why the latest connection to host, a name or address with no
// port, was refused or failed. It is nil if that connection opened.
func (p *Proxy) Failure(host string) error {
	if failure, ok := p.failures.Get(canonical(host)); ok {
		return failure
	}
	return nil
}

// cut resets the browser's side, so that half a response cannot pass for a whole one.
func (l *link) cut() {
	l.cancel()
	_ = l.client.SetLinger(0)
	l.client.Close()
	if l.server != nil {
		l.server.Close()
	}
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(50 * time.Millisecond) // Out of descriptors, for now.
			continue
		}
		ctx, cancel := context.WithCancel(context.Background())
		l := &link{client: client, cancel: cancel}
		p.mu.Lock()
		if p.closed || len(p.links) >= maxConnections {
			l.cut()
		} else {
			p.links[l] = struct{}{}
			go p.serve(ctx, l)
		}
		p.mu.Unlock()
	}
}

func (p *Proxy) serve(ctx context.Context, l *link) {
	defer func() {
		l.cancel()
		l.client.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.links, l)
	}()
	_ = l.client.SetDeadline(time.Now().Add(p.silence))
	host, port, err := readRequest(l.client)
	if err != nil {
		return
	}
	_ = l.client.SetDeadline(time.Time{})

	server, blocked, err := p.open(ctx, l, host, port)
	switch {
	case blocked != nil:
		p.failures.Add(host, blocked.failure())
		if p.onBlocked != nil && ctx.Err() == nil {
			p.onBlocked(*blocked)
		}
		reply(l.client, replyNotAllowed)
	case err != nil:
		if ctx.Err() == nil {
			p.failures.Add(host, dialFailure(host, port, err))
		}
		reply(l.client, replyUnreachable)
	default:
		reply(l.client, replyConnected)
		p.relay(l.client, server)
	}
}

// open connects l to host if the rules allow it, however they change meanwhile.
func (p *Proxy) open(ctx context.Context, l *link, host string, port uint16) (net.Conn, *Blocked, error) {
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	p.mu.Lock()
	rules := p.rules
	p.mu.Unlock()
	r, blocked, err := p.resolve(ctx, rules, host, port)
	if blocked != nil || err != nil {
		return nil, blocked, err
	}

	p.mu.Lock()
	l.route, blocked = &r, r.check(p.rules)
	p.mu.Unlock()
	if blocked != nil {
		return nil, blocked, nil
	}
	server, err := p.dial(ctx, r)
	if err != nil {
		return nil, nil, err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if err := ctx.Err(); err != nil {
		server.Close()
		return nil, nil, err
	}
	l.server = server
	p.failures.Remove(host)
	return server, nil, nil
}

// relay copies both ways. A browser never closes only its sending half, so its
// end is the end of both.
func (p *Proxy) relay(client *net.TCPConn, server net.Conn) {
	received := make(chan struct{})
	go func() {
		defer close(received)
		if _, err := io.Copy(client, server); err != nil {
			_ = client.SetLinger(0)
			client.Close()
			return
		}
		_ = client.CloseWrite()
		_ = client.SetReadDeadline(time.Now().Add(p.silence))
	}()
	if _, err := io.Copy(server, client); err != nil {
		// A server may answer and hang up before it has read the whole request.
		_, _ = io.Copy(io.Discard, client)
	}
	server.Close()
	<-received
}
