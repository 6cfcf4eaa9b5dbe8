package browser_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

// utf16File is text as PowerShell saves it.
func utf16File(text string) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))))
	return data
}

func writeFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	bt.OK(t, os.WriteFile(path, data, 0o700))
	return path
}

func loginsOf(t *testing.T, p *bt.Profile, sites ...string) wire.Logins {
	t.Helper()
	logins, err := p.Browser.Logins(t.Context(), p.ID, sites)
	bt.OK(t, err)
	return logins
}

func TestCookieFilesOfEveryKindGiveTheSameCookies(t *testing.T) {
	const playwright = `[{"name": "wide", "value": "1", "domain": ".a.localhost", "path": "/", "expires": -1},
		{"name": "sid", "value": "x=y", "domain": "a.localhost", "path": "/app", "httpOnly": true, "secure": true}]`
	const netscape = "# Netscape HTTP Cookie File\n\n.a.localhost\tTRUE\t/\tFALSE\t0\twide\t1\n" +
		"#HttpOnly_a.localhost\tFALSE\t/app\tTRUE\t0\tsid\tx=y\n"
	want := []wire.Cookie{
		{Name: "wide", Value: "1", Domain: ".a.localhost", Path: "/", Expires: -1},
		{Name: "sid", Value: "x=y", Domain: "a.localhost", Path: "/app", Expires: -1, HTTPOnly: true, Secure: true},
	}
	for name, data := range map[string][]byte{
		"playwright": []byte(playwright),
		"state":      []byte("\ufeff" + `{"cookies": ` + playwright + `, "origins": []}`),
		"extension": utf16File(`[{"name": "wide", "value": "1", "domain": "A.localhost", "hostOnly": false, "session": true,
			"sameSite": "unspecified", "storeId": "0"}, {"name": "sid", "value": "x=y", "domain": "a.localhost", "hostOnly": true,
			"path": "/app", "httpOnly": true, "secure": true, "sameSite": null}]`),
		"netscape": []byte(netscape),
		"utf-16":   utf16File(netscape),
		"unmarked": utf16File(netscape)[2:],
		"spaces":   []byte(strings.ToLower(strings.ReplaceAll(netscape, "\t", "  "))),
	} {
		t.Run(name, func(t *testing.T) {
			tab := bt.OpenTab(t)
			tab.Files["f"] = data
			bt.Equal(t, tab.Read("cookie-import", "f"), "Loaded 2 cookies from f")
			bt.Equal(t, loginsOf(t, tab.Profile).Cookies, want)
		})
	}
}

func TestCookieImportReportsOnlyWhatWasSet(t *testing.T) {
	tab := bt.OpenTab(t)
	tab.Files["f"] = []byte(`{"cookies": [{"name": "old", "value": "1", "domain": "a.localhost", "expires": 5},
		{"name": "good", "value": "1", "url": "http://a.localhost/", "expirationDate": 4102444800000},
		{"name": "__Host-insecure", "value": "1", "domain": "a.localhost"}, {"name": "a;b", "value": "1", "domain": "a.localhost"}],
		"origins": [{"origin": "http://a.localhost:8", "localStorage": [{"name": "k", "value": "v"}]}]}`)
	bt.Equal(t, tab.Read("cookie-import", "f"),
		"Loaded 1 cookies from f, and localStorage for 1 origins (left out: 1 expired, 2 repeated or refused by the browser)")
	logins := loginsOf(t, tab.Profile)
	bt.Equal(t, []any{bt.Only(t, logins.Cookies).Name, logins.Storage["http://a.localhost:8"]["k"]}, []any{"good", "v"})

	for content, cause := range map[string]string{
		"": "it has none", "[\n{\"value\": s3cret}]": "line 2", "#\ns3cret=1": "Line 2", `[{"value": "s3cret"}]`: `no "name"`,
		`[{"name": "a", "value": "s3cret"}]`: "no domain", `[{"name": "a", "value": "s3cret", "secure": "yes"}]`: "ecure",
	} {
		tab.Files["f"] = []byte(content)
		message := tab.Fails(wire.CodeUsage, "cookie-import", "f").Message
		bt.Contains(t, message, cause)
		bt.Lacks(t, message, "s3cret")
	}
}

func TestCookiesAreListedWithoutSecrets(t *testing.T) {
	site, tab := bt.SignInSite(t), bt.OpenTab(t)
	tab.Fails(wire.CodeUsage, "cookie", "theme=dark")
	tab.Must("goto", site.URL+"/in?s3cret")
	bt.Equal(t, tab.Read("cookie", "theme=dark"), "Cookie set: theme=****")
	tab.Must("cookie", "x=s3cret0123456789abcdefgh")
	tab.Fails(wire.CodeUsage, "cookie", "a=b;c")
	list := tab.Read("cookies")
	bt.Contains(t, list, `"value": "dark"`, `"value": "[REDACTED — 6 chars]"`, `"httpOnly": true`)
	bt.Lacks(t, list, "s3cret")
}

func TestLoginsFollowLocalStorageWhereverItWasLastWritten(t *testing.T) {
	tab, site := visit(t, bt.Pages{"/": `<script>onpagehide = () => localStorage.left = 'yes'</script>`, "/plain": ""})
	stored := func() map[string]string { return loginsOf(t, tab.Profile).Storage[site.URL] }
	bt.Equal(t, stored(), nil)
	tab.Must("js", "localStorage.a = '1'")
	bt.Equal(t, stored(), map[string]string{"a": "1"})
	tab.Must("js", "localStorage.a = '2'; confirm('Hold?')")
	bt.Equal(t, stored(), map[string]string{"a": "2"})
	tab.Must("dialog-accept")
	other := tab.OpenTab()
	tab.Must("closetab")
	bt.Equal(t, stored(), map[string]string{"a": "2", "left": "yes"})

	other.Must("goto", site.URL+"/plain")
	other.Must("js", "localStorage.clear()")
	other.Must("goto", "about:blank")
	bt.Equal(t, stored(), nil)
}
