package web_test

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func TestACardShowsTheAgentItsLivePictureAndWhatItActsOn(t *testing.T) {
	h := hubtest.Start(t)
	site := bt.Serve(t, bt.Pages{"/": `<body style="background:#f00"><button
		style="position:fixed;left:100px;top:50px;width:200px;height:40px"
		onclick="document.body.style.background='#00f'">Paint</button>`})
	agent := h.PairRemote(wire.PairRequest{ClientID: "codex", Kind: "Codex", Domains: []string{"a.localhost"}})
	p := dashboard(t, h)
	p.sees(card("codex"), "Codex · remote · 24 h left", "read", "write", "a.localhost", "No tab open")

	agent.Must("goto", site.At("a.localhost"))
	p.until("driver.colour(%q) === 'f00'", card("codex"))
	eventually(t, func() string { // A mark does not stay for long.
		agent.Must("click", "text=Paint")
		box := eval[string](p, "['x', 'y', 'width', 'height'].map((a) => document.querySelector('rect')?.getAttribute(a)).join()")
		return unless(box == "95,45,210,50", "the mark is at %s", box)
	})
	p.until("driver.colour(%q) === '00f'", card("codex"))
	p.sees(card("codex")+" .doing", "Clicked the button Paint")

	waiting := inBackground(agent, "wait", "--text", "Never", "60000")
	p.sees(card("codex"), "Working", "Waiting for Never")
	p.press(card("codex"), "Pause")
	if err := <-waiting; !wire.HasCode(err, wire.CodePaused) {
		t.Errorf("the running command ended with %v", err)
	}
	p.sees(card("codex")+" .state", "Paused")
	p.press(card("codex"), "Resume")
	p.seesNo(".state.paused")
	agent.Must("url")
}

func TestAgentsKeepColoursOfTheirOwn(t *testing.T) {
	h := hubtest.Start(t)
	for name := range strings.FieldsSeq("a b c d e f g h") {
		h.Pair(wire.PairRequest{ClientID: name})
	}
	p := dashboard(t, h)
	const colours = "driver.visible('.card .avatar').map((a) => getComputedStyle(a).color)"
	before := eval[[]string](p, colours)
	if len(slices.Compact(slices.Sorted(slices.Values(before)))) != 8 {
		t.Errorf("eight agents have the colours %q", before)
	}
	_, err := h.Root.Revoke(t.Context(), "a")
	bt.OK(t, err)
	p.seesNo(card("a"))
	if after := eval[[]string](p, colours); !slices.Equal(after, before[1:]) {
		t.Errorf("the colours %q became %q", before[1:], after)
	}
}

func TestAllAgentsArePausedAndRevokedAtOnce(t *testing.T) {
	h := hubtest.Start(t)
	first, second := h.Pair(wire.PairRequest{ClientID: "first"}), h.Pair(wire.PairRequest{ClientID: "second"})
	p := dashboard(t, h)
	p.press("#wall", "Pause all")
	p.sees("#wall .heading", "Resume all")
	first.Fails(wire.CodePaused, "tabs")
	second.Fails(wire.CodePaused, "tabs")
	p.press("#wall", "Resume all")
	p.seesNo(".state.paused")

	p.press("#wall", "Revoke all")
	p.press("#confirm", "Cancel")
	first.Must("tabs")
	p.press(card("first"), "More")
	p.press(".stage", "Revoke")
	p.press("#confirm", "Revoke")
	p.sees("#rows", "You revoked first")
	first.Fails(wire.CodeUnauthorized, "tabs")
	second.Must("tabs")

	p.press("#wall", "Revoke all")
	p.press("#confirm", "Revoke all")
	p.sees("#wall", "Share a browser")
	second.Fails(wire.CodeUnauthorized, "tabs")
}

func TestANoteAndALoginReachTheAgentAndTypingSurvivesUpdates(t *testing.T) {
	h := hubtest.Start(t)
	shop := hubtest.NewShop(t).At("shop.localhost")
	agent := h.Pair(wire.PairRequest{ClientID: "codex"})
	p := dashboard(t, h)
	p.press(card("codex"), "More")
	p.fill(".stage [name=text]", "Use the ")
	agent.Must("goto", shop)
	agent.Must("newtab", shop+"/login")
	p.sees(".stage .tabs", "Welcome", "Your account")
	p.typeKeys("blue one")
	p.key("Enter", 13)
	p.sees("#toast", "codex gets your note")
	hubtest.Contains(t, agent.Must("url"), "Use the blue one")
	hubtest.Contains(t, agent.Must("inbox"), "Use the blue one")

	p.fill(".stage [name=sites]", "shop.localhost")
	p.press(".stage", "Lend")
	p.sees(".stage .problem", "You have no login for shop.localhost")
	h.Root.SignIn(shop, "owner")
	p.press(".stage", "Lend")
	p.sees("#toast", "codex now has your login")
	agent.Must("goto", shop)
	hubtest.Contains(t, agent.Must("text"), "Signed in as owner")
}

func TestNamesReasonsTitlesAndDialogsStayText(t *testing.T) {
	const markup = `<img src=x id="sneak">'&amp;$a@#[`
	h := hubtest.Start(t)
	site := bt.Serve(t, bt.Pages{"/": fmt.Sprintf(
		`<title>%[1]s</title><button onclick="confirm(this.textContent)">%[1]s</button>`, html.EscapeString(markup))})
	agent := h.Pair(wire.PairRequest{ClientID: markup, Kind: markup})
	p := dashboard(t, h)
	askToPair(t, h.URL, wire.ConnectRequest{Agent: "2" + markup, Reason: "why \x1b[31m\u202e" + markup})
	agent.Must("goto", site.URL)
	agent.Must("handoff", "help"+markup)
	agent.Must("click", "button")
	p.sees("#needs", "2"+markup+" asks to pair", "why \ufffd[31m\ufffd"+markup, "help"+markup)
	p.sees("#rows", markup+" clicked the button "+markup)
	p.press(card(markup), "More")
	for _, place := range []string{".names h3", ".names p", ".tabs", ".page-dialog"} {
		p.sees(".stage "+place, markup)
	}
	p.press(".stage", "Revoke")
	p.sees("#confirm", "Revoke "+markup+"?")
	p.press("#confirm", "Revoke")
	p.sees("#rows", "You revoked "+markup)

	p.press("#top", "Pair")
	p.fill("#pair [name=name]", markup)
	p.press("#pair", "Create")
	p.sees("#invitation-state", "Waiting for "+markup)
	if eval[bool](p, "document.querySelector('#sneak, [src=x]') !== null") {
		t.Error("the text became an element")
	}
}
