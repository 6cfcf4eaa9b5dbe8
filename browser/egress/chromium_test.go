package egress

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

func TestChromiumSendsEveryKindOfConnectionThroughTheProxy(t *testing.T) {
	ctx := t.Context()
	denied, visits := serve(t, echo)
	report := make(chan string, 1)
	var page string
	site := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, page)
		case "/socket":
			if conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}); err == nil {
				_ = conn.CloseNow()
			}
		case "/redirect":
			http.Redirect(w, r, fmt.Sprintf("http://redirect.localhost:%d/", denied), http.StatusFound)
		case "/report":
			report <- r.URL.RawQuery
		}
	})
	plain, secure := httptest.NewUnstartedServer(site), httptest.NewTLSServer(site)
	port := func(s *httptest.Server) int { return s.Listener.Addr().(*net.TCPAddr).Port }
	page = fmt.Sprintf(`<!doctype html><script type=module>
		const get = url => fetch(url, {mode: "no-cors"}).then(() => 1, () => 0)
		const socket = url => new Promise(done =>
			Object.assign(new WebSocket(url), {onopen: () => done(1), onerror: () => done(0)}))
		const allowed = await Promise.all([get("/ok"), get("https://a.localhost:%[2]d/ok"),
			socket("ws://a.localhost:%[1]d/socket"), socket("wss://a.localhost:%[2]d/socket")])
		const refused = await Promise.all([get("/redirect"), get("http://http.localhost:%[3]d"),
			get("https://https.localhost:%[3]d"), socket("ws://ws.localhost:%[3]d"),
			get("http://0x7f.1:%[3]d"), get("http://[::ffff:127.0.0.1]:%[3]d")])
		get("/report?" + allowed.join("") + "-" + refused.join(""))
	</script>`, port(plain), port(secure), denied)
	plain.Start()
	defer plain.Close()
	defer secure.Close()

	var blocked sync.Map
	p := start(t, Options{
		Rules:     wire.Rules{Domains: wire.Domains{"a.localhost"}},
		OnBlocked: func(b Blocked) { blocked.Store(b.Host, true) },
	})
	browser := must(chromium.Start(ctx, chromium.Options{
		Path: must(chromium.Find()), ProfileDir: t.TempDir(), Flags: []string{"--ignore-certificate-errors"},
	}))
	defer browser.Stop()
	var private proto.TargetCreateBrowserContextResult
	must(0, browser.Browser.Do(ctx,
		proto.TargetCreateBrowserContext{ProxyServer: p.URL(), ProxyBypassList: "<-loopback>"}, &private))
	must(0, browser.Browser.Do(ctx, proto.TargetCreateTarget{
		URL: fmt.Sprintf("http://a.localhost:%d/", port(plain)), BrowserContextID: private.BrowserContextID,
	}, nil))

	if got := <-report; got != "1111-000000" || visits.Load() != 0 {
		t.Errorf("the page reports %s, and the denied server had %d visits", got, visits.Load())
	}
	for host := range strings.FieldsSeq("redirect.localhost http.localhost https.localhost ws.localhost " +
		"127.0.0.1 ::ffff:7f00:1") {
		if _, ok := blocked.Load(host); !ok {
			t.Errorf("%s was not reported", host)
		}
	}
}
