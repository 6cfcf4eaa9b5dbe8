package egress

import (
	"net/netip"
	"slices"
	"strings"
	"sync"

	"pairhub/hub/wire"
)

// Blocked is a connection that the rules refused.
type Blocked struct {
	Host, Reason string
	// Allowable says that the operator could let it through by naming Host.
	Allowable bool
}

func (b *Blocked) failure() *wire.Error {
	hint := "No agent may connect there."
	if b.Allowable {
		hint = "Ask the operator to allow this host on the dashboard, or to pair you again with it in --domain."
	}
	return wire.Fail(wire.CodeDomainBlocked, "Blocked "+b.Host+": "+b.Reason, hint)
}

const (
	reasonDomain   = "it is not among this agent's domains"
	reasonPrivate  = "a remote agent reaches a local or private address only where its domains name the host"
	reasonOwnPort  = "that port is the hub's own"
	reasonMetadata = "it is a cloud metadata service"
	reasonSpecial  = "it is a link-local, multicast or unspecified address"
)

// route is where one connection leads.
type route struct {
	host string
	port uint16
	// addrs is all that host resolved to. It is empty for a name that only the
	// upstream proxy can resolve.
	addrs []netip.Addr
	// own holds the addresses of this machine's interfaces.
	own []netip.Addr
	// toProxy says that an egress proxy listens on port.
	toProxy bool
}

// checkName judges a host before any lookup, since a lookup can carry data out.
func checkName(rules wire.Rules, host string) *Blocked {
	switch host {
	case "metadata", "metadata.goog", "metadata.google.internal", "metadata.azure.internal",
		"metadata.tencentyun.com", "instance-data", "instance-data.ec2.internal":
		return &Blocked{Host: host, Reason: reasonMetadata}
	}
	if !rules.Allows(host) {
		return &Blocked{Host: host, Reason: reasonDomain, Allowable: true}
	}
	return nil
}

// check judges a route. One refused address refuses it all, and a refusal that
// nobody can lift comes before one that the operator can.
func (r route) check(rules wire.Rules) *Blocked {
	// A name that we cannot resolve could lead anywhere.
	here, inside := len(r.addrs) == 0, len(r.addrs) == 0
	for _, given := range r.addrs {
		addr := carried(given)
		switch {
		case within(ranges().metadata, addr):
			return &Blocked{Host: r.host, Reason: reasonMetadata}
		case addr.IsUnspecified(), addr.IsLinkLocalUnicast(), addr.IsMulticast(), within(ranges().special, addr):
			return &Blocked{Host: r.host, Reason: reasonSpecial}
		}
		here = here || addr.IsLoopback() || slices.Contains(r.own, addr)
		inside = inside || here || addr.IsPrivate() || within(ranges().private, addr)
	}
	if here && (r.toProxy || slices.Contains(rules.HubPorts, int(r.port))) {
		return &Blocked{Host: r.host, Reason: reasonOwnPort}
	}
	if blocked := checkName(rules, r.host); blocked != nil {
		return blocked
	}
	if inside && rules.Remote && !rules.Names(r.host) {
		return &Blocked{Host: r.host, Reason: reasonPrivate, Allowable: true}
	}
	return nil
}

// carried returns the IPv4 address that an IPv6 one stands for, if there is one.
func carried(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	bytes := addr.As16()
	switch {
	case addr.IsLoopback(), addr.IsUnspecified():
		return addr
	case within(ranges().endsInIPv4, addr):
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case within(ranges().sixToFour, addr):
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	return addr
}

type addressRanges struct{ metadata, special, private, endsInIPv4, sixToFour []netip.Prefix }

// ranges holds what netip has no predicate for.
var ranges = sync.OnceValue(func() addressRanges {
	return addressRanges{
		// Most clouds, then Alibaba, Azure, Oracle, and the IPv6 forms of AWS, Google and Oracle.
		metadata: prefixes("169.254.169.254/32 100.100.100.200/32 168.63.129.16/32 192.0.0.192/32 " +
			"fd00:ec2::/32 fd20:ce::254/128 fd00:c1::a9fe:a9fe/128"),
		special: prefixes("0.0.0.0/8 255.255.255.255/32"),
		// Carrier-grade NAT, protocol assignments, benchmarking, reserved and site-local.
		private: prefixes("100.64.0.0/10 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4 fec0::/10"),
		// NAT64, local NAT64, IPv4-translated and IPv4-compatible.
		endsInIPv4: prefixes("64:ff9b::/96 64:ff9b:1::/48 ::ffff:0:0:0/96 ::/96"),
		sixToFour:  prefixes("2002::/16"),
	}
})

func prefixes(list string) (all []netip.Prefix) {
	for text := range strings.FieldsSeq(list) {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// canonical spells a host as the rules do.
func canonical(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
}

// fixedAddrs returns the addresses of a host that needs no lookup.
func fixedAddrs(host string) []netip.Addr {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr.Unmap()}
	}
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}
