package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"syscall"
	"time"

	"pairhub/hub/wire"
)

// headStart is how long one address is tried alone before the next joins in.
const headStart = 250 * time.Millisecond

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// resolve finds the route to host, with one lookup at most and none for a refused name.
func (p *Proxy) resolve(ctx context.Context, rules wire.Rules, host string, port uint16) (route, *Blocked, error) {
	r := route{host: host, port: port, addrs: fixedAddrs(host)}
	_, r.toProxy = proxyPorts.Load(port)
	if r.addrs == nil {
		if blocked := checkName(rules, host); blocked != nil {
			return r, blocked, nil
		}
		found, err := p.lookup(ctx, "ip", host)
		// Behind some proxies, only the proxy can resolve outside names.
		if err != nil && p.upstream == nil {
			return r, nil, err
		}
		for _, addr := range found {
			r.addrs = append(r.addrs, addr.Unmap())
		}
	}
	if !r.isLoopback() {
		var err error
		if r.own, err = ownAddrs(); err != nil {
			return r, nil, err
		}
	}
	return r, nil, nil
}

func (r route) isLoopback() bool {
	return len(r.addrs) > 0 && !slices.ContainsFunc(r.addrs, func(a netip.Addr) bool { return !a.IsLoopback() })
}

// ownAddrs is asked each time, because a machine changes networks.
func ownAddrs() (own []netip.Addr, err error) {
	all, err := net.InterfaceAddrs()
	for _, one := range all {
		if prefix, err := netip.ParsePrefix(one.String()); err == nil {
			own = append(own, carried(prefix.Addr()))
		}
	}
	return own, err
}

// dial connects to the very addresses that were checked. Loopback is never
// handed to the upstream proxy, where it would mean another machine.
func (p *Proxy) dial(ctx context.Context, r route) (net.Conn, error) {
	if len(r.addrs) == 0 {
		return p.upstream(ctx, "tcp", net.JoinHostPort(r.host, strconv.Itoa(int(r.port))))
	}
	dial := p.upstream
	if dial == nil || r.isLoopback() {
		dial = p.direct
	}
	return dialFirst(ctx, dial, r.addrs, r.port)
}

// dialFirst returns the first connection to open, so that a dead address, or a
// dead address family, costs only the head start.
func dialFirst(ctx context.Context, dial dialFunc, addrs []netip.Addr, port uint16) (net.Conn, error) {
	type attempt struct {
		conn net.Conn
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts, returned := make(chan attempt), make(chan struct{})
	defer close(returned)

	var firstErr error
	for waiting, left := len(addrs), alternate(addrs); waiting > 0; {
		var next <-chan time.Time
		if len(left) > 0 {
			address := netip.AddrPortFrom(left[0], port).String()
			left, next = left[1:], time.After(headStart)
			go func() {
				conn, err := dial(ctx, "tcp", address)
				select {
				case attempts <- attempt{conn, err}:
				case <-returned:
					if err == nil {
						conn.Close()
					}
				}
			}()
		}
		select {
		case <-next:
		case got := <-attempts:
			if got.err == nil {
				return got.conn, nil
			}
			if waiting--; firstErr == nil {
				firstErr = got.err
			}
		}
	}
	return nil, firstErr
}

// alternate moves the first address of the other family into second place.
func alternate(addrs []netip.Addr) []netip.Addr {
	other := slices.IndexFunc(addrs, func(a netip.Addr) bool { return a.Is4() != addrs[0].Is4() })
	if other < 0 {
		return addrs
	}
	return slices.Concat(addrs[:1], addrs[other:other+1], addrs[1:other], addrs[other+1:])
}

// dialFailure explains err without the addresses in it, which would tell an
// agent about the operator's network.
func dialFailure(host string, port uint16, err error) *wire.Error {
	cause, hint := "the network is unreachable", "Check the address, or try again later."
	timeout, isNet := errors.AsType[net.Error](err)
	if upstream, ok := errors.AsType[*upstreamError](err); ok {
		cause, hint = upstream.Error(), "Check the address, or ask the operator to check the hub's --proxy."
	} else if _, ok := errors.AsType[*net.DNSError](err); ok {
		cause = "the name could not be resolved"
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		cause, hint = "the connection was refused", "Check the port, and that the server is running."
	} else if isNet && timeout.Timeout() {
		cause = "the connection timed out"
	}
	return wire.Fail(wire.CodeNavigation,
		"Could not connect to "+net.JoinHostPort(host, strconv.Itoa(int(port)))+": "+cause, hint)
}
