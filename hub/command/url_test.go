package command

import (
	"strings"
	"testing"

	"pairhub/hub/wire"
)

var addresses = map[string]string{
	"example.com":                 "https://example.com/",
	"Example.COM/A b?c=d:e#f":     "https://example.com/A%20b?c=d:e#f",
	"//example.com/a":             "https://example.com/a",
	"HTTP://example.com:80":       "http://example.com/",
	"example.com:80/a":            "http://example.com/a",
	"example.com:443":             "https://example.com/",
	"example.com:8080":            "http://example.com:8080/",
	"example.com?to=a@b.test:80":  "https://example.com/?to=a@b.test:80",
	"localhost:3000/a":            "http://localhost:3000/a",
	"\ufeff localhost:30\n00\x00": "http://localhost:3000/",
	"intranet":                    "http://intranet/",
	"app.localhost":               "http://app.localhost/",
	"app.localhost.":              "http://app.localhost./",
	"192.0.2.1/a":                 "http://192.0.2.1/a",
	"0x7f.1":                      "http://127.0.0.1/",
	"[::1]:8080":                  "http://[::1]:8080/",
	"[2001:DB8:0:0:0:0:0:1]":      "http://[2001:db8::1]/",
	"Bücher.example/ü":            "https://xn--bcher-kva.example/%C3%BC",
	"https://ｅｘａｍｐｌｅ。com":         "https://example.com/",
	"faß.example":                 "https://xn--fa-hia.example/",
	"ada:secret@example.com/a":    "https://ada:secret@example.com/a",
	"ada:1234@localhost:3000":     "http://ada:1234@localhost:3000/",
	"https://a.test@example.com":  "https://a.test@example.com/",
	`https://example.com\@a.test`: "https://example.com/@a.test",
	"https:ada@example.com":       "https://ada@example.com/",
	"about:blank":                 "about:blank",
	"mailto:ada@example.com":      "mailto:ada@example.com",
	"JavaScript:alert(1)":         "javascript:alert(1)",
	"FILE://./a b.html":           "file://./a b.html",
}

func TestAnAddressIsReadAsInAnAddressBar(t *testing.T) {
	for typed, want := range addresses {
		if got, err := NormalizeURL(typed); got != want || err != nil {
			t.Errorf("%s gives %q and %v, want %s", typed, got, err, want)
		}
	}
}

func TestWhatIsNoAddressIsRefused(t *testing.T) {
	for _, typed := range []string{
		"", "/etc/hosts", "./page.html", "~/page.html", "two words", "https://", "localhost:99999", "[::1", "::1",
		"example.com/" + strings.Repeat("a", maxURLBytes),
	} {
		if got, err := NormalizeURL(typed); !wire.HasCode(err, wire.CodeUsage) {
			t.Errorf("%.40q gives %.40q and %v", typed, got, err)
		}
	}
}

// FuzzURLs holds that the address that is checked is the one that loads: reading it again changes nothing.
func FuzzURLs(f *testing.F) {
	for typed := range addresses {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		address, err := NormalizeURL(typed)
		if err != nil {
			if !wire.HasCode(err, wire.CodeUsage) || wire.Printable(err.Error()) != err.Error() {
				t.Fatalf("%#v", err)
			}
			return
		}
		if again, err := NormalizeURL(address); again != address {
			t.Fatalf("%q gives %q, and that gives %q, %v", typed, address, again, err)
		}
		if scheme, host, _ := SchemeAndHost(address); (scheme == "http" || scheme == "https") &&
			(host == "" || host != strings.ToLower(host) || strings.ContainsFunc(host, func(r rune) bool { return r > '~' })) {
			t.Fatalf("%q has the host %q", address, host)
		}
	})
}
