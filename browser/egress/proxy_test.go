package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/net/proxy"

	"pairhub/hub/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start runs a proxy that asks no resolver and dials loopback alone. The name
// site.test is 127.0.0.1, far.test is a public address, and no other resolves.
func start(t *testing.T, options Options, changes ...func(*Proxy)) *Proxy {
	p := must(listen(options))
	p.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if found := map[string]string{"site.test": "127.0.0.1", "far.test": "203.0.113.7"}[host]; found != "" {
			return addrs(found), nil
		}
		return nil, &net.DNSError{IsNotFound: true, Server: "10.0.0.53"}
	}
	direct := p.direct
	p.direct = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !netip.MustParseAddrPort(address).Addr().IsLoopback() {
			t.Errorf("%s would have been dialled", address)
			return nil, net.ErrClosed
		}
		return direct(ctx, network, address)
	}
	for _, change := range changes {
		change(p)
	}
	go p.accept()
	t.Cleanup(p.Close)
	return p
}

func serve(t *testing.T, handle func(net.Conn)) (port int, visits *atomic.Int32) {
	listener, visits := must(net.Listen("tcp", "127.0.0.1:0")), new(atomic.Int32)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			visits.Add(1)
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, visits
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }

// visit returns nil if the proxy refuses.
func visit(t *testing.T, p *Proxy, host string, port int) net.Conn {
	conn, err := must(proxy.SOCKS5("tcp", p.listener.Addr().String(), nil, nil)).
		Dial("tcp", net.JoinHostPort(host, fmt.Sprint(port)))
	if err != nil {
		return nil
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func echoes(conn net.Conn) bool {
	if conn == nil {
		return false
	}
	got := make([]byte, 4)
	_, _ = conn.Write([]byte("ping"))
	_, _ = io.ReadFull(conn, got)
	return string(got) == "ping"
}

func TestARefusedNameIsNeitherLookedUpNorDialled(t *testing.T) {
	port, visits := serve(t, echo)
	heard := make(chan Blocked, 1)
	p := start(t, Options{Rules: wire.Rules{Domains: wire.Domains{"a.localhost"}}, OnBlocked: func(b Blocked) { heard <- b }},
		func(p *Proxy) {
			p.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
				t.Errorf("%s was looked up", host)
				return nil, net.ErrClosed
			}
		})
	for _, host := range []string{"site.test", "b.localhost", "127.0.0.1", "::1"} {
		if visit(t, p, host, port) != nil || len(heard) != 1 || <-heard != (Blocked{host, reasonDomain, true}) {
			t.Fatalf("%s was not reported and refused", host)
		}
		if err := p.Failure(strings.ToUpper(host)); !wire.HasCode(err, wire.CodeDomainBlocked) {
			t.Errorf("%s: failure %v", host, err)
		}
	}
	if !echoes(visit(t, p, "A.localhost.", port)) || visits.Load() != 1 {
		t.Errorf("the server had %d visits, want the allowed one", visits.Load())
	}
}

func TestANameIsResolvedOnceForEachConnection(t *testing.T) {
	port, _ := serve(t, echo)
	var lookups atomic.Int32
	p := start(t, Options{}, func(p *Proxy) {
		p.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
			lookups.Add(1)
			return addrs("::1 ::ffff:127.0.0.1"), nil
		}
	})
	if !echoes(visit(t, p, "site.test", port)) || lookups.Load() != 1 {
		t.Errorf("%d lookups, failure %v", lookups.Load(), p.Failure("site.test"))
	}
}

func TestTheHubAndOtherProxiesCannotBeReached(t *testing.T) {
	hub, visits := serve(t, echo)
	other := start(t, Options{})
	p := start(t, Options{Rules: wire.Rules{Domains: wire.Domains{"site.test"}, HubPorts: []int{hub}}})
	for _, port := range []int{hub, int(other.port()), int(p.port())} {
		if visit(t, p, "site.test", port) != nil || !strings.Contains(p.Failure("site.test").Error(), reasonOwnPort) {
			t.Errorf("port %d: failure %v", port, p.Failure("site.test"))
		}
	}
	if visits.Load() != 0 {
		t.Error("the hub was reached")
	}
}

func TestNewRulesCutOnlyWhatTheyForbidAndCloseCutsTheRest(t *testing.T) {
	port, _ := serve(t, echo)
	p := start(t, Options{})
	kept, lost := visit(t, p, "a.localhost", port), visit(t, p, "site.test", port)
	if !echoes(kept) || !echoes(lost) {
		t.Fatal("no connection")
	}
	p.SetRules(wire.Rules{Remote: true, Allowed: wire.Domains{"a.localhost"}})
	if !echoes(kept) || echoes(lost) || !wire.HasCode(p.Failure("site.test"), wire.CodeDomainBlocked) {
		t.Errorf("the wrong connections were cut; failure %v", p.Failure("site.test"))
	}
	p.SetRules(wire.Rules{})
	if !echoes(visit(t, p, "site.test", port)) || p.Failure("site.test") != nil {
		t.Errorf("after the host was allowed again: %v", p.Failure("site.test"))
	}
	if p.Close(); echoes(kept) {
		t.Error("a connection outlived the proxy")
	}
}

func TestRulesThatChangeWhileAConnectionOpensHold(t *testing.T) {
	port, _ := serve(t, echo)
	narrow := wire.Rules{Domains: wire.Domains{"a.test"}}
	duringLookup := func(p *Proxy) {
		p.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
			p.SetRules(narrow)
			return addrs("127.0.0.1"), nil
		}
	}
	duringDial := func(p *Proxy) {
		dial := p.direct
		p.direct = func(ctx context.Context, network, address string) (net.Conn, error) {
			defer p.SetRules(narrow)
			return dial(ctx, network, address)
		}
	}
	for _, change := range []func(*Proxy){duringLookup, duringDial} {
		p := start(t, Options{}, change)
		if visit(t, p, "site.test", port) != nil || !wire.HasCode(p.Failure("site.test"), wire.CodeDomainBlocked) {
			t.Errorf("failure %v", p.Failure("site.test"))
		}
	}
}

func TestFailuresSayWhyWithoutNamingAddressesAndAreBounded(t *testing.T) {
	p := start(t, Options{}, func(p *Proxy) {
		p.direct = func(context.Context, string, string) (net.Conn, error) { return nil, os.ErrDeadlineExceeded }
	})
	for host, want := range map[string]string{"site.test": "timed out", "gone.test": "could not be resolved"} {
		visit(t, p, host, 80)
		err := p.Failure(host)
		if !wire.HasCode(err, wire.CodeNavigation) || !strings.HasSuffix(err.Error(), want) ||
			strings.Contains(err.Error(), ".0.") {
			t.Errorf("%s: %v", host, err)
		}
	}
	for i := range maxFailures {
		visit(t, p, fmt.Sprintf("n%d.test", i), 80)
	}
	if p.failures.Len() != maxFailures || p.Failure("gone.test") != nil {
		t.Errorf("%d failures are kept", p.failures.Len())
	}
}

func TestASilentAddressDoesNotHoldUpTheNext(t *testing.T) {
	ours, theirs := net.Pipe()
	defer theirs.Close()
	conn, err := dialFirst(t.Context(), func(ctx context.Context, _, address string) (net.Conn, error) {
		if address == "127.0.0.1:80" {
			return ours, nil
		}
		<-ctx.Done()
		return nil, ctx.Err()
	}, addrs("::1 ::1 ::1 127.0.0.1"), 80)
	if conn != ours {
		t.Fatal(err)
	}
}

func TestSilentAndConfusedClientsAreDropped(t *testing.T) {
	p := start(t, Options{}, func(p *Proxy) { p.silence = 50 * time.Millisecond })
	for _, sent := range []string{
		"", "\x05", "GET / HTTP/1.1\r\n\r\n", "\x05\x01\x02",
		"\x05\x01\x00\x05\x03\x00\x03\x09site.test\x00\x50", // UDP
		"\x05\x01\x00\x05\x01\x00\x03\x04a\r\nb\x00\x50",
	} {
		conn := must(net.Dial("tcp", p.listener.Addr().String()))
		_, _ = conn.Write([]byte(sent))
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		got, err := io.ReadAll(conn)
		if conn.Close(); errors.Is(err, os.ErrDeadlineExceeded) || len(got) > 3 && got[3] != replyUnsupported {
			t.Errorf("%q: got %q, %v", sent, got, err)
		}
	}
}

func TestConnectionsPastTheLimitAreRefused(t *testing.T) {
	port, _ := serve(t, echo)
	p := start(t, Options{}, func(p *Proxy) {
		p.direct = func(context.Context, string, string) (net.Conn, error) {
			conn, _ := net.Pipe()
			return conn, nil
		}
	})
	for i := range maxConnections + 1 {
		if opened := visit(t, p, "site.test", port) != nil; opened != (i < maxConnections) {
			t.Fatalf("connection %d: opened %v", i, opened)
		}
	}
}

func TestAllThatAServerSentBeforeHangingUpArrives(t *testing.T) {
	body := strings.Repeat("x", 8<<20)
	port, _ := serve(t, func(conn net.Conn) { _, _ = io.WriteString(conn, body) })
	if got, err := io.ReadAll(visit(t, start(t, Options{}), "site.test", port)); string(got) != body || err != nil {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}
