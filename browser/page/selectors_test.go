package page_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

const shelves = `<ul><li id=tea>Green  <b>tea</b> <button id=buyTea>Buy</button><li>Don't >> stop <button id=buyJam>Buy</button></ul>
	<h2 id=title>Shop</h2><input id=send type=submit value=Send><input id=on type=checkbox checked><input type=checkbox>
	<a id=shown href=#>Twin</a><a href=# hidden>Twin</a><i id="a:b" data-testid=odd title="x, >> y">i</i><x-card id=card></x-card>
	<script>card.attachShadow({mode: "open"}).innerHTML = "<p><button id=deep class=in>Deep</button>"</script>`

func TestSelectorsFindTheirElement(t *testing.T) {
	tab := browsertest.Show(t, shelves)
	for selector, id := range map[string]string{
		".in": "deep", "x-card button": "deep", "#card > p > button": "deep", "text=deep": "deep", "role=button[name=Deep]": "deep",
		"text=green tea": "tea", `text="Shop"`: "title", `"Shop"`: "title", "text=/^sh.p$/i": "title", "text=Send": "send",
		"text=Twin": "shown", "a:visible": "shown", `role=heading[level=2]`: "title", "role=checkbox[checked]": "on",
		`role=button[name="send"]`: "send", `role=button[name=/^Se/]`: "send", `li:has-text("TEA") button`: "buyTea",
		`li:has-text("Don't >>") >> role=button`: "buyJam", "text=Don't >> button": "buyJam", `li:not(:has-text("tea")) > button`: "buyJam",
		`li:has(b:text-is("tea"))`: "tea", "text=Buy >> nth=-1": "buyJam", "xpath=//h2": "title", "//li[1]/button": "buyTea",
		`#a\:b`: "a:b", `[title="x, >> y"]`: "a:b", "data-testid=odd": "a:b", " h2 , .none ": "title", "ul + h2": "title",
		"li:nth-child(2n + 1) button": "buyTea", "#tea >> xpath=//button": "buyTea",
	} {
		outcome, err := tab.Run("attrs", selector)
		if err != nil || !strings.Contains(outcome.Content, `"id": "`+id+`"`) {
			t.Errorf("%s: got %q, %v; want #%s", selector, outcome.Content, err, id)
		}
	}
}

func TestASelectorMustNameOneElement(t *testing.T) {
	tab := browsertest.Show(t, recordClicks+shelves)
	tab.Fails(wire.CodeNotFound, "click", "#none", "--timeout", "30")
	candidates := strings.Split(tab.Fails(wire.CodeAmbiguous, "click", "text=Buy", "--timeout", "300000").Quote, "\n")
	if len(candidates) != 2 {
		t.Fatalf("the candidates are %q", candidates)
	}
	tab.Must("click", strings.Fields(candidates[1])[0])
	wantJS(t, tab, "clicks.join()", "buyJam")
	for _, selector := range []string{"a[", "a >", "a,", ":nope", "text=", "role=", "role=a[b]", "xpath=//[", "text=/(/", "foo=bar", "@e", "a >> "} {
		tab.Fails(wire.CodeUsage, "click", selector, "--timeout", "300000")
	}
}

func TestAnySelectorGetsAnAnswerOrAUsageError(t *testing.T) {
	tab := browsertest.Show(t, shelves)
	pieces := strings.Split(`li|button| |>|>>|+|~|,|"|'|(|)|[|]|\|/|=|*|.|#|:|:has-text(|:has(|:not(|:visible|text=|role=|xpath=|nth=|name|@e|1|é`, "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		selector := "a"[:random.IntN(2)]
		for range 1 + random.IntN(6) {
			selector += pieces[random.IntN(len(pieces))]
		}
		if _, err := tab.Run("is", "visible", selector); err != nil && !wire.HasCode(err, wire.CodeUsage) && !wire.HasCode(err, wire.CodeStaleRef) {
			t.Errorf("%q: %#v", selector, err)
		}
	}
}

func TestSelectorsFinishOnAHugePage(t *testing.T) {
	tab := browsertest.Show(t, "<div>"+strings.Repeat("<a href=#>some words</a> ", 30_000)+"<b>Needle</b></div>")
	for _, selector := range []string{"div:has-text(needle) a", "div:has(:text(needle)) a", "text=needle"} {
		wantParts(t, tab.Read("is", "visible", selector), "true")
	}
}

func TestWaitSeesThingsComeAndGo(t *testing.T) {
	tab := browsertest.Show(t, shelves+`<p hidden>Saved</p>`)
	tab.Must("wait", "button")
	tab.Fails(wire.CodeNotFound, "wait", "--text", "Saved", "30")
	tab.Fails(wire.CodeNotFound, "wait", "#none", "30")
	tab.Fails(wire.CodeTimeout, "wait", "h2", "--gone", "30")
	title := refNamed(t, tab, "Shop")
	tab.Must("js", `setTimeout(() => { document.querySelector("p").hidden = false; title.remove() }, 50)`)
	tab.Must("wait", "--text", "saved")
	tab.Must("wait", title, "--gone")
	tab.Must("wait", "--text", "Shop", "--gone")
	tab.Must("js", `setTimeout(() => location.reload(), 50)`)
	tab.Must("wait", "h2")
}

func TestIsTellsAnElementsState(t *testing.T) {
	tab := browsertest.Show(t, `<input id=a><input id=b readonly><input id=c type=checkbox disabled><p hidden>`)
	tab.Must("click", "#a")
	for question, want := range map[string]string{
		"visible #a": "true", "visible p": "false", "hidden #none": "true", "enabled #a": "true", "disabled #c": "true",
		"checked #c": "false", "editable #a": "true", "editable #b": "false", "focused #a": "true", "focused #b": "false",
	} {
		if got := tab.Read("is", strings.Fields(question)...); got != want {
			t.Errorf("is %s: got %s", question, got)
		}
	}
}

func TestScriptsRunInThePagesWorld(t *testing.T) {
	tab := browsertest.Show(t, `<meta http-equiv=Content-Security-Policy content="script-src 'unsafe-inline'"><script>const own = 1</script>`)
	for source, want := range map[string]string{
		"own + 1": "2", "const own = 5; own * 2": "10", "await Promise.resolve('a')": "a", "Promise.resolve(null)": "null",
		"const x = await 3;\nreturn x // done": "3", "undefined": "", "null": "null", "0 / 0": "NaN", "1 > 2": "false", "''": "",
		"{a: [1]}": "{\n  \"a\": [\n    1\n  ]\n}", "const o = {}; o.o = o; o": "{\n  \"o\": \"[Circular]\"\n}",
		"Object.getOwnPropertySymbols(window).length + typeof api": "0undefined",
	} {
		wantJS(t, tab, source, want)
	}
	if words, number := tab.Must("js", "'words'"), tab.Must("js", "7"); words.Content != "words" || number.Text != "7" {
		t.Errorf("got %+v and %+v", words, number)
	}
	for _, source := range []string{"throw new Error('oops')", "await Promise.reject('oops')", "Promise.reject(Error('oops'))", "oops"} {
		wantParts(t, tab.Fails(wire.CodeScript, "js", source).Quote, "oops")
	}
	tab.Fails(wire.CodeScript, "js", "1 +")
	const picture = "data:text/plain;base64,aGk="
	for want, flags := range map[string][]string{"hi": {"--out", "f"}, picture: {"--out", "f", "--raw"}} {
		if files := tab.Must("js", append(flags, "'"+picture+"'")...).Files; len(files) != 1 || string(files[0].Data) != want {
			t.Errorf("%v wrote %q", flags, files)
		}
	}
}
