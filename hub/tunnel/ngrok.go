package tunnel

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.ngrok.com/ngrok/v2"

	"pairhub/hub/wire"
)

const openLimit = 15 * time.Second

func (t *Tunnel) openNgrok(ctx context.Context, options Options) error {
	if options.Authtoken == "" {
		return wire.Usage("No ngrok authtoken found", tokenSteps)
	}
	endpointOptions, err := endpointAt(options.Domain)
	if err != nil {
		return err
	}
	var connected atomic.Bool
	agentOptions := []ngrok.AgentOption{
		ngrok.WithAuthtoken(options.Authtoken),
		ngrok.WithEventHandler(func(event ngrok.Event) {
			switch event := event.(type) {
			case *ngrok.EventAgentConnectSucceeded:
				connected.Store(true)
				t.offline.Store(false)
			case *ngrok.EventAgentDisconnected:
				t.offline.Store(true)
				// The SDK retries for ever, even with a token that it knows is bad.
				if event.Error != nil && (!connected.Load() || refusesToken(event.Error)) {
					t.end(ngrokFailure(connected.Load(), event.Error, options.Authtoken))
				}
			}
		}),
	}
	if s := options.Service; s != nil {
		agentOptions = append(agentOptions,
			ngrok.WithAgentConnectURL(s.Addr), ngrok.WithAgentConnectCAs(s.CAs), ngrok.WithDialer(s.Dialer))
	}

	ctx, cancel := context.WithTimeout(ctx, openLimit)
	defer cancel()
	opened := context.AfterFunc(ctx, func() { t.end(ngrokFailure(false, errors.New("no answer in time"), "")) })
	var endpoint ngrok.EndpointListener
	agent, err := ngrok.NewAgent(agentOptions...)
	if err == nil {
		endpoint, err = agent.Listen(t.life, endpointOptions...)
	}
	if err != nil {
		t.end(ngrokFailure(false, err, options.Authtoken))
	}
	if !opened() {
		<-t.Done()
	}
	if err := t.Err(); err != nil {
		return err
	}

	listener := &ngrokListener{agent: agent, addr: endpoint.Addr(), conns: make(chan net.Conn), done: t.Done()}
	t.Listener, t.url = listener, strings.TrimRight(endpoint.URL().String(), "/")
	go func() { t.end(ngrokFailure(true, listener.pump(endpoint), options.Authtoken)) }()
	return nil
}

// endpointAt takes a domain as it is typed or as the dashboard's URL is pasted.
// It is always served over https, since tokens travel there.
func endpointAt(domain string) ([]ngrok.EndpointOption, error) {
	host := strings.TrimRight(strings.ToLower(strings.TrimSpace(domain)), "/")
	if host = strings.TrimPrefix(strings.TrimPrefix(host, "https://"), "http://"); host == "" {
		return nil, nil
	}
	if u, err := url.Parse("https://" + host); err != nil || u.Hostname() != host {
		return nil, wire.Usage("NGROK_DOMAIN is not a domain name", domainSteps)
	}
	return []ngrok.EndpointOption{ngrok.WithURL("https://" + host)}, nil
}

// ngrokListener keeps the SDK's listener drained, because it cannot shut down
// while a connection waits to be accepted.
type ngrokListener struct {
	agent ngrok.Agent
	addr  net.Addr
	conns chan net.Conn
	done  <-chan struct{}
}

func (l *ngrokListener) pump(endpoint net.Listener) error {
	for {
		stream, err := endpoint.Accept()
		if err != nil {
			return err
		}
		select {
		case l.conns <- stream:
		case <-l.done:
			stream.Close()
		}
	}
}

func (l *ngrokListener) Accept() (net.Conn, error) {
	select {
	case stream := <-l.conns:
		return interruptible(stream), nil
	case <-l.done:
		return nil, net.ErrClosed
	}
}

func (l *ngrokListener) Addr() net.Addr { return l.addr }

// Close ends the session, which ends its endpoint. The SDK's error only says
// that the session was down already.
func (l *ngrokListener) Close() error {
	_ = l.agent.Disconnect()
	return nil
}

// interruptible puts a pipe before one of ngrok's streams. A write to a stream
// whose peer has stopped reading ignores its deadline and blocks Close, so a
// slow client could otherwise never be dropped.
func interruptible(stream net.Conn) net.Conn {
	ours, theirs := net.Pipe()
	go func() {
		_, _ = io.Copy(theirs, stream)
		theirs.Close()
	}()
	go func() {
		_, _ = io.Copy(stream, theirs)
		theirs.Close()
		stream.Close()
	}()
	return pipedConn{ours, stream.RemoteAddr()}
}

type pipedConn struct {
	net.Conn
	client net.Addr
}

func (c pipedConn) RemoteAddr() net.Addr { return c.client }
