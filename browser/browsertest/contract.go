package browsertest

import (
	"bytes"
	"context"
	"fmt"
	"image/jpeg"
	"net/http"
	"strings"
	"testing"

	"pairhub/hub/wire"
)

// Contract tests what the hub relies on in any wire.Browser. It calls open once.
func Contract(t *testing.T, open func(t *testing.T, host wire.Host) wire.Browser) {
	b := &Browser{Host: &Host{}}
	b.Browser = open(t, b.Host)
	for _, clause := range []struct {
		name string
		test func(*testing.T, *Browser)
	}{
		{"profiles share nothing", profilesShareNothing},
		{"closing a profile destroys its tabs and logins", closingDestroys},
		{"rules hold, and can be replaced", rulesHold},
		{"a closed tab is gone", closedTabIsGone},
		{"logins outlast a profile's last tab", loginsOutlastTabs},
		{"notices come before Run returns", noticesComeFirst},
		{"refs go on from LastRef", refsGoOn},
		{"the end of a context ends a command", contextEndsCommand},
		{"files travel both ways", filesTravel},
		{"logins move to another profile", loginsMove},
		{"logins of one site hold nothing of others", loginsOfOneSite},
		{"viewers see a still page and then its changes", viewersSee},
		{"input reaches the page", inputArrives},
	} {
		t.Run(clause.name, func(t *testing.T) { clause.test(t, b) })
	}
}

// SignInSite signs in whoever opens /in?name, with cookies and localStorage, and
// shows at /who what it knows of its visitor.
func SignInSite(t testing.TB) *Site {
	mux := http.NewServeMux()
	mux.HandleFunc("/in", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: r.URL.RawQuery, HttpOnly: true})
		fmt.Fprint(w, `<!doctype html><script>localStorage.user = location.search.slice(1)</script>`)
	})
	mux.HandleFunc("/who", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!doctype html><p>[%s] <script>document.write(localStorage.user)</script>`, r.Header.Get("Cookie"))
	})
	return Serve(t, mux)
}

func (tab *Tab) textAt(address string) string {
	tab.t.Helper()
	tab.Must("goto", address)
	return tab.Read("text")
}

func profilesShareNothing(t *testing.T, b *Browser) {
	site := SignInSite(t)
	ann, bob := b.NewProfile(t, wire.Rules{}).OpenTab(), b.NewProfile(t, wire.Rules{}).OpenTab()
	ann.Must("goto", site.URL+"/in?ann")
	Equal(t, bob.textAt(site.URL+"/who"), "[] undefined")
	bob.Must("goto", site.URL+"/in?bob")
	Equal(t, ann.OpenTab().textAt(site.URL+"/who"), "[session=ann] ann")
	Equal(t, bob.textAt(site.URL+"/who"), "[session=bob] bob")
	Lacks(t, bob.Read("network"), "?ann")
}

func closingDestroys(t *testing.T, b *Browser) {
	site := SignInSite(t)
	tab := b.NewProfile(t, wire.Rules{}).OpenTab()
	tab.Must("goto", site.URL+"/in?ann")
	OK(t, b.CloseProfile(t.Context(), tab.Profile.ID))
	OK(t, b.CloseProfile(t.Context(), "never-opened"))
	tab.Fails(wire.CodeTabGone, "text")
	if _, err := b.Logins(t.Context(), tab.Profile.ID, nil); err == nil {
		t.Fatal("a closed profile gave logins")
	}
	tab.SetRules(wire.Rules{})
	Equal(t, tab.OpenTab().textAt(site.URL+"/who"), "[] undefined")
}

func rulesHold(t *testing.T, b *Browser) {
	site := Serve(t, Pages{"/": "<p>in"})
	tab := b.NewProfile(t, wire.Rules{Domains: wire.Domains{"a.localhost"}}).OpenTab()
	tab.Fails(wire.CodeDomainBlocked, "goto", site.At("b.localhost"))
	blocked := Only(t, tab.Notices(wire.HostBlocked))
	Equal(t, []any{blocked.Host, blocked.Allowable, site.Connections()}, []any{"b.localhost", true, 0})
	Equal(t, tab.textAt(site.At("a.localhost")), "in")

	tab.SetRules(wire.Rules{Domains: wire.Domains{"b.localhost"}})
	tab.Fails(wire.CodeDomainBlocked, "reload")
	Equal(t, tab.textAt(site.At("b.localhost")), "in")
}

func closedTabIsGone(t *testing.T, b *Browser) {
	tab := b.NewProfile(t, wire.Rules{}).OpenTab()
	other := tab.OpenTab()
	Equal(t, tab.Read("url"), "about:blank")
	Equal(t, tab.Read("closetab"), "Closed tab")
	Equal(t, Only(t, tab.Notices(wire.TabClosed)).TabID, tab.ID)
	tab.Fails(wire.CodeTabGone, "url")
	Equal(t, other.Read("url"), "about:blank")
	Equal(t, len(tab.Notices(wire.TabOpened)), 0)
}

func loginsOutlastTabs(t *testing.T, b *Browser) {
	site := SignInSite(t)
	for _, p := range []*Profile{b.NewProfile(t, wire.Rules{}), b.Operator(t)} {
		tab := p.OpenTab()
		tab.Must("goto", site.URL+"/in?ann")
		tab.Must("closetab")
		logins, err := b.Logins(t.Context(), p.ID, []string{"127.0.0.1"})
		OK(t, err)
		Equal(t, []string{Only(t, logins.Cookies).Value, logins.Storage[site.URL]["user"]}, []string{"ann", "ann"})
		tab = p.OpenTab()
		Equal(t, tab.textAt(site.URL+"/who"), "[session=ann] ann")
		tab.Must("closetab")
	}
}

func noticesComeFirst(t *testing.T, b *Browser) {
	site := Serve(t, Pages{
		"/":      `<title>Start</title><button onclick="alert('hi'); console.log('said'); window.open('/other')">Go</button>`,
		"/other": "<p>other",
	})
	tab := b.NewProfile(t, wire.Rules{}).OpenTab()
	tab.Must("goto", site.URL)
	Equal(t, Only(t, tab.Notices(wire.TabNavigated)).URL, site.URL+"/")
	Equal(t, Only(t, tab.Notices(wire.TabTitled)).Title, "Start")
	tab.Must("click", "button")
	Equal(t, *Only(t, tab.Notices(wire.DialogClosed)).Dialog,
		wire.Dialog{Kind: "alert", Message: "hi", Accepted: true, Automatic: true})
	Equal(t, Only(t, tab.Notices(wire.ConsoleLine)).Title, "[log] said")
	popup := Only(t, tab.Notices(wire.TabOpened))
	Equal(t, []any{popup.OpenerID, popup.URL}, []any{tab.ID, site.URL + "/other"})
	Equal(t, tab.Tab(popup.TabID).Read("text"), "other")
}

func refsGoOn(t *testing.T, b *Browser) {
	p := b.NewProfile(t, wire.Rules{})
	id, _ := b.Host.NextTabID()
	OK(t, b.OpenTab(t.Context(), wire.NewTab{ProfileID: p.ID, TabID: id, LastRef: 40}))
	tab := p.Tab(id)
	tab.Must("goto", Serve(t, Pages{"/": "<button>Go</button>"}).URL)
	Contains(t, tab.Read("snapshot", "-i"), `@e41 [button] "Go"`)
	outcome, err := tab.Run("click", "@e7")
	Equal(t, []any{wire.HasCode(err, wire.CodeStaleRef), outcome.LastRef}, []any{true, 41})
}

func contextEndsCommand(t *testing.T, b *Browser) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	site := Serve(t, Pages{"/": "<p>here"}.With("/never", func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	tab := b.NewProfile(t, wire.Rules{}).OpenTab()
	tab.Must("goto", site.URL)
	_, err := tab.RunContext(ctx, "goto", site.URL+"/never")
	Equal(t, wire.AsError(err).Code, wire.CodeCancelled)
	Equal(t, tab.Read("text"), "here")
}

func filesTravel(t *testing.T, b *Browser) {
	content := strings.Repeat("\x00\xff\r\n0123", 300_000)
	site := Serve(t, Pages{
		"/": `<a href="/data.bin" download>Get</a>
			<input type=file onchange="this.files[0].bytes().then(b => document.body.append('read ' + b.length))">`,
		"/data.bin": content,
	})
	tab := b.NewProfile(t, wire.Rules{}).OpenTab()
	tab.Must("goto", site.URL)
	tab.Must("click", "a")
	clicked := tab.Await(wire.DownloadFinished)
	Equal(t, []any{clicked.TabID, clicked.File.Name, string(clicked.File.Data) == content}, []any{tab.ID, "data.bin", true})
	fetched := Only(t, tab.Must("download", site.URL+"/data.bin", "mine.bin").Files)
	Equal(t, []any{fetched.Name, string(fetched.Data) == content}, []any{"mine.bin", true})

	tab.Files["up.bin"] = fetched.Data
	tab.Must("upload", "input", "up.bin")
	tab.Must("wait", "--text", fmt.Sprint("read ", len(content)))
}

func loginsMove(t *testing.T, b *Browser) {
	left, shown := SignInSite(t), SignInSite(t)
	tab := b.NewProfile(t, wire.Rules{}).OpenTab()
	tab.Must("goto", left.At("a.localhost")+"/in?ann")
	tab.Must("goto", shown.At("b.localhost")+"/in?bob")
	connections := left.Connections()
	logins, err := b.Logins(t.Context(), tab.Profile.ID, nil)
	OK(t, err)

	// Rules that allow neither site show that none is asked for anything.
	heir := b.NewProfile(t, wire.Rules{Domains: wire.Domains{"c.localhost"}})
	OK(t, b.AddLogins(t.Context(), heir.ID, logins))
	copied, err := b.Logins(t.Context(), heir.ID, nil)
	OK(t, err)
	Equal(t, copied, logins)
	Equal(t, []int{left.Connections(), len(heir.Notices(wire.HostBlocked))}, []int{connections, 0})
	Equal(t, len(heir.Notices(wire.TabOpened)), 0)

	heir.SetRules(wire.Rules{})
	heirs := heir.OpenTab()
	Equal(t, heirs.textAt(left.At("a.localhost")+"/who"), "[session=ann] ann")
	Equal(t, heirs.Read("js", "document.cookie.length"), "0")
	Equal(t, heirs.textAt(shown.At("b.localhost")+"/who"), "[session=bob] bob")
	Equal(t, heirs.textAt(left.At("below.a.localhost")+"/who"), "[] undefined")
}

func loginsOfOneSite(t *testing.T, b *Browser) {
	p := b.NewProfile(t, wire.Rules{})
	cookie := func(name, domain, partition string) wire.Cookie {
		return wire.Cookie{Name: name, Value: "1", Domain: domain, Path: "/", Expires: -1, Secure: true, Partition: partition}
	}
	wanted := []wire.Cookie{
		cookie("parent", ".corp.localhost", ""), cookie("own", "app.corp.localhost", ""),
		cookie("partitioned", "app.corp.localhost", "https://corp.localhost"), cookie("below", "x.app.corp.localhost", ""),
	}
	OK(t, b.AddLogins(t.Context(), p.ID, wire.Logins{
		Cookies: append(wanted, cookie("parents-own", "corp.localhost", ""), cookie("sibling", "mail.corp.localhost", ""),
			cookie("lookalike", "myapp.corp.localhost", ""), cookie("embedded", "app.corp.localhost", "https://other.localhost")),
		Storage: map[string]map[string]string{
			"https://app.corp.localhost": {"k": "own"}, "https://corp.localhost": {"k": "parent"},
		},
	}))
	logins, err := b.Logins(t.Context(), p.ID, []string{"app.corp.localhost"})
	OK(t, err)
	Equal(t, logins.Cookies, wanted)
	Equal(t, logins.Storage, map[string]map[string]string{"https://app.corp.localhost": {"k": "own"}})
}

// Viewer watches a tab until its test ends.
type Viewer struct {
	t      testing.TB
	frames chan wire.Frame
	// Ended gives what Watch returned.
	Ended chan error
}

// Watch starts a viewer.
func (tab *Tab) Watch() *Viewer {
	ctx, cancel := context.WithTimeout(tab.t.Context(), Patience)
	v := &Viewer{t: tab.t, frames: make(chan wire.Frame), Ended: make(chan error, 1)}
	go func() {
		defer cancel()
		v.Ended <- tab.Browser.Watch(ctx, tab.ID, func(frame wire.Frame) {
			select {
			case v.frames <- frame:
			case <-ctx.Done():
			}
		})
	}()
	return v
}

// Await returns the first frame whose middle is red, or else blue.
func (v *Viewer) Await(red bool) wire.Frame {
	v.t.Helper()
	for {
		select {
		case frame := <-v.frames:
			picture, err := jpeg.Decode(bytes.NewReader(frame.JPEG))
			OK(v.t, err)
			r, _, b, _ := picture.At(picture.Bounds().Dx()/2, picture.Bounds().Dy()/2).RGBA()
			if red && r > 4*b || !red && b > 4*r {
				Equal(v.t, picture.Bounds().Dx() > 100, true)
				return frame
			}
		case err := <-v.Ended:
			v.t.Fatalf("the watch ended: %v", err)
		}
	}
}

func viewersSee(t *testing.T, b *Browser) {
	site := Serve(t, Pages{"/red": `<body bgcolor=red>`, "/blue": `<body bgcolor=blue>`})
	tab := b.NewProfile(t, wire.Rules{}).OpenTab()
	tab.Must("viewport", "800x500")
	tab.Must("goto", site.URL+"/red")
	first := tab.Watch()
	frame := first.Await(true)
	Equal(t, []int{frame.Width, frame.Height}, []int{800, 500})
	second := tab.Watch()
	second.Await(true)

	// The first viewer takes no frames meanwhile.
	tab.Must("goto", site.At("other.localhost")+"/blue")
	second.Await(false)
	tab.Must("js", "document.body.bgColor = 'red'")
	second.Await(true)
	tab.Must("closetab")
	for {
		select {
		case <-second.frames:
		case err := <-second.Ended:
			OK(t, err)
			return
		}
	}
}

func inputArrives(t *testing.T, b *Browser) {
	tab := b.NewProfile(t, wire.Rules{}).OpenTab()
	tab.Must("goto", Serve(t, Pages{"/": `<body style="height:5000px"><script>onscroll = () => out.append('scrolled')</script>
		<form onsubmit="out.append('[' + field.value + '/' + prompt('Name?') + ']'); return false">
		<input id=field value=old style="position:fixed; left:50%; top:50%; width:20%; height:20%"></form><p id=out>`}).URL)
	send := func(inputs ...wire.Input) {
		for _, input := range inputs {
			OK(t, b.Input(t.Context(), tab.ID, input))
		}
	}
	press := func(key string, code, modifiers int) {
		send(wire.Input{Kind: wire.KeyDown, Key: key, KeyCode: code, Modifiers: modifiers})
		// The release may find the dialog that the press has opened.
		_ = b.Input(t.Context(), tab.ID, wire.Input{Kind: wire.KeyUp, Key: key, KeyCode: code, Modifiers: modifiers})
	}
	const meta = 4
	send(wire.Input{Kind: wire.MouseMove, X: .6, Y: .6}, wire.Input{Kind: wire.MouseDown, X: .6, Y: .6, Buttons: 1},
		wire.Input{Kind: wire.MouseUp, X: .6, Y: .6})
	press("a", 'A', meta)
	press("n", 'N', 0)
	press("x", 'X', 0)
	press("Backspace", 8, 0)
	send(wire.Input{Kind: wire.InsertText, Text: "ew 日本"})
	press("Enter", 13, 0)
	Equal(t, tab.Await(wire.DialogOpened).Dialog.Message, "Name?")
	send(wire.Input{Kind: wire.AnswerDialog, Accept: true, Text: "Ada"})
	tab.Must("wait", "--text", "[new 日本/Ada]")
	send(wire.Input{Kind: wire.MouseWheel, X: .1, Y: .1, DeltaY: 300})
	tab.Must("wait", "--text", "scrolled")
}
