package browser_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

const sendScript = `<script>const send = (to = '/api') =>
	fetch(to, {method: 'POST'}).then(r => r.text()).then(to => { if (to) location = to })</script>`

func TestActionsWaitForWhatTheySendAndWhereItLeads(t *testing.T) {
	mux := bt.Pages{"/end": "<p>end", "/": sendScript + `
		<form onsubmit="event.preventDefault(); send()"><input id=word><button>Send</button></form>
		<a href=# id=later onclick="Promise.resolve().then(() => send()); return false">a</a>
		<a href=# id=twice onclick="fetch('/api', {method: 'PUT'}).then(() => send('/moved')); return false">b</a>
		<select onchange="send()"><option>a<option>b</select> <input type=checkbox onchange="send()">
		<input type=file onchange="setTimeout(send)">`}.With("/api", slowly(bt.Pages{"/api": "/end"}))
	mux.Handle("/moved", redirectTo("/api"))
	tab, site := visit(t, mux)
	tab.Files["a.txt"] = []byte("a")
	for _, action := range [][]string{
		{"click", "button"}, {"click", "#later"}, {"click", "#twice"}, {"press", "Enter"}, {"select", "select", "b"},
		{"check", "[type=checkbox]"}, {"upload", "[type=file]", "a.txt"},
	} {
		tab.Must("goto", site.URL)
		tab.Must("fill", "#word", "x")
		if text := tab.Read(action[0], action[1:]...); action[0] == "click" {
			bt.Equal(t, text, "Clicked "+action[1]+" → now at "+site.URL+"/end")
		}
		bt.Equal(t, action[0]+" "+tab.Read("url"), action[0]+" "+site.URL+"/end")
	}
}

func TestARequestThatHangsOrIsRefusedIsNamedInTheReply(t *testing.T) {
	mux := bt.Pages{"/": `<button id=hang onclick="fetch('/never', {method: 'POST'})">a</button>
		<button id=bad onclick="fetch('/missing?code=1', {method: 'DELETE'})">b</button>`}.With("/never", never)
	tab, site := visit(t, mux)
	bt.Contains(t, tab.Must("click", "#hang").Footer, "POST to "+site.URL+"/never is still running")
	bt.Equal(t, tab.Must("click", "#bad").Footer, "The page's DELETE to "+site.URL+"/missing was answered with status 404.")
}

// Had one of these been waited for, the reply would say that it is still running.
func TestPollsBeaconsAndOtherSitesAreNotWaitedFor(t *testing.T) {
	other := bt.Serve(t, http.HandlerFunc(never))
	tab, _ := visit(t, bt.Pages{"/": `<script>const poll = () => fetch('/never', {method: 'POST', body: 'news?'}); poll(); poll()</script>
		<button onclick="poll(); navigator.sendBeacon('/never', 'x');
			fetch('` + other.At("other.localhost") + `', {method: 'POST', mode: 'no-cors'})">a</button>`}.With("/never", never))
	bt.Equal(t, tab.Must("click", "button").Footer, "")
}

// overtaking is a site whose page /old runs a script as soon as the browser asks for a page that is armed.
func overtaking(t *testing.T, script string) (site *bt.Site, arm func(path string)) {
	var armed atomic.Value
	asked := make(chan struct{})
	release := sync.OnceFunc(func() { close(asked) })
	pages := bt.Pages{
		"/new": "<p>new", "/else": "<p>else",
		"/old": `<button onclick="fetch('/signal').then(() => { ` + script + ` })">old</button>`,
	}
	site = bt.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case r.URL.Path == "/signal":
			select {
			case <-asked:
			case <-r.Context().Done():
			}
		case armed.CompareAndSwap(r.URL.Path, ""):
			release()
			never(w, r)
		default:
			pages.ServeHTTP(w, r)
		}
	}))
	return site, func(path string) { armed.Store(path) }
}

func TestANavigationThatThePageCancelsIsRepeatedOrFails(t *testing.T) {
	t.Run("goto", func(t *testing.T) {
		site, arm := overtaking(t, "location.reload()")
		tab := bt.OpenTab(t)
		tab.Must("goto", site.URL+"/old")
		tab.Must("click", "button")
		arm("/new")
		bt.Equal(t, tab.Read("goto", site.URL+"/new"), "Navigated to "+site.URL+"/new (200)")
	})
	t.Run("back", func(t *testing.T) {
		site, arm := overtaking(t, "location.reload()")
		tab := bt.OpenTab(t)
		tab.Must("goto", site.URL+"/new")
		tab.Must("cookie", "changed=1") // A page that may not be stored leaves the back-forward cache with that.
		tab.Must("goto", site.URL+"/old")
		tab.Must("click", "button")
		arm("/new")
		bt.Equal(t, tab.Read("back"), "Back → "+site.URL+"/new")
	})
	t.Run("reload", func(t *testing.T) {
		site, arm := overtaking(t, "location = '/else'")
		tab := bt.OpenTab(t)
		tab.Must("goto", site.URL+"/old")
		tab.Must("click", "button")
		arm("/old")
		bt.Contains(t, tab.Fails(wire.CodeNavigation, "reload").Message, "cancelled")
	})
}

func TestAnActionIsWaitedForOnARouteThatThePageAlsoPolls(t *testing.T) {
	tab, site := visit(t, bt.Pages{"/end": "<p>end", "/": `<script>
		const ask = body => fetch('/api', {method: 'POST', body}).then(r => r.text())
		Promise.all([ask('news'), ask('news')]).then(() => setTimeout(() => document.body.append('polled'), 50))</script>
		<button onclick="ask('save').then(to => location = to)">Save</button>`}.With("/api", slowly(bt.Pages{"/api": "/end"})))
	tab.Must("wait", "--text", "polled")
	bt.Equal(t, tab.Read("click", "button"), "Clicked button → now at "+site.URL+"/end")
}

func TestAcceptingADialogWaitsForWhatThePageThenSends(t *testing.T) {
	tab, site := visit(t, bt.Pages{"/end": "<p>end", "/": sendScript + `<button onclick="if (confirm('Sure?')) send()">a</button>`}.
		With("/api", slowly(bt.Pages{"/api": "/end"})))
	tab.Must("click", "button")
	bt.Equal(t, tab.Read("dialog-accept"), "Dialog accepted → now at "+site.URL+"/end")
}

func TestMovesAwayFromAPageThatKeepsReloadingNeverNameTheWrongPage(t *testing.T) {
	site := bt.Serve(t, bt.Pages{
		"/new":  "<p>new",
		"/loop": `<script>sessionStorage.n = (+sessionStorage.n || 0) + 7; setTimeout(() => location.reload(), sessionStorage.n % 60)</script>`,
	})
	tab := bt.OpenTab(t)
	for range 10 {
		for _, step := range [][]string{{"/loop", "goto", site.URL + "/loop"}, {"/new", "goto", site.URL + "/new"}, {"/loop", "back"}} {
			outcome, err := tab.Run(step[1], step[2:]...)
			if wire.HasCode(err, wire.CodeNavigation) {
				break
			}
			bt.OK(t, err)
			bt.Contains(t, outcome.Text, site.URL+step[0])
		}
	}
}
