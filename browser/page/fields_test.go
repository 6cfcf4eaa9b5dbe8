package page_test

import (
	"fmt"
	"strings"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

func TestFillReportsWhatAFieldWillNotHold(t *testing.T) {
	tab := browsertest.Show(t, `<form onsubmit="window.sent = true; return false"><input id=short maxlength=3 value=x></form>
		<input id=secret type=password maxlength=6><input id=day type=date value=2030-01-01><input id=n type=number value=1>
		<input id=r type=range max=10 value=1><input id=c type=color value=#111111><input id=fixed readonly><input id=box type=checkbox>`)
	for _, c := range [][2]string{{"day", "31.12.2030"}, {"day", "2030-02-30"}, {"n", "abc"}, {"r", "11"}, {"c", "nope"}, {"short", "a\nb"}} {
		tab.Fails(wire.CodeMismatch, "fill", "#"+c[0], c[1])
	}
	wantJS(t, tab, "[day.value, n.value, r.value, c.value, short.value].join()", "2030-01-01,1,1,#111111,x")
	tab.Must("fill", "#short", "ab\r\n")
	wantJS(t, tab, "short.value + window.sent", "abundefined")
	wantParts(t, tab.Fails(wire.CodeMismatch, "fill", "#short", "abcdef").Message, "at most 3")
	outcome, err := tab.Run("fill", "#secret", "hunter2hunter2")
	if !wire.HasCode(err, wire.CodeMismatch) || outcome.TypedInClear || strings.Contains(fmt.Sprintf("%#v", err), "hunter") {
		t.Errorf("a cut password gave %+v, %#v", outcome, err)
	}
	wantParts(t, tab.Fails(wire.CodeNotReady, "fill", "#fixed", "x", "--timeout", "0").Message, "read-only")
	wantParts(t, tab.Fails(wire.CodePageRefused, "fill", "#box", "x").Hint, "check")
}

func TestFillNeverFollowsTheFocusElsewhere(t *testing.T) {
	tab := browsertest.Show(t, `<input id=a onfocus="b.focus()"><input id=b><input id=c onfocus="queueMicrotask(() => b.focus())">`)
	for _, id := range []string{"#a", "#c"} {
		if _, err := tab.Run("fill", id, "secret", "--timeout", "0"); err == nil {
			t.Errorf("%s was reported as filled", id)
		}
	}
	wantJS(t, tab, "b.value", "")
}

func TestFillReplacesEditableContent(t *testing.T) {
	tab := browsertest.Show(t, `<section><div id=e contenteditable><h1>Old</h1><p>text <b>here</b></div></section>
		<div id=doc contenteditable><p>keep<p id=part>old</div><label>Name <input id=n></label>
		<iframe srcdoc="<body contenteditable>old"></iframe>`)
	for _, text := range []string{"one\n\n  two <b> 🎉", strings.Repeat("line\n", 3000) + "end", "short", ""} {
		tab.Must("fill", "section", text)
		wantJS(t, tab, `e.textContent.replace(/\s/g, "")`, strings.Join(strings.Fields(text), ""))
	}
	tab.Must("fill", "#part", "new")
	tab.Must("fill", "text=Name", "Ada")
	tab.Must("fill", "iframe", "framed")
	wantJS(t, tab, "doc.textContent + n.value + frames[0].document.body.textContent", "keepnewAdaframed")
}

func TestSelectChoosesNativeOptions(t *testing.T) {
	tab := browsertest.Show(t, `<select id=one onchange="window.changes = (window.changes ?? '') + this.value">
		<option value=s>Small<optgroup><option value=xl>Extra  large<option value=l>Large<option disabled>Gone</select>
		<select id=many multiple><option selected>a<option>b<option>c</select>
		<select id=stuck onchange="this.value = 'a'"><option>a<option>b</select>`)
	wantParts(t, tab.Read("select", "#one", "xl"), `Selected "xl" in #one`)
	tab.Must("select", "#one", " large ")
	tab.Must("click", refNamed(t, tab, "Small"))
	wantJS(t, tab, "changes", "xlls")
	tab.Must("select", "#many", "b", "c")
	wantJS(t, tab, "[...many.selectedOptions].map(o => o.value).join()", "b,c")
	wantParts(t, tab.Fails(wire.CodeNotFound, "select", "#one", "Extra", "--timeout", "0").Quote, `"Extra large"`)
	tab.Fails(wire.CodeNotReady, "select", "#one", "Gone", "--timeout", "0")
	tab.Fails(wire.CodePageRefused, "select", "#one", "s", "l")
	tab.Fails(wire.CodeMismatch, "select", "#stuck", "b")
}

func TestSelectPicksInHandMadeDropdowns(t *testing.T) {
	tab := browsertest.Show(t, `<p>Pear is also written here.</p>
		<button id=aria role=combobox aria-controls=list onclick="list.hidden = false">Fruit</button>
		<button id=menu aria-haspopup=menu onclick="items.hidden = false">More</button>
		<div id=bare onclick="loose.hidden = false">Pick</div>
		<ul role=listbox id=always onclick="event.target.ariaSelected = true"><li role=option>Plum<li role=option>Pear</ul>
		<ul role=listbox id=list hidden onclick="aria.textContent = event.target.textContent; this.hidden = true">
			<li role=option>Plum<li role=option>Pear</ul>
		<div role=menu id=items hidden onclick="window.ran = event.target.textContent; this.hidden = true">
			<div role=menuitem>Rename</div><div role=menuitem>Copy</div></div>
		<div id=loose hidden onclick="bare.textContent = event.target.textContent; this.hidden = true"><div>Plum</div><div>Pear</div></div>`)
	tab.Must("select", "#aria", "Pear")
	tab.Must("click", "#aria")
	tab.Must("select", "#aria", "Plum")
	tab.Must("select", "#menu", "Copy")
	tab.Must("select", "#bare", "Pear")
	tab.Must("select", "#always", "Pear")
	wantJS(t, tab, "[aria.textContent, ran, bare.textContent, always.lastChild.ariaSelected].join()", "Plum,Copy,Pear,true")
	wantParts(t, tab.Fails(wire.CodeNotFound, "select", "#bare", "Fig", "--timeout", "0").Quote, `"Plum"`, `"Pear"`)
}

func TestSelectClosesADropdownThatAppliesItsChoiceOnClosing(t *testing.T) {
	tab := browsertest.Show(t, `<div id=labels role=combobox tabindex=0 onclick="list.hidden = false"
		onkeydown="list.hidden = true; window.saved = list.querySelectorAll('.checked').length">Labels
		<div class=menu id=list hidden onclick="event.target.classList.toggle('checked'); labels.blur()">
			<div class=item>bug</div><div class=item>question</div></div></div>`)
	tab.Must("select", "#labels", "bug")
	tab.Must("select", "#labels", "bug", "question")
	wantJS(t, tab, "saved", "2")
	tab.Must("js", "labels.onkeydown = null")
	wantParts(t, tab.Must("select", "#labels", "bug").Footer, "still open")
}

func TestKeysTypeAndEdit(t *testing.T) {
	tab := browsertest.Show(t, `<textarea id=a autofocus></textarea><input id=b><script>
		var keys = []; onkeydown = (e) => keys.push(e.key + "/" + e.code + "/" + e.keyCode)</script>`)
	tab.Must("click", "#a")
	wantParts(t, tab.Read("type", "aZ+é日🎉\r\n."), "Typed 8 characters")
	wantJS(t, tab, "a.value + keys.slice(0, 3)", "aZ+é日🎉\n.a/KeyA/65,Z/KeyZ/90,+/Equal/187")
	for key := range strings.FieldsSeq("Control+a Backspace Shift+KeyA b + Shift+1 ArrowLeft Delete Space " +
		"ctrl+A ControlOrMeta+x Tab Control+v Meta+v") {
		tab.Must("press", key)
	}
	wantJS(t, tab, "a.value + '|' + b.value", "|Ab+ Ab+ ")
	tab.Must("press", "Control+a")
	tab.Must("press", "Control+c")
	tab.Must("press", "Shift+Tab")
	tab.Must("press", "Shift+Insert")
	wantJS(t, tab, "a.value", "Ab+ Ab+ ")
	for _, key := range []string{"hunter2", "Control+", "a+b"} {
		tab.Fails(wire.CodeUsage, "press", key)
	}

	other := browsertest.Show(t, `<input id=a>`)
	other.Must("click", "#a")
	other.Fails(wire.CodePageRefused, "press", "Control+v")
	other.Must("click", "#a", "--button", "middle")
	wantJS(t, other, "a.value", "")
}

func TestOnlyTextForOrdinaryFieldsIsInClear(t *testing.T) {
	tab := browsertest.Show(t, `<input id=user><input id=pw type=password><input id=hop oninput="pw.focus()"><p>x</p>`)
	for _, c := range []struct {
		command string
		isClear bool
	}{
		{"fill #user ada", true}, {"type x", true}, {"press y", true}, {"type a\tb", false}, {"fill #pw s", false},
		{"type s", false}, {"press s", false}, {"press Shift+KeyS", false}, {"press Enter", true},
		{"click #hop", false}, {"type abc", false}, {"click p", false}, {"type astray", false},
		{"fill #missing s --timeout 0", false},
	} {
		words := strings.Split(c.command, " ")
		if outcome, _ := tab.Run(words[0], words[1:]...); outcome.TypedInClear != c.isClear {
			t.Errorf("%s: TypedInClear is %v", c.command, outcome.TypedInClear)
		}
	}
}

func TestStopBeforeSubmitHoldsBackEveryWayToSubmit(t *testing.T) {
	tab := browsertest.Show(t, `<form id=f onsubmit="sent++; return false"><input id=a><textarea id=notes></textarea>
		<button id=go style="position:fixed;left:0;top:200px;width:99px;height:99px"><b>Send</b></button>
		<button id=idle type=button>x</button></form><input id=outside type=submit form=f><label for=go>Also</label>
		<iframe style="position:fixed;left:0;top:400px;border:0" srcdoc="<form><button style='width:99px;height:99px'>x"></iframe>
		<script>var sent = 0</script>`)
	tab.Must("wait", "--load")
	tab.StopBeforeSubmit = true
	stopped := func(name string, words ...string) {
		t.Helper()
		if outcome, err := tab.Run(name, words...); !wire.HasCode(err, wire.CodeWouldSubmit) || outcome.Target == nil {
			t.Errorf("%s %q: got %+v, %v", name, words, outcome, err)
		}
	}
	for _, words := range []string{"#go", "b", "#outside", "label", "50 250", "50 450"} {
		stopped("click", strings.Fields(words)...)
	}
	tab.Must("click", "#idle")
	tab.Must("fill", "#a", "x")
	stopped("press", "Enter")
	stopped("press", "NumpadEnter")
	stopped("type", "y\n")
	stopped("type", "y\t\t ")
	tab.Must("press", "Tab")
	tab.Must("type", "two\nlines")
	stopped("press", "Control+Enter")
	tab.Must("press", "Tab")
	stopped("press", "Space")
	wantJS(t, tab, "sent + a.value + notes.value", "0xtwo\nlines")
	tab.StopBeforeSubmit = false
	tab.Must("click", "#go")
	wantJS(t, tab, "sent", "1")
}

func TestUploadFindsTheWayIn(t *testing.T) {
	tab := browsertest.Show(t, `<input id=one type=file onchange="take(this)"><input id=many type=file multiple hidden onchange="take(this)">
		<button id=ask onclick="const i = document.createElement('input'); i.type = 'file'; i.onchange = () => take(i); i.click()">x</button>
		<p>Nothing</p><script>
		var got; async function take({files}) { got = (await Promise.all([...files].map(async (f) => f.name + await f.text()))).join() }
		</script>`)
	tab.Files["a é.txt"], tab.Files["b.txt"] = []byte("AAA"), []byte("B")
	wantParts(t, tab.Read("upload", "#one", "a é.txt"), "Uploaded: a é.txt (3B)")
	awaitJS(tab, `got === "a é.txtAAA"`)
	tab.Must("upload", "#many", "a é.txt", "b.txt")
	awaitJS(tab, `got === "a é.txtAAA,b.txtB"`)
	wantParts(t, tab.Must("click", "#ask").Footer, "upload")
	tab.Must("upload", "#ask", "b.txt")
	awaitJS(tab, `got === "b.txtB"`)
	tab.Fails(wire.CodePageRefused, "upload", "#one", "a é.txt", "b.txt")
	tab.Fails(wire.CodePageRefused, "upload", "p", "b.txt")
	wantJS(t, tab, "location.protocol", "http:")
}
