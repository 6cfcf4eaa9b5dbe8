package registry

import (
	"fmt"
	"strings"
	"testing"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

var goodDomains = map[string]string{
	" Example.COM.\r\n":                    "example.com",
	"\ufeffa.test":                         "a.test",
	"HTTPS://me:pw@a.test/p?x=1,2#y":       "a.test",
	"a.test/login":                         "a.test",
	"https://*.a.test/*":                   "*.a.test",
	"*.Bücher.example":                     "*.xn--bcher-kva.example",
	"ｅｘａｍｐｌｅ。com":                          "example.com",
	"*.localhost":                          "*.localhost",
	"*.bbc.co.uk":                          "*.bbc.co.uk",
	"my_host":                              "my_host",
	"192.0.2.1":                            "192.0.2.1",
	"2001:DB8:0:0::1":                      "2001:db8::1",
	"http://[::1]/":                        "::1",
	"a.test, A.test,,b.test":               "a.test b.test",
	"https://a.test/x,y\nhttps://b.test/z": "a.test b.test",
}

var badDomains = map[string]string{
	"localhost:3000":             "port",
	"a.test:80":                  "port",
	"https://me:hunter2@a.io:8/": "port",
	"[::1]:8080":                 "port",
	"*":                          "leave the list out",
	"*.com":                      "top-level domain",
	"*.co.uk":                    "top-level domain",
	"*.test":                     "top-level domain",
	"a.*.test":                   "leading *.",
	"*a.test":                    "leading *.",
	"*.192.0.2.1":                "no subdomains",
	"10.0.0.0/8":                 "ranges",
	"192.168.1":                  "four plain numbers",
	"0x7f.1":                     "four plain numbers",
	".a.test":                    "not a host name",
	"a..test":                    "not a host name",
	"a.test b.test":              "not a host name",
	"a.test\nb.test":             "not a host name",
	"me@a.test":                  "not a host name",
	"a.test;b.test":              "not a host name",
	"file:///etc":                "web addresses",
	"https://":                   "not a host name",
	strings.Repeat("a", 64):      "not a host name",
	strings.Repeat("a.", 3000):   "too long",
}

func TestDomainsAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range goodDomains {
		t.Run(want, func(t *testing.T) { equal(t, must(parseDomains([]string{typed})), strings.Fields(want)) })
	}
}

func TestNonsenseDomainsAreExplained(t *testing.T) {
	for typed, want := range badDomains {
		t.Run(shown(typed), func(t *testing.T) {
			_, err := parseDomains([]string{"good.test", typed})
			fails(t, err, wire.CodeUsage, want)
			equal(t, strings.Contains(err.Error(), "hunter2"), false)
		})
	}
	var many []string
	for i := range 201 {
		many = append(many, fmt.Sprintf("h%d.test", i))
	}
	fails(t, errorOf(parseDomains(many)), wire.CodeUsage, "More than 200")
}

func TestSitesAreHostsWithoutWildcards(t *testing.T) {
	equal(t, must(ParseSites([]string{"*.A.test", "https://a.test/", "intranet"})), []string{"a.test", "intranet"})
	equal(t, must(ParseSites(nil)), nil)
	fails(t, errorOf(ParseSites([]string{" "})), wire.CodeUsage, "empty")
	fails(t, errorOf(ParseSites([]string{"co.uk"})), wire.CodeUsage, "top-level domain")
}

func FuzzDomainPatterns(f *testing.F) {
	for _, examples := range []map[string]string{goodDomains, badDomains} {
		for typed := range examples {
			f.Add(typed, "*.a.test")
		}
	}
	f.Fuzz(func(t *testing.T, typed, other string) {
		domains, err := parseDomains([]string{typed})
		if err != nil {
			fails(t, err, wire.CodeUsage, "")
			equal(t, wire.Printable(err.Error()), err.Error())
			return
		}
		equal(t, must(parseDomains(domains)), domains)
		others, _ := parseDomains([]string{other})
		for _, pattern := range domains {
			host, wild := strings.CutPrefix(pattern, "*.")
			if strings.Contains(host, ":") {
				host = "[" + host + "]"
			}
			_, spelled, _ := command.SchemeAndHost("https://" + host + "/")
			allows := wire.Domains{pattern}.Allows
			equal(t, []bool{allows(spelled), allows("x." + host), allows("x" + host), allows(host + ".x.y")},
				[]bool{true, wild, false, wild && strings.HasSuffix(host+".x.y", "."+host)})
			// No pattern can name a host with an empty label, so it stands for every name below.
			equal(t, covers(others, pattern), others.Names(host) && (!wild || others.Names("x.."+host)))
		}
	})
}
