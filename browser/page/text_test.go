package page_test

import (
	"testing"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

func TestTextKeepsPreformattedTextExact(t *testing.T) {
	const code = "  if a {\n\n\tb()  \n  }"
	site, tab := bt.Serve(t, bt.Pages{
		"/code.txt": code + "\n",
		"/": "<p> One </p><pre hidden> no</pre><pre><code>" + code + "\n</code></pre><p><input> Two</p>" +
			`<div style="white-space: pre-wrap">` + code + "</div><textarea>" + code + "</textarea>",
		"/shadow": "<p>One</p><div><template shadowrootmode=open><pre>" + code + "<slot></slot></pre></template></div>",
	}), bt.OpenTab(t)
	tab.Must("goto", site.URL)
	bt.Equal(t, tab.Read("text"), "One\n"+code+"\nTwo\n"+code)
	bt.Equal(t, tab.Read("text", "code"), code)
	bt.Equal(t, tab.Read("text", "textarea"), code)
	tab.Must("goto", site.URL+"/code.txt")
	bt.Equal(t, tab.Read("text"), code)
	tab.Must("goto", site.URL+"/shadow")
	bt.Equal(t, tab.Read("text"), "One\n"+code)
}

func TestTextReadsEveryMatchOnce(t *testing.T) {
	tab := bt.Show(t, `<ul><li>One<ul><li>Inner</ul><li hidden>No<li>Two</ul><p>Other`)
	outcome := tab.Must("text", "li")
	bt.Equal(t, outcome.Content, "One\nInner\nTwo")
	bt.Equal(t, outcome.Footer, "(2 elements matched)")
}

func TestFillSaysThatItReadAnEditorBack(t *testing.T) {
	tab := bt.Show(t, `<div contenteditable>old</div><input>`)
	bt.Equal(t, tab.Read("fill", "div", "new"), "Filled div (read back from the editor: it matches)")
	bt.Equal(t, tab.Read("fill", "input", "new"), "Filled input")
}

func TestADropdownHasOneLineAndNoClassHint(t *testing.T) {
	tab := bt.Show(t, `<div style="cursor: pointer"><input role=combobox aria-label=Licence><div>Pick one</div></div>
		<input><div role=combobox tabindex=0 class="ui dropdown">Labels</div>`)
	page := tab.Read("snapshot", "-i")
	bt.Contains(t, page, `[combobox] "Licence": Pick one`, "[combobox]: Labels")
	bt.Lacks(t, page, "@c", "class=")
}

func TestASelectorThatMatchesOnlyInAFrameNamesTheRef(t *testing.T) {
	tab := bt.Show(t, `<iframe srcdoc="<button onclick='this.textContent = 7'>Pay</button>"></iframe>`)
	tab.Must("wait", "--load")
	failure := tab.Fails(wire.CodeNotFound, "click", "text=Pay", "--timeout", "0")
	bt.Contains(t, failure.Hint, "inside a frame")
	ref := refOnLine(t, failure.Quote, "Pay")
	tab.Must("click", ref)
	bt.Equal(t, tab.Read("text", ref), "7")
	bt.Lacks(t, tab.Fails(wire.CodeNotFound, "text", "#none").Hint, "frame")
}

func TestScrollTurnsTheWheelOverAPaneThatScrollsByScript(t *testing.T) {
	tab := bt.Show(t, `<div id=pane style="height: 200px; overflow: hidden"
		onwheel="event.preventDefault(); this.textContent = event.deltaY">0</div><p style="height: 5000px">Plain`)
	bt.Contains(t, tab.Read("scroll", "--selector", "#pane", "--direction", "down", "--amount", "120"), "Turned the wheel")
	bt.Equal(t, tab.Read("text", "#pane"), "120")
	bt.Equal(t, tab.Read("js", "scrollY"), "0")
	bt.Equal(t, tab.Read("scroll", "--selector", "p", "--direction", "down", "--amount", "120"), "Scrolled down 120px")
}

func TestTextGivesMonacosLinesInTheOrderInWhichTheyStand(t *testing.T) {
	tab := bt.Show(t, `<p>Above</p><div class=monaco-editor><div class=view-lines style="position: relative; height: 99px">
		<div style="position: absolute; top: 40px">&nbsp;&nbsp;two</div><div style="position: absolute; top: 0">one</div>
		<div style="position: absolute; top: 20px"></div></div></div>`)
	bt.Equal(t, tab.Read("text"), "Above\none\n\n  two")
	bt.Equal(t, tab.Read("text", ".view-lines"), "one\n\n  two")
}
