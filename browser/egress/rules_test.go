package egress

import (
	"net/netip"
	"strings"
	"testing"

	"pairhub/hub/wire"
)

// These tests only judge routes. None of their addresses is dialled.

func addrs(list string) (all []netip.Addr) {
	for text := range strings.FieldsSeq(list) {
		all = append(all, netip.MustParseAddr(text))
	}
	return all
}

func reason(r route, rules wire.Rules) string {
	if blocked := r.check(rules); blocked != nil {
		return blocked.Reason
	}
	return ""
}

func TestEachKindOfAddressIsOpenToTheRightAgents(t *testing.T) {
	for _, kind := range []struct{ list, always, remote string }{
		{list: "203.0.113.7 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::cb00:7107 2002:cb00:7107::1 " +
			"172.32.0.1 100.128.0.1 100.63.255.255"},
		{remote: reasonPrivate, list: "127.0.0.1 127.9.9.9 ::1 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 " +
			"100.64.0.1 100.127.255.255 fc00::1 fd12::1 fec0::1 198.18.0.1 ::ffff:10.0.0.1 ::10.0.0.1 " +
			"64:ff9b::7f00:1 64:ff9b:1::a00:1 2002:c0a8:101::1 198.51.100.9 ::ffff:198.51.100.9 2001:db8::9"},
		{always: reasonSpecial, list: "0.0.0.0 0.1.2.3 :: 169.254.1.1 fe80::1 fe80::1%eth0 224.0.0.1 ff02::1 " +
			"255.255.255.255 ::ffff:0.0.0.0 64:ff9b::a9fe:101 2002:a9fe:101::"},
		{always: reasonMetadata, list: "169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe::1 " +
			"100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254 fd00:ec2::254%eth0 fd20:ce::254"},
	} {
		for _, addr := range addrs(kind.list) {
			r := route{host: "a.test", port: 80, addrs: []netip.Addr{addr}, own: addrs("198.51.100.9 2001:db8::9")}
			for _, c := range []struct {
				rules wire.Rules
				want  string
			}{
				{wire.Rules{}, kind.always},
				{wire.Rules{Remote: true}, kind.always + kind.remote},
				{wire.Rules{Remote: true, Allowed: wire.Domains{"b.test"}}, kind.always + kind.remote},
				{wire.Rules{Remote: true, Allowed: wire.Domains{"a.test"}}, kind.always},
				{wire.Rules{Remote: true, Domains: wire.Domains{"*.test"}}, kind.always},
			} {
				if got := reason(r, c.rules); got != c.want {
					t.Errorf("%s under %+v: refused for %q, want %q", addr, c.rules, got, c.want)
				}
			}
		}
	}
}

func TestOneRefusedAddressRefusesTheHost(t *testing.T) {
	for list, want := range map[string]string{
		"203.0.113.7 10.0.0.1":     reasonPrivate,
		"10.0.0.1 203.0.113.7":     reasonPrivate,
		"10.0.0.1 169.254.169.254": reasonMetadata,
	} {
		if got := reason(route{host: "a.test", addrs: addrs(list)}, wire.Rules{Remote: true}); got != want {
			t.Errorf("%s: refused for %q, want %q", list, got, want)
		}
	}
}

func TestOwnPortsAreRefusedOnEveryAddressOfThisMachineAlone(t *testing.T) {
	rules := wire.Rules{Domains: wire.Domains{"a.test"}, HubPorts: []int{4000}}
	for list, want := range map[string]string{
		"127.0.0.1": reasonOwnPort, "127.3.2.1": reasonOwnPort, "::1": reasonOwnPort, "2002:7f00:1::": reasonOwnPort,
		"192.168.1.5": reasonOwnPort, "": reasonOwnPort, "192.168.1.6": "", "203.0.113.7": "",
	} {
		hub := route{host: "a.test", port: 4000, addrs: addrs(list), own: addrs("192.168.1.5")}
		proxy := hub
		proxy.port, proxy.toProxy = 5000, true
		if reason(hub, rules) != want || reason(proxy, rules) != want {
			t.Errorf("%q: refused for %q and %q, want %q", list, reason(hub, rules), reason(proxy, rules), want)
		}
	}
}

func TestOnlyWhatNamingWouldLiftIsAllowable(t *testing.T) {
	rules := wire.Rules{Domains: wire.Domains{"a.test", "metadata.google.internal"}, HubPorts: []int{4000}}
	for _, c := range []struct {
		route
		allowable bool
	}{
		{route{host: "b.test", addrs: addrs("203.0.113.7")}, true},
		{route{host: "localhost", port: 80, addrs: addrs("127.0.0.1")}, true},
		{route{host: "localhost", port: 4000, addrs: addrs("127.0.0.1")}, false},
		{route{host: "169.254.169.254", addrs: addrs("169.254.169.254")}, false},
		{route{host: canonical("Metadata.Google.Internal.")}, false},
	} {
		if blocked := c.check(rules); blocked == nil || blocked.Allowable != c.allowable {
			t.Errorf("%s:%d: got %+v, want allowable %v", c.host, c.port, blocked, c.allowable)
		}
	}
}
