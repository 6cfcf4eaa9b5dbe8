package main

import (
	"github.com/go-rod/rod/lib/proto"
)

// wideCase says how to run a command's example again and again, and how to see
// that it worked. A command with none has only to succeed.
type wideCase struct {
	// before and after are command lines that are not timed.
	before, after []string
	// want has to be in the reply, or in that of the command line probe.
	want, probe string
	// leaves says that the command loads a page, or changes this one for good.
	leaves bool
	// floor is nil where the browser has nothing to do.
	floor, floorBefore, floorAfter floorWork
	skip                           string
}

// The addresses in the table's examples, which stand for the page and for a second one.
const (
	goHere  = "goto https://example.com/"
	goThere = "goto https://example.com/about"
)

// panelState reads what has been done to the panel.
const panelState = "js benchState()"

func wideCases() map[string]wideCase {
	acted := func(want string, floor floorWork, before ...string) wideCase {
		return wideCase{probe: panelState, want: want, floor: floor, before: before}
	}
	const name, title = "#bench-name", "#bench-title"
	focusName := inPage("focus", name)
	restoreViewport := cdp(viewportOf(viewportWidth, viewportHeight))
	return map[string]wideCase{
		"goto": {want: "(200)", leaves: true, floor: openHere},
		"back": {
			before: []string{goHere, goThere}, probe: "js /other$/.test(location.href)", want: "false", leaves: true,
			floorBefore: steps(openHere, openThere), floor: travel(-1),
		},
		"forward": {
			before: []string{goHere, goThere, "back"}, probe: "url", want: "&other", leaves: true,
			floorBefore: steps(openHere, openThere, travel(-1)), floor: travel(1),
		},
		"reload":    {probe: "js typeof benchState", want: "undefined", leaves: true, floor: reload},
		"load-html": {probe: "text", want: "Loaded from a file", leaves: true, floor: loadHTML},
		"wait":      {want: "Example", floor: inPage("text")},
		"frame":     {want: "main"},
		"diff":      {want: "&other", leaves: true, floor: steps(openHere, inPage("text"), openThere, inPage("text"))},

		"snapshot":      {want: "Keepsake", floor: inPage("controls")},
		"text":          {want: "Example", floor: inPage("text")},
		"html":          {want: "Example", floor: inPage("markup", title)},
		"links":         {want: "Panel link", floor: inPage("links")},
		"forms":         {want: "bench-name", floor: inPage("markup", "form")},
		"accessibility": {want: "Keepsake", floor: inPage("outline")},
		"attrs":         {want: "bench-name", floor: inPage("markup", name)},
		"css":           {want: "rgb(", floor: inPage("css", title, "color")},
		"is":            {want: "true", floor: inPage("visible", name)},
		"media":         {want: "Panel image", floor: inPage("markup", "img")},
		"data":          {want: "{", floor: inPage("markup", "meta")},
		"inspect":       {want: "bench-title", floor: inPage("css", title, "color")},
		"perf":          {want: "ms", floor: inPage("timings")},
		"url":           {want: "http://"},
		"console":       {before: []string{"js console.error('Noted')"}, want: "Noted"},
		"network":       {want: "GET"},

		"click":   acted("saved=1", pointAt("#bench-save", mouseMoved, mousePressed, mouseReleased)),
		"fill":    acted("name=Ada", steps(focusName, cdp(proto.InputInsertText{Text: "Ada"}))),
		"select":  acted("size=Large", inPage("choose", "#bench-size", "Large")),
		"check":   acted("gift=true", pointAt("#bench-gift", mouseMoved, mousePressed, mouseReleased)),
		"uncheck": acted("gift=false", pointAt("#bench-gift", mouseMoved, mousePressed, mouseReleased), "check #gift"),
		"type": {
			before: []string{"click #name"}, probe: panelState, want: "name=hello",
			floorBefore: focusName, floor: keys("h", "e", "l", "l", "o"),
		},
		"press":    acted("key=Tab", steps(focusName, keys("Tab")), "click #name"),
		"hover":    acted("hovered=true", pointAt(title, mouseMoved), "hover #bin"),
		"drag":     acted("dropped=true", steps(pointAt("#bench-card", mouseMoved, mousePressed), pointAt("#bench-bin", mouseMoved, mouseReleased))),
		"scroll":   acted("scrolled=true", inPage("scroll", "400")),
		"upload":   acted("photo=notes.txt", upload),
		"viewport": {probe: panelState, want: "width=375", after: []string{"viewport 1280x720"}, floor: cdp(viewportOf(375, 812)), floorAfter: restoreViewport},
		"js":       {floor: inPage("title")},
		"eval":     {floor: inPage("title")},
		"style":    {probe: "css h1 color", want: "rgb(255, 0, 0)", floor: inPage("style", title, "color", "red")},
		"cleanup":  {floor: inPage("markup", "[class*=cookie], [class*=advert]")},

		"screenshot":       {want: "creenshot", floor: cdp(proto.PageCaptureScreenshot{OptimizeForSpeed: true})},
		"prettyscreenshot": {want: ".png", floor: wholePage},
		"responsive": {
			want: ".png", floorAfter: restoreViewport,
			floor: steps(cdp(viewportOf(375, 812)), wholePage, cdp(viewportOf(768, 1024)), wholePage, restoreViewport, wholePage),
		},
		"pdf":      {want: ".pdf", floor: cdp(proto.PagePrintToPDF{})},
		"download": {want: "ownloaded", floor: fetchHere},
		"scrape":   {want: "1 ", floor: inPage("fetchImages")},
		"archive":  {want: ".mhtml", floor: cdp(proto.PageCaptureSnapshot{})},

		"cookies":       {before: []string{"cookie listed=yes"}, want: "listed", floor: cdp(proto.NetworkGetCookies{})},
		"cookie":        {probe: "cookies", want: "theme", floor: setCookie},
		"cookie-import": {probe: "cookies", want: "imported", floor: setCookie},
		"storage":       {probe: "storage", want: "dark", floor: inPage("store", "theme", "dark")},
		"header":        {want: "X-Team", floor: cdp(proto.NetworkSetExtraHTTPHeaders{Headers: proto.NetworkHeaders{}})},
		"useragent": {
			probe: "js navigator.userAgent", want: "ExampleBot",
			floor: cdp(proto.EmulationSetUserAgentOverride{UserAgent: "ExampleBot/1.0"}),
		},
		"state": {want: "saved", floor: cdp(proto.NetworkGetCookies{})},

		"newtab": {
			probe: "js typeof benchState", want: "undefined", after: []string{"closetab"}, leaves: true,
			floor: openTab, floorAfter: closeTab,
		},
		"tabs":     {want: "http://"},
		"closetab": {before: []string{"newtab"}, want: "Closed", floorBefore: blankTab, floor: closeTab},
		"tab-each": {want: "http://"},
		"focus":    {skip: "it needs a window"},

		"chain": acted("name=Ada L saved=1", steps(focusName, cdp(proto.InputInsertText{Text: "Ada L"}),
			pointAt("#bench-save", mouseMoved, mousePressed, mouseReleased))),
		"help":    {want: "click"},
		"status":  {want: "healthy"},
		"resume":  {want: "RESUMED", floor: inPage("controls")},
		"handoff": {skip: "it waits for a person"},
		"stop":    {skip: "it ends the daemon"},
		"restart": {skip: "it ends the daemon; events/million times a start"},
	}
}
