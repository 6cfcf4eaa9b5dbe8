package page_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

// sameJSON compares two documents, whatever their spacing and order of keys.
func sameJSON(t *testing.T, got, want string) {
	t.Helper()
	canonical := func(text string) string {
		var value any
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatalf("%v: %s", err, text)
		}
		again, _ := json.Marshal(value)
		return string(again)
	}
	if canonical(got) != canonical(want) {
		t.Errorf("got:\n%s\nwant:\n%s", canonical(got), canonical(want))
	}
}

func TestTextIsTheVisibleLinesWithThoseInShadowRoots(t *testing.T) {
	tab := browsertest.Show(t, `<h1>  Title </h1><p id="gone" hidden>Hidden</p><p>One<br>Two</p>
		<div id="host"><template shadowrootmode="open"><style>b {}</style>
		<p>Dear <slot></slot>, hello</p><i hidden>No</i></template>
		<b>Ada</b><b slot="nowhere">No</b></div><textarea>Draft</textarea>
		<div style="height:9000px"></div><div style="content-visibility:auto"><p>Far below</p></div>`)
	tab.Must("screenshot", "--viewport") // The browser decides what to skip when it draws.
	sameLines(t, tab.Read("text"), "Title\nOne\nTwo\nDear Ada, hello\nFar below")
	sameLines(t, tab.Read("text", "#host"), "Dear Ada, hello")
	sameLines(t, tab.Read("text", "textarea"), "Draft")
	if out := tab.Must("text", "#gone"); out.Text != "(no visible text)" || out.Content != "" {
		t.Errorf("got %+v", out)
	}
	tab.Fails(wire.CodeNotFound, "text", "#none")
}

func TestHTMLAttrsAndCSSReadAnElement(t *testing.T) {
	tab := browsertest.Show(t, `<!doctype html><p id="a" data-n="1 < 2" style="font-size:20px;--Tone:warm">Hi <b>you</b></p>`)
	sameLines(t, tab.Read("html", "#a"), "Hi <b>you</b>")
	holdsAll(t, tab.Read("html"), "<!DOCTYPE html>\n<html><head></head><body><p id=\"a\"")
	sameJSON(t, tab.Read("attrs", "#a"), `{"id":"a","data-n":"1 < 2","style":"font-size:20px;--Tone:warm"}`)
	values := map[string]string{"font-size": "20px", "fontSize": "20px", "FONT-SIZE": "20px", "--Tone": "warm"}
	for property, want := range values {
		sameLines(t, tab.Read("css", "#a", "--", property), want)
	}
	tab.Fails(wire.CodeUsage, "css", "#a", "colour")
	tab.Fails(wire.CodeNotFound, "attrs", "#none")
}

func TestLinksListsTextAndFullAddress(t *testing.T) {
	tab := browsertest.Show(t, `<base href="https://a.test/"><a href="d">The
		docs</a><a href="/i"><img alt="Logo"></a><a>None</a><div hidden><a href="/m">Menu</a></div>
		<p><template shadowrootmode="open"><a href="/s"></a></template></p>`)
	sameLines(t, tab.Read("links"), `
The docs → https://a.test/d
Logo → https://a.test/i
Menu → https://a.test/m
(no text) → https://a.test/s`)
	sameLines(t, browsertest.OpenTab(t).Read("links"), "(no links)")
}

func TestFormsListsFieldsAndOmitsEmptyKeys(t *testing.T) {
	sameJSON(t, browsertest.Show(t, `<form id="f" method="post" action="https://a.test/in">
		<input name="user" placeholder="You" required value="ada"><input type="password" name="pw" value="x">
		<select name="size"><option value="s">Small</select><button>Go</button></form>
		<input type="checkbox" form="f" checked>`).Read("forms"),
		`[{"index":0,"action":"https://a.test/in","method":"post","id":"f","fields":[
			{"tag":"input","type":"text","name":"user","placeholder":"You","required":true,"value":"ada"},
			{"tag":"input","type":"password","name":"pw","value":"[redacted]"},
			{"tag":"select","type":"select-one","name":"size","value":"s","options":[{"value":"s","text":"Small"}]},
			{"tag":"input","type":"checkbox","checked":true,"value":"on"}]}]`)
	sameJSON(t, browsertest.OpenTab(t).Read("forms"), `[]`)
}

func TestMediaListsEachKind(t *testing.T) {
	site := browsertest.Serve(t, browsertest.Pages{
		"/a.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="3" height="2"/>`,
		"/": `<img src="a.svg" alt="A"><div style="background:url(b.png)"><video preload="none" src="v.mp4"></video></div>
			<audio preload="none"><source src="s.ogg"></audio>`,
	})
	tab := browsertest.OpenTab(t)
	tab.Must("goto", site.URL)
	tab.Must("wait", "--load")
	sameJSON(t, tab.Read("media", "--images"), `{"videos":[],"audio":[],"backgroundImages":[],"total":1,
		"images":[{"src":"`+site.URL+`/a.svg","alt":"A","width":3,"height":2,"visible":true}]}`)
	holdsAll(t, tab.Read("media"), site.URL+"/v.mp4", site.URL+"/s.ogg", `"url": "`+site.URL+"/b.png", `"total": 4`)
	holdsAll(t, tab.Read("media", "div"), `"total": 2`)
	holdsAll(t, tab.Read("download", refOnLine(t, tab.Read("snapshot"), "[img]"), "--base64"), "data:image/svg+xml")
}

func TestDataReadsStructuredMetadata(t *testing.T) {
	tab := browsertest.Show(t, `<title>Tea</title><meta property="og:title" content="Green">
		<meta name="twitter:card" content="summary"><meta name="author" content="Ada">
		<script type="application/ld+json">{"@type":"Product"}</script><script type="application/ld+json">{oops</script>`)
	sameJSON(t, tab.Read("data"), `{"jsonLd":[{"@type":"Product"},{"error":"not valid JSON","text":"{oops"}],
		"openGraph":{"title":"Green"},"twitterCards":{"card":"summary"},"meta":{"title":"Tea","author":"Ada"}}`)
	sameJSON(t, tab.Read("data", "--og"), `{"openGraph":{"title":"Green"}}`)
}

func TestPerfReportsEachTiming(t *testing.T) {
	tab := browsertest.Show(t, `<p>Hi`)
	tab.Must("wait", "--load")
	got := regexp.MustCompile(`\d+ms`).ReplaceAllString(tab.Must("perf").Text, "ms")
	sameLines(t, strings.Join(strings.Fields(got), " "),
		"dns ms tcp ms ssl ms ttfb ms download ms domParse ms domReady ms load ms total ms")
	holdsAll(t, got, "\ntcp          ms\n")
}

func TestInspectReportsTheBoxAndTheRulesOfAnyOrigin(t *testing.T) {
	sheets := browsertest.Serve(t, browsertest.Pages{"/s.css": `p { margin: 4px } @media screen { #a { color: red } }`})
	tab := browsertest.Show(t, `<link rel="stylesheet" href="`+sheets.At("cdn.localhost")+`/s.css">
		<p id="a" style="width:50px;height:20px">Hi</p>`)
	tab.Must("wait", "--load")
	report := tab.Read("inspect", "#a")
	holdsAll(t, report, `Element: <p id="a">`, "Dimensions: 50 x 20", "margin: 4px", "Inline styles: width: 50px",
		"  @media screen #a { color: red }\n  p { margin: 4px }\n", "color: rgb(255, 0, 0)")
	holdsNone(t, report, "(browser)")
	holdsAll(t, tab.Read("inspect", "#a", "--all"), "(browser)")
	holdsAll(t, tab.Read("inspect"), "Element: <body>")
}

func TestStyleChangesAnElementAndUndoesIt(t *testing.T) {
	tab := browsertest.Show(t, `<style>p { color: blue !important }</style><p style="width:9px">Hi</p>`)
	sameLines(t, tab.Read("style", "p", "color", "red"), "Style modified: p { color: red }")
	tab.Must("style", "p", "width", "20px")
	sameLines(t, tab.Read("css", "p", "color"), "rgb(255, 0, 0)")
	sameLines(t, tab.Read("inspect", "--history"), "[0] p { color: red } (was rgb(0, 0, 255))\n[1] p { width: 20px } (was 9px)")
	tab.Fails(wire.CodeUsage, "style", "p", "width", "wide")
	tab.Fails(wire.CodeUsage, "style", "p", "width")

	sameLines(t, tab.Read("style", "--undo", "0"), "Reverted color on p")
	sameLines(t, tab.Read("style", "--undo"), "Reverted width on p")
	sameJSON(t, tab.Read("attrs", "p"), `{"style":"width: 9px;"}`)
	tab.Fails(wire.CodeNotFound, "style", "--undo")
}

func TestCleanupHidesClutterAndKeepsTheContent(t *testing.T) {
	tab := browsertest.Show(t, `<body class="has-ads"><main><p class="loaded read">The article, at some length</p>
		<div class="ad-slot"><p class="ad">Buy</p></div><div id="shareButtons">Share</div><p class="newsletter">Join</p></main>
		<div style="position:fixed;bottom:0">We use cookies</div><nav style="position:sticky;top:0">Bar</nav>
		<div style="position:fixed;inset:0">Wait</div>`)
	sameLines(t, tab.Read("cleanup", "--ads"), "Cleaned up: ads (1)")
	holdsAll(t, tab.Read("text"), "Share", "cookies")
	sameLines(t, tab.Read("cleanup"), "Cleaned up: cookies (1), social (1), overlays (1), clutter (1), sticky (1)")
	sameLines(t, tab.Read("text"), "The article, at some length")
	holdsAll(t, tab.Read("cleanup", "--all"), "nothing")
}

func TestStorageShowsPlainValuesAndHidesCredentials(t *testing.T) {
	tab := browsertest.Show(t, `<script>
		localStorage.authToken = "abc";
		localStorage.state = JSON.stringify({ user: { refresh_token: "def" } });
		sessionStorage.x = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.sig";
		sessionStorage.step = "2";
	</script>`)
	sameLines(t, tab.Read("storage", "set", "theme", "very", "dark"), `Set localStorage["theme"]`)
	sameJSON(t, tab.Read("storage"), `{
		"localStorage":{"theme":"very dark","authToken":"[REDACTED — 3 chars]","state":"[REDACTED — 32 chars]"},
		"sessionStorage":{"step":"2","x":"[REDACTED — 40 chars]"}}`)
	tab.Fails(wire.CodeUsage, "storage", "set")
	browsertest.OpenTab(t).Fails(wire.CodePageRefused, "storage")
}

func TestNoReadShowsASecret(t *testing.T) {
	const mirrored = `oninput="this.setAttribute('value', this.dataset.model = this.value)"`
	tab := browsertest.Show(t, `<meta name="csrf-token" content="MetaSecret0123456789">
		<form action="/in?token=UrlSecret&page=2"><input type="hidden" name="_csrf" id="csrf" value="HiddenSecret">
		<input type="hidden" name="next" value="/home"><input name="passenger" value="Ada">
		<label>Word <input id="word" type="password" `+mirrored+` onchange="localStorage.last = this.value"></label>
		<label><input type="checkbox"> Digits <input id="digits" autocomplete="one-time-code" `+mirrored+`></label>
		<input id="plastic" aria-label="Card number" value="4111 1111"><input id="blank" type="password" aria-label="Blank">
		<textarea id="pem" name="private_key">Pem&lt;</textarea></form>
		<button onclick="word.type = 'text'" data-api-token="DataSecret0123456789">Show</button>
		<script>const config = { csrf: 'HiddenSecret', accessToken: "ScriptSecret0123456789" };code=1</script>`)
	tab.Must("fill", "#word", `Typed"&Secret`)
	tab.Must("fill", "#digits", "90210")
	tab.Must("click", "button")

	var all strings.Builder
	for _, command := range [][]string{
		{"snapshot"}, {"accessibility"}, {"html"}, {"html", "form"}, {"html", "#pem"}, {"forms"}, {"storage"}, {"data"},
		{"text"}, {"text", "#word"}, {"attrs", "#word"}, {"attrs", "#digits"}, {"attrs", "#csrf"}, {"attrs", "form"},
		{"attrs", "button"}, {"attrs", "meta"}, {"inspect", "#word"},
	} {
		all.WriteString(tab.Read(command[0], command[1:]...) + "\n")
	}
	holdsNone(t, all.String(), "Secret", "90210", "4111 1111", "Pem")
	holdsAll(t, all.String(), `[textbox] "Word" [filled]`, `[textbox] "Blank" [empty]`, `value="Ada"`, `value="/home"`,
		`action="/in?token=[REDACTED]&amp;page=2">`, `id="csrf" value="[REDACTED]">`, ";code=1</script>")
}
