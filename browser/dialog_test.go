package browser_test

import (
	"fmt"
	"strings"
	"testing"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

func TestADialogStaysOpenUntilItIsAnswered(t *testing.T) {
	tab, site := visit(t, bt.Pages{
		"/":     `<button onclick="if (confirm('Sure?')) location = '/done?' + prompt('Name?', 'Ada')">Go</button>`,
		"/done": "<p>done",
	})
	bt.Contains(t, tab.Read("click", "button", "--snapshot"), "Clicked button")
	bt.Equal(t, *bt.Only(t, tab.Notices(wire.DialogOpened)).Dialog, wire.Dialog{Kind: "confirm", Message: "Sure?"})
	bt.Equal(t, tab.Fails(wire.CodeDialogOpen, "text").Quote, `[confirm] "Sure?"`)
	tab.Fails(wire.CodeDialogOpen, "goto", site.URL)
	bt.Equal(t, tab.Read("dialog"), `[confirm] "Sure?" → open`)
	bt.Equal(t, tab.Read("dialog-dismiss"), "Dialog dismissed")
	bt.Equal(t, tab.Read("text"), "Go")

	tab.Must("click", "button")
	tab.Must("dialog-accept")
	bt.Equal(t, tab.Notices(wire.DialogOpened)[2].Dialog.Kind, "prompt")
	bt.Equal(t, tab.Read("dialog-accept"), "Dialog accepted → now at "+site.URL+"/done?Ada")
	bt.Contains(t, tab.Read("dialog"), `Z] [confirm] "Sure?" → dismissed`, `[prompt] "Name?" → accepted`)
	tab.Must("dialog", "--clear")
	bt.Equal(t, tab.Read("dialog"), "(no dialogs captured)")
}

func TestAStandingAnswerHoldsForItsProfileAlone(t *testing.T) {
	tab, other := bt.OpenTab(t), bt.OpenTab(t)
	bt.Equal(t, tab.Read("dialog-accept", "Bob"), `Dialogs will be accepted with text: "Bob"`)
	bt.Equal(t, tab.OpenTab().Read("js", "alert(1), confirm('a') + prompt('b')"), "trueBob")
	bt.Equal(t, tab.Read("dialog-dismiss"), "Dialogs will be dismissed")
	bt.Equal(t, tab.Read("js", "confirm('a')"), "false")
	bt.Equal(t, []int{len(tab.Notices(wire.DialogOpened)), len(tab.Notices(wire.DialogClosed))}, []int{0, 4})

	bt.Contains(t, other.Read("js", "confirm('a')"), "opened a dialog")
	bt.Equal(t, other.Read("closetab"), "Closed tab")
}

func TestDialogsOfALoadingPageOrAFrameAreReported(t *testing.T) {
	site := bt.Serve(t, bt.Pages{
		"/":      `<script>document.write(confirm('Early?'))</script>`,
		"/frame": `<button onclick="this.textContent = confirm('Inner?')">Ask</button>`,
	})
	tab := bt.OpenTab(t)
	bt.Contains(t, tab.Read("goto", site.URL), "Navigated to "+site.URL)
	tab.Must("dialog-accept")
	bt.Equal(t, tab.Read("text"), "true")

	tab.Must("goto", bt.Serve(t, bt.Pages{"/": `<iframe src="` + site.At("b.localhost") + `/frame"></iframe>`}).URL)
	tab.Must("wait", "--load")
	tab.Must("frame", "iframe")
	tab.Must("click", "button")
	tab.Must("dialog-dismiss")
	bt.Equal(t, tab.Read("text"), "false")
}

func TestAPageThatAsksBeforeItIsLeft(t *testing.T) {
	tab, site := visit(t, bt.Pages{
		"/":     `<script>onbeforeunload = event => event.preventDefault()</script><input> <a href="/next">Next</a>`,
		"/next": "<p>next",
	})
	edit := func() {
		tab.Must("goto", site.URL)
		tab.Must("click", "input")
	}
	edit()
	tab.Fails(wire.CodeDialogOpen, "goto", site.URL+"/next")
	bt.Equal(t, bt.Only(t, tab.Notices(wire.DialogOpened)).Dialog.Kind, "beforeunload")
	bt.Equal(t, tab.Read("dialog-dismiss"), "Dialog dismissed → now at "+site.URL+"/")
	tab.Fails(wire.CodeDialogOpen, "goto", site.URL+"/next")
	bt.Equal(t, tab.Read("dialog-accept"), "Dialog accepted → now at "+site.URL+"/next")

	edit()
	tab.Must("click", "a")
	tab.Must("dialog-dismiss")
	tab.Must("click", "a")
	bt.Equal(t, tab.Read("dialog-accept"), "Dialog accepted → now at "+site.URL+"/next")

	edit()
	tab.Must("dialog-dismiss")
	tab.Fails(wire.CodeNavigation, "goto", site.URL+"/next")
	tab.Fails(wire.CodeNavigation, "reload")
	bt.Equal(t, tab.Read("closetab"), "Closed tab")
	tab.Fails(wire.CodeTabGone, "url")
}

func TestALoginPopupReportsToItsOpenerAndCloses(t *testing.T) {
	login := bt.Serve(t, bt.Pages{"/": `<button onclick="opener.postMessage('signed in', '*'); window.close()">Allow</button>`})
	tab := bt.Show(t, `<button onclick="open('`+login.At("id.localhost")+`', 'login', 'width=400,height=400')">Sign in</button>
		<script>onmessage = event => document.body.append(event.data)</script>`)
	tab.Must("click", "button")
	opened := bt.Only(t, tab.Notices(wire.TabOpened))
	bt.Equal(t, []any{opened.OpenerID, opened.URL}, []any{tab.ID, login.At("id.localhost") + "/"})
	popup := tab.Tab(opened.TabID)
	popup.Must("click", "button")
	bt.Equal(t, tab.Await(wire.TabClosed).TabID, popup.ID)
	popup.Fails(wire.CodeTabGone, "text")
	tab.Must("wait", "--text", "signed in")
}

func TestAPopupsDialogIsNamedToTheOpenerThatItHoldsUp(t *testing.T) {
	tab := bt.Show(t, `<button onclick="this.textContent = window.open('').confirm('Sure?')">Go</button>`)
	tab.Must("click", "button")
	popup := tab.Tab(bt.Only(t, tab.Notices(wire.DialogOpened)).TabID)
	bt.Contains(t, tab.Fails(wire.CodeDialogOpen, "text").Message, fmt.Sprint("in tab ", popup.ID))
	popup.Must("dialog-accept")
	bt.Equal(t, tab.Read("text"), "true")
}

func TestEveryWayToOpenATabIsReportedWithItsOpener(t *testing.T) {
	tab, site := visit(t, bt.Pages{
		"/": `<a id=blank href="/new?blank" target=_blank>a</a> <a id=middle href="/new?middle">b</a>
			<form action="/new" target=_blank><button id=form name=form>c</button></form>`,
		"/new": "<p>new",
	})
	for i, words := range [][]string{{"#blank"}, {"#middle", "--button=middle"}, {"#form"}} {
		tab.Must("click", words...)
		opened := tab.Notices(wire.TabOpened)
		bt.Equal(t, len(opened), i+1)
		bt.Equal(t, opened[i].OpenerID, tab.ID)
		bt.Equal(t, strings.TrimSuffix(opened[i].URL, "="), site.URL+"/new?"+words[0][1:])
		bt.Equal(t, tab.Tab(opened[i].TabID).Read("js", "document.body.innerText + innerWidth"), "new1280")
	}
}
