package page_test

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

// recordClicks keeps, in window.clicks, the id of whatever gets a real click.
const recordClicks = `<!doctype html><script>
	var clicks = [];
	addEventListener("click", (e) => e.isTrusted && clicks.push(e.composedPath()[0].id));
</script>`

// refNamed returns the ref on the snapshot's line with that name.
func refNamed(t *testing.T, tab *browsertest.Tab, name string) string {
	t.Helper()
	snapshot := tab.Read("snapshot")
	match := regexp.MustCompile(`(@[ec]\d+) \[[^]]+\] "` + regexp.QuoteMeta(name) + `"`).FindStringSubmatch(snapshot)
	if match == nil {
		t.Fatalf("no %q in\n%s", name, snapshot)
	}
	return match[1]
}

func TestARefIsOneElementOrStale(t *testing.T) {
	tab := browsertest.Show(t, recordClicks+`<button id=a>A</button><button id=b>B</button>`)
	a, b := refNamed(t, tab, "A"), refNamed(t, tab, "B")
	tab.Must("js", `a.insertAdjacentHTML("beforebegin", "<button id=twin>A</button>"); b.replaceWith(b.cloneNode(true))`)
	tab.Must("snapshot")
	tab.Must("click", a)
	// A wait for it would outlast the test's patience.
	tab.Fails(wire.CodeStaleRef, "click", b, "--timeout", "300000")
	wantJS(t, tab, "clicks.join()", "a")

	tab.Must("reload")
	if again := refNamed(t, tab, "A"); again == a {
		t.Errorf("%s was handed out twice", a)
	}
	tab.Fails(wire.CodeStaleRef, "click", a, "--timeout", "300000")
	tab.Fails(wire.CodeStaleRef, "click", "@e9999")
	wantJS(t, tab, "clicks.join()", "")
}

func TestAClickLandsWhereverItsElementIs(t *testing.T) {
	tab := browsertest.Show(t, recordClicks+`
		<div style="position:fixed;inset:0 0 40% 0;pointer-events:none" id=bar></div>
		<div id=host>slotted</div>
		<div style="height:80px;overflow:auto;scroll-behavior:smooth"><div style="height:900px"></div><button id=deep>x</button></div>
		<p style="width:20ch;font:16px/3 monospace">aaaaaaaaaaaaaaa <a id=wrapped href=#>bbb ccc</a></p>
		<div style="position:relative"><button id=half style="width:200px">x</button>
			<div style="position:absolute;inset:0;width:130px"></div></div>
		<button id=outer><span id=inner style="pointer-events:none">x</span></button>
		<style>@keyframes pulse{to{transform:scale(1.2)}}</style><button id=pulsing style="animation:pulse 1s infinite">x</button>
		<img usemap=#m width=90 height=90 src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">
		<map name=m><area id=area href=# shape=circle coords=70,20,9></map>
		<svg width=30 height=30><circle id=dot cx=15 cy=15 r=10 /></svg>
		<form><input name=matches><input name=parentNode><button type=button id=informed>x</button></form>
		<div style="height:3000px"></div><button id=far>x</button><div style="height:3000px"></div>
		<script>host.attachShadow({mode: "open"}).innerHTML = "<button id=shadowed>x</button>"</script>`)
	for _, id := range []string{"shadowed", "deep", "wrapped", "half", "inner", "pulsing", "area", "dot", "informed"} {
		tab.Must("click", "#"+id)
	}
	tab.Must("js", `bar.style.pointerEvents = "auto"`)
	tab.Must("click", "#far")
	wantJS(t, tab, "clicks.join()", "shadowed,deep,wrapped,half,outer,pulsing,area,dot,informed,far")
}

func TestActionsReachIntoNestedFramesOfOtherSites(t *testing.T) {
	pages := browsertest.Pages{"/inner": recordClicks + `<body style="margin:0"><div style="height:900px"></div>
		<input aria-label=Name id=field><button id=pay style="display:block;width:80px;height:40px">Pay</button>`}
	site := browsertest.Serve(t, pages)
	pages["/middle"] = `<iframe name=inner style="border:7px solid;padding:9px" src="` + site.At("c.localhost") + `/inner"></iframe>`
	pages["/"] = recordClicks + `<div style="height:2000px"></div><div id=veil hidden style="position:fixed;inset:0;z-index:1"></div>
		<iframe style="width:500px;height:300px;transform:scale(.5)" src="` + site.At("b.localhost") + `/middle"></iframe>`
	tab := browsertest.OpenTab(t)
	tab.Must("goto", site.At("a.localhost"))
	tab.Must("wait", "--text", "Pay")
	pay := refNamed(t, tab, "Pay")
	target := tab.Must("click", pay).Target
	if box := target.Box; target.Role != "button" || target.Name != "Pay" || math.Round(box.Width) != 40 || box.Y < 0 || box.Y > 720 {
		t.Errorf("the target is %+v", target)
	}
	tab.Must("fill", refNamed(t, tab, "Name"), "Ada")
	if !tab.Must("type", "!").TypedInClear {
		t.Error("the focus was not followed into the frames")
	}
	tab.Must("js", "veil.hidden = false")
	wantParts(t, tab.Fails(wire.CodeCovered, "click", pay, "--timeout", "0").Quote, "#veil")
	wantJS(t, tab, "veil.hidden = true; clicks.join()", "")

	wantParts(t, tab.Read("frame", "--name", "inner"), "c.localhost")
	tab.Must("click", "#pay")
	wantJS(t, tab, "clicks.join() + field.value", "pay,payAda!")
	tab.Must("frame", "main")
	tab.Must("frame", "iframe")
	wantJS(t, tab, "location.hostname", "b.localhost")
	tab.Must("frame", "main")
	tab.Must("js", `document.querySelector("iframe").remove()`)
	tab.Fails(wire.CodeStaleRef, "click", pay)
}

func TestActionsWorkInAFrameThatMayRunNoScripts(t *testing.T) {
	tab := browsertest.Show(t, `<iframe sandbox srcdoc="<input id=a><input id=b type=checkbox>"></iframe>`)
	tab.Must("wait", "--load")
	tab.Must("frame", "iframe")
	tab.Must("fill", "#a", "text")
	tab.Must("check", "#b")
	wantParts(t, tab.Read("snapshot"), "text", "checked")
}

func TestAClickThatCannotLandFailsAndSaysWhy(t *testing.T) {
	tab := browsertest.Show(t, recordClicks+`<style>@keyframes run{to{translate:900px}}</style>
		<div style="position:relative"><button id=under>x</button>
			<div role=dialog aria-label=Cookies style="position:absolute;inset:0"></div></div>
		<button id=off disabled>x</button><fieldset disabled><button id=inside>x</button></fieldset>
		<div id=aria role=button aria-disabled=true>x</div><button id=unseen hidden>x</button>
		<p><button id=animated style="animation:run 30s linear infinite">x</button>
		<p><button id=scripted style="position:relative">x</button>
		<script>(function step(n) { scripted.style.left = n % 900 + "px"; requestAnimationFrame(() => step(n + 1)) })(0)</script>`)
	wantParts(t, tab.Fails(wire.CodeCovered, "click", "#under", "--timeout", "50").Quote, `[dialog] "Cookies"`)
	for id, why := range map[string]string{
		"off": "disabled", "inside": "disabled", "aria": "disabled", "unseen": "not visible", "animated": "moving", "scripted": "moving",
	} {
		wantParts(t, tab.Fails(wire.CodeNotReady, "click", "#"+id, "--timeout", "50").Message, why)
	}
	wantJS(t, tab, "clicks.join()", "")
}

func TestAClickWaitsForItsElementToBeReady(t *testing.T) {
	tab := browsertest.Show(t, recordClicks+`<div id=veil style="position:fixed;inset:0"></div>`)
	tab.Must("js", `(async () => {
		const pause = () => new Promise((go) => setTimeout(go, 60));
		await pause();
		document.body.insertAdjacentHTML("beforeend", "<button id=late disabled>x</button>");
		await pause();
		late.disabled = false;
		await pause();
		veil.remove();
		late.animate({translate: ["0px", "300px"]}, {duration: 200, fill: "forwards"});
	})(); 0`)
	tab.Must("click", "#late", "--timeout", "30000")
	wantJS(t, tab, "clicks.join()", "late")
}

func TestAClickNeverGoesToWhatTakesItsElementsPlace(t *testing.T) {
	tab := browsertest.Show(t, recordClicks+`<p id=warning hidden style="height:99px"></p>
		<input id=field onblur="warning.hidden = false"><p><button id=save>x</button>
		<p><button id=bait onpointerover="trap.hidden = false">x</button>
		<button id=trap hidden style="position:fixed;inset:0;width:100%;height:100%" onmousedown="clicks.push('pressed')"></button>`)
	tab.Must("fill", "#field", "x")
	tab.Must("click", "#save")
	wantJS(t, tab, "clicks.join()", "save")
	tab.Fails(wire.CodeCovered, "click", "#bait", "--timeout", "200")
	wantJS(t, tab, "clicks.join()", "save")
}

func TestAClickThatLeavesOrAsksIsOneSuccess(t *testing.T) {
	tab := browsertest.OpenTab(t)
	tab.Must("goto", browsertest.Serve(t, browsertest.Pages{
		"/": `<button onclick="sessionStorage.n = (sessionStorage.n ?? '') + 'x'; location = '/next'">Go</button>`,
		"/next": `<button onclick="sessionStorage.n += 'y'; confirm('Sure?')">Go</button>
			<select onchange="location = '/'"><option>a<option>b</select>`,
	}).URL)
	wantParts(t, tab.Read("click", "button"), "Clicked button", "/next")
	wantParts(t, tab.Read("click", "button"), "Clicked button")
	tab.Must("dialog-accept")
	tab.Must("select", "select", "b")
	wantJS(t, tab, "sessionStorage.n + location.pathname", "xy/")
}

func TestClickTakesAButtonACountOrAPoint(t *testing.T) {
	tab := browsertest.Show(t, `<button id=b style="position:fixed;left:0;top:0;width:99px;height:99px">B</button><script>
		var seen = [];
		for (const type of ["mouseenter", "click", "dblclick", "auxclick"]) b.addEventListener(type, (e) => seen.push(type + e.button));
	</script>`)
	tab.Must("hover", "#b")
	tab.Must("click", "#b", "--count", "2")
	tab.Must("click", "#b", "--button", "middle")
	tab.Must("click", "#b", "--button", "right")
	if target := tab.Must("click", "10", "10").Target; target.Name != "B" {
		t.Errorf("the target is %+v", target)
	}
	wantJS(t, tab, "seen.join()", "mouseenter0,click0,click0,dblclick0,auxclick1,auxclick2,click0")
	for _, words := range []string{"", "10", "5000 5000", "#b 1 1"} {
		tab.Fails(wire.CodeUsage, "click", strings.Fields(words)...)
	}
}

func TestCheckSetsAStateAndVerifiesIt(t *testing.T) {
	tab := browsertest.Show(t, `<label><input id=gone type=checkbox hidden><a href=/terms>the long terms and conditions</a> ok</label>
		<input id=tiny type=checkbox style="position:absolute;clip:rect(0 0 0 0)"><label for=tiny>Tiny</label>
		<div id=aria role=switch aria-checked=false onclick="setTimeout(() => this.ariaChecked = true, 30)">x</div>
		<input id=radio type=radio><input id=stuck type=checkbox onclick="return false"><input id=mixed type=checkbox>
		<button>x</button><script>mixed.indeterminate = true</script>`)
	for _, id := range []string{"gone", "tiny", "aria", "radio", "radio"} {
		tab.Must("check", "#"+id)
		wantParts(t, tab.Read("is", "checked", "#"+id), "true")
	}
	tab.Must("uncheck", "text=Tiny")
	tab.Must("uncheck", "#mixed")
	wantJS(t, tab, "[gone.checked, tiny.checked, mixed.checked, mixed.indeterminate, location.pathname].join()", "true,false,false,false,/")
	tab.Fails(wire.CodeMismatch, "check", "#stuck")
	tab.Fails(wire.CodePageRefused, "uncheck", "#radio")
	tab.Fails(wire.CodePageRefused, "check", "button")
}

func TestDragWorksNativelyAndByMouse(t *testing.T) {
	tab := browsertest.Show(t, `<style>div{width:80px;height:50px}</style>
		<div id=card draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">card</div>
		<div id=wall>wall</div><div id=knob style="user-select:none">knob</div><p style="height:2000px">
		<div id=bin ondragover="return false" ondrop="log.push(event.dataTransfer.getData('text'))">bin</div><script>
		var log = [];
		knob.onpointerdown = () => {
			let moves = 0;
			onpointermove = (e) => moves += e.buttons;
			onpointerup = (e) => { log.push(moves > 1 && e.target.id); onpointerup = null };
		};</script>`)
	tab.Must("drag", "#card", "#bin")
	tab.Fails(wire.CodePageRefused, "drag", "#card", "#wall")
	tab.Must("drag", "#knob", "#bin")
	tab.Must("drag", "#card", "#bin")
	wantJS(t, tab, "log.join()", "card,bin,card")
}

func TestScrollReportsWhatMoved(t *testing.T) {
	tab := browsertest.Show(t, `<!doctype html><body style="margin:0;height:3000px">
		<div id=pane style="height:100px;overflow:auto"><p id=last style="margin:500px 0 0;height:20px">x</div>`)
	wantParts(t, tab.Read("scroll", "down", "400"), "Scrolled down 400px")
	wantParts(t, tab.Read("scroll", "up", "1000"), "Scrolled up 400px")
	wantParts(t, tab.Read("scroll", "up"), "Nothing moved")
	wantParts(t, tab.Read("scroll", "right"), "Nothing moved")
	wantParts(t, tab.Read("scroll"), "Scrolled to bottom")
	wantJS(t, tab, "scrollY + innerHeight", "3000")
	wantParts(t, tab.Must("scroll", "#pane", "down", "50").Footer, "moved 50px and is at 50 of 420")
	tab.Must("scroll", "#last")
	wantJS(t, tab, "scrollY + ' ' + pane.scrollTop", "0 420")
	tab.Must("js", `document.body.style.height = "auto"; pane.scrollTop = 0`)
	wantParts(t, tab.Read("scroll", "--times", "2", "--wait", "0"), "Scrolled 2 times")
	wantJS(t, tab, "pane.scrollTop", "420")
}

func TestAClickLandsAfterOneThatOpenedABrowserPopup(t *testing.T) {
	tab := browsertest.Show(t, recordClicks+`<select><option>One<option>Two</select><input id=c type=color><button id=b>x</button>`)
	tab.Must("click", "select")
	tab.Must("click", refNamed(t, tab, "Two"))
	for _, opener := range [][]string{{"select"}, {"#c"}, {"#c", "--button", "right"}} {
		tab.Must("click", opener...)
		tab.Must("click", "#b")
	}
	wantJS(t, tab, `clicks.filter((id) => id === "b").length + document.querySelector("select").value`, "3Two")
}

func TestARefIsNeverAnotherElementAfterGoingBack(t *testing.T) {
	site := browsertest.Serve(t, browsertest.Pages{"/": recordClicks + `<button id=a>A</button>`, "/b": `<button>B</button>`})
	tab := browsertest.OpenTab(t)
	tab.Must("goto", site.URL)
	tab.Must("snapshot")
	tab.Must("goto", site.URL+"/b")
	b := refNamed(t, tab, "B")
	tab.Must("back")
	tab.Fails(wire.CodeStaleRef, "click", b)
	tab.Must("click", refNamed(t, tab, "A"))
	wantJS(t, tab, "clicks.join()", "a")
}
