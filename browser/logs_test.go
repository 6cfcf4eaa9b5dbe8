package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

func TestConsoleHasPagesFramesAndWorkersAndIsBounded(t *testing.T) {
	frame := bt.Serve(t, bt.Pages{"/": `<script>console.log('from frame')</script>`})
	tab, _ := visit(t, bt.Pages{
		"/": `<iframe src="` + frame.At("b.localhost") + `"></iframe><script>new Worker('/w.js');
			console.log('plain', 1, {a: 2, password: 's3cret'}, [3], null); console.warn('see http://x.test/?token=s3cret');
			throw new Error('thrown')</script>`,
		"/w.js": `console.log('from worker')`,
	})
	for _, line := range []string{"[log] from frame", "[log] from worker"} {
		tab.Browser.Host.Await(t, func(n wire.Notice) bool { return n.TabID == tab.ID && n.Title == line })
	}
	all := tab.Must("console").Content
	bt.Contains(t, all, "Z] [log] plain 1 {a: 2, password: [REDACTED]} [3] null", "from frame", "from worker")
	bt.Lacks(t, all, "s3cret")
	problems := tab.Read("console", "--errors")
	bt.Contains(t, problems, "[warning] see", "[error] Uncaught Error: thrown")
	bt.Lacks(t, problems, "plain")
	bt.Equal(t, tab.Read("console", "--clear"), "Console buffer cleared.")
	bt.Equal(t, tab.Must("console").Text, "(no console messages)")

	tab.Must("js", "for (let i = 0; i < 1200; i++) console.log(i); console.log('x'.repeat(1e6))")
	lines := strings.Split(tab.Read("console"), "\n")
	bt.Equal(t, []any{len(lines), strings.HasSuffix(lines[0], "] 201"), len(lines[999]) < 2100}, []any{1000, true, true})
}

func TestNetworkListsAndCapturesWithoutSecrets(t *testing.T) {
	tab, site := visit(t, bt.Pages{"/": "", "/other": "x"}.With("/api", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Auth-Token", "s3cret")
		fmt.Fprint(w, `{"user": {"name": "Ada", "accessToken": "s3cret"}}`)
	}))
	tab.Fails(wire.CodeUsage, "network", "--capture", "--filter", "(")
	tab.Must("network", "--capture", "--filter", "/api")
	tab.Must("js", "for (const to of ['/api?api_key=s3cret', '/other']) await (await fetch(to)).text()")
	tab.Must("wait", "--networkidle")
	bt.Contains(t, tab.Read("network", "--capture", "stop"), "1 responses")
	list, bodies := tab.Read("network"), tab.Read("network", "--bodies")
	export := string(bt.Only(t, tab.Must("network", "--export", "n.jsonl").Files).Data)
	bt.Contains(t, list, "GET "+site.URL+"/ → 200 (", "/api?api_key=[REDACTED] → 200")
	bt.Contains(t, bodies, "/api")
	bt.Contains(t, export, "Ada")
	bt.Lacks(t, list+bodies+export+fmt.Sprint(tab.Notices(wire.NetworkLine)), "s3cret")
	tab.Must("network", "--clear")
	bt.Equal(t, tab.Read("network"), "(no network requests)")
}

func TestHeadersAndUserAgentHoldForAllOfAProfilesTabs(t *testing.T) {
	site := bt.Serve(t, bt.Pages{"/w.js": `fetch('/echo').then(r => r.text()).then(text => postMessage(text))`}.
		With("/echo", func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "[%s %t]", r.Header.Get("X-Team"), r.UserAgent() == "Bot/1.0")
		}))
	tab := bt.OpenTab(t)
	earlier := tab.OpenTab()
	bt.Equal(t, tab.Read("header", "X-Team:blue"), "Header set: X-Team: blue")
	bt.Equal(t, tab.Read("header", "Authorization: Bearer abc"), "Header set: Authorization: ****")
	bt.Equal(t, tab.Read("useragent", "Bot/1.0"), "User agent set: Bot/1.0")
	echo := func(tab *bt.Tab) string {
		tab.Must("goto", site.URL+"/echo")
		return tab.Read("text")
	}
	bt.Equal(t, []string{echo(tab), echo(earlier), echo(tab.OpenTab()), echo(bt.OpenTab(t))},
		[]string{"[blue true]", "[blue true]", "[blue true]", "[ false]"})
	bt.Equal(t, tab.Read("js", "new Promise(done => new Worker('/w.js').onmessage = e => done(e.data))"), "[blue true]")

	tab.Must("goto", bt.Serve(t, bt.Pages{"/": `<a href="` + site.URL + `/echo" target=_blank>Go</a>`}).URL)
	tab.Must("click", "a")
	bt.Equal(t, tab.Tab(tab.Await(wire.TabOpened).TabID).Read("text"), "[blue true]")

	tab.Must("header", "x-team:")
	bt.Equal(t, echo(earlier), "[ true]")
	for _, bad := range []string{"no colon", "a b:c", "a:b\r\nc: d", "Host:x"} {
		tab.Fails(wire.CodeUsage, "header", bad)
	}
}
