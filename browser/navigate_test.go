package browser_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

func TestGotoNamesTheAddressAfterRedirectsAndTheStatus(t *testing.T) {
	mux := bt.Pages{"/end": "<p>end", "/script": `<script>location.replace('/end')</script>`}.With("/start", redirectTo("/end"))
	mux.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	site, tab := bt.Serve(t, mux), bt.OpenTab(t)
	for _, step := range [][2]string{
		{"/start", "/end (200)"}, {"/missing", "/missing (404)"}, {"/script", "/end (200)"}, {"/end#part", "/end#part (200)"},
		{"/empty", "/empty (500)"}, {"/end?token=abc", "/end?token=[REDACTED] (200)"},
	} {
		bt.Equal(t, tab.Read("goto", site.URL+step[0]), "Navigated to "+site.URL+step[1])
	}
	bt.Equal(t, tab.Read("goto", "about:blank"), "Navigated to about:blank (unknown)")
}

func TestGotoWaitsForTheDocumentAndNotForWhatItLoads(t *testing.T) {
	mux := bt.Pages{
		"/": `<script src="/late.js"></script><img src="/never"><p>parsed<script>fetch('/never')</script>`,
	}.With("/never", never)
	mux.Handle("/late.js", slowly(bt.Pages{"/late.js": ""}))
	tab, _ := visit(t, mux)
	bt.Equal(t, tab.Read("js", "document.readyState + ' ' + document.body.innerText.trim()"), "interactive parsed")
	tab.Fails(wire.CodeTimeout, "wait", "--load", "100")
	tab.Fails(wire.CodeTimeout, "wait", "--networkidle", "700")
	bt.Equal(t, tab.Read("wait", "--domcontentloaded", "0"), "DOM content loaded")
}

func TestFailedLoadsAreFailures(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	untrusted := httptest.NewTLSServer(nil)
	defer untrusted.Close()
	tab, site := visit(t, bt.Pages{"/": `<a href="` + closed.URL + `">Go</a>`}.With("/nothing",
		func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))

	bt.Contains(t, tab.Fails(wire.CodeNavigation, "goto", site.URL+"/nothing").Message, "stays at "+site.URL, "204")
	bt.Contains(t, tab.Fails(wire.CodeNavigation, "click", "a").Message, "Clicked a. ", "refused")
	bt.Contains(t, tab.Fails(wire.CodeNavigation, "goto", untrusted.URL).Message, "ERR_CERT")
	bt.Contains(t, tab.Fails(wire.CodeNavigation, "goto", closed.URL).Message, "refused")
	tab.Fails(wire.CodeNavigation, "reload")
	navigations := tab.Notices(wire.TabNavigated)
	bt.Equal(t, navigations[len(navigations)-1].URL, closed.URL+"/")
	bt.Equal(t, tab.Read("goto", site.URL), "Navigated to "+site.URL+"/ (200)")
}

func TestActionsWaitForTheDocumentThatTheyLeadTo(t *testing.T) {
	mux := bt.Pages{"/": `<a href="/go">Link</a> <form action="/go" method=post><input><button>Send</button></form>
		<select onchange="location = '/go'"><option>a<option>b</select>`}.With("/go", redirectTo("/end"))
	mux.Handle("/end", slowly(bt.Pages{"/end": `<script src="/late.js"></script><p>end`}))
	mux.Handle("/late.js", slowly(bt.Pages{"/late.js": ""}))
	tab, site := visit(t, mux)
	for _, action := range [][]string{{"click", "a"}, {"click", "button"}, {"press", "Enter"}, {"select", "select", "b"}} {
		tab.Must("goto", site.URL)
		tab.Must("fill", "input", "x")
		text := tab.Read(action[0], action[1:]...)
		if action[0] == "click" {
			bt.Equal(t, text, "Clicked "+action[1]+" → now at "+site.URL+"/end")
		}
		bt.Equal(t, tab.Read("url"), site.URL+"/end")
		bt.Equal(t, tab.Read("text"), "end")
	}
}

func TestClickWaitsForAFrameThatItSendsElsewhere(t *testing.T) {
	tab, _ := visit(t, bt.Pages{"/": `<a href="/end" target=inner>Go</a><iframe name=inner></iframe>`}.
		With("/end", slowly(bt.Pages{"/end": "<p>end"})))
	tab.Must("click", "a")
	bt.Equal(t, tab.Read("js", "frames[0].document.body.innerText"), "end")
}

func TestClicksThatLeadNowhereSucceed(t *testing.T) {
	tab, site := visit(t, bt.Pages{"/": `<meta http-equiv=Content-Security-Policy content="form-action 'none'">
		<a id=script href="javascript:void 0">a</a> <a id=mail href="mailto:a@example.com">b</a> <a id=part href="#part">c</a>
		<form action=/x><button>d</button></form>`})
	for _, selector := range []string{"#script", "button"} {
		bt.Equal(t, tab.Read("click", selector), "Clicked "+selector+" → now at "+site.URL+"/")
	}
	bt.Equal(t, tab.Read("click", "#part"), "Clicked #part → now at "+site.URL+"/#part")
	bt.Equal(t, tab.Read("click", "#mail"), "Clicked #mail → now at "+site.URL+"/#part")
	bt.Equal(t, tab.Read("click", "#script"), "Clicked #script → now at "+site.URL+"/#part")
}

func TestSnapshotAfterAnActionFollowsItsFetches(t *testing.T) {
	mux := bt.Pages{
		"/": `<button id=save onclick="fetch('/api', {method: 'POST'}).then(r => r.text()).then(to => location = to)">Save</button>
			<button id=hang onclick="fetch('/never')">Hang</button>`,
		"/end": "<button>Done</button>",
	}.With("/api", slowly(bt.Pages{"/api": "/end"}))
	mux.HandleFunc("/never", never)
	tab, site := visit(t, mux)
	tab.Must("click", "#hang", "--snapshot")
	outcome := tab.Must("click", "#save", "--snapshot")
	bt.Equal(t, outcome.Text, "Clicked #save → now at "+site.URL+"/end")
	bt.Contains(t, outcome.Content, `[button] "Done"`)
}

func TestHistoryMovesAcrossAndWithinDocuments(t *testing.T) {
	tab, site := visit(t, bt.Pages{"/": "<p>one", "/two": "<p>two"})
	bt.Contains(t, tab.Fails(wire.CodeNavigation, "back").Message, "no page to go back to")
	two := site.At("other.localhost") + "/two"
	tab.Must("goto", two)
	tab.Must("js", "history.pushState(null, '', '/two?pushed'); document.title = 'Pushed'")
	bt.Equal(t, tab.Notices(wire.TabNavigated)[2].URL, two+"?pushed")
	bt.Equal(t, bt.Only(t, tab.Notices(wire.TabTitled)).Title, "Pushed")
	tab.Fails(wire.CodeNavigation, "forward")
	bt.Equal(t, tab.Read("back"), "Back → "+two)
	bt.Equal(t, tab.Read("back"), "Back → "+site.URL+"/")
	bt.Equal(t, tab.Read("text"), "one")
	bt.Equal(t, tab.Read("forward"), "Forward → "+two)
	tab.Must("js", "window.mark = 1")
	bt.Equal(t, tab.Read("reload"), "Reloaded "+two)
	bt.Equal(t, tab.Read("js", "'mark' in window"), "false")
}

func TestWaitFollowsTheAddressAndTheNetwork(t *testing.T) {
	tab, site := visit(t, bt.Pages{
		"/":           `<button onclick="fetch('/slow').then(() => location = '/done/7/end')">Go</button>`,
		"/done/7/end": `<script>fetch('/slow').then(r => r.text()).then(text => document.body.append(text))</script><body>`,
	}.With("/slow", slowly(bt.Pages{"/slow": "fetched"})))
	bt.Contains(t, tab.Fails(wire.CodeTimeout, "wait", "--url", "/done", "50").Message, site.URL)
	tab.Must("click", "button")
	bt.Equal(t, tab.Read("wait", "--url", "done/*/end"), "URL is "+site.URL+"/done/7/end")
	bt.Equal(t, tab.Read("wait", "--load", "--networkidle"), "Page loaded\nNetwork idle")
	bt.Equal(t, tab.Read("text"), "fetched")
}

func TestLoadedHTMLHasNoSitesLogins(t *testing.T) {
	site, tab := bt.SignInSite(t), bt.OpenTab(t)
	tab.Must("goto", site.URL+"/in?ann")
	tab.Files["a.html"] = utf16File(`<title>Mine</title><p>café <script>document.write(origin)</script>`)
	bt.Contains(t, tab.Read("load-html", "a.html", "--wait-until", "load"), "Loaded HTML: a.html (")
	bt.Equal(t, tab.Read("text"), "café null")
	bt.Equal(t, bt.Only(t, tab.Notices(wire.TabTitled)).Title, "Mine")

	tab.Files["a.json"] = []byte(`{"html": "<button>Go</button>", "waitUntil": "networkidle"}`)
	bt.Contains(t, tab.Read("load-html", "--from-file", "a.json", "--snapshot"), `[button] "Go"`)
	tab.Fails(wire.CodeUsage, "load-html", "--from-file", "a.html")
	tab.Fails(wire.CodeUsage, "load-html")
}

func TestDiffComparesTheTextOfTwoPages(t *testing.T) {
	tab, site := visit(t, bt.Pages{"/": "<p>same<p>old<p>end", "/new": "<p>same<p>new<p>end"})
	bt.Equal(t, tab.Must("diff", site.URL, site.URL+"/new").Content,
		"--- "+site.URL+"/\n+++ "+site.URL+"/new\n\n  same\n- old\n+ new\n  end")
}

func TestNavigationIsRefusedInsideAFrame(t *testing.T) {
	tab, site := visit(t, bt.Pages{"/": `<iframe srcdoc="<p>in"></iframe>`})
	tab.Must("frame", "iframe")
	tab.Fails(wire.CodeUsage, "goto", site.URL)
	tab.Must("frame", "main")
	tab.Must("reload")
}
