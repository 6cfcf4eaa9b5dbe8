package command

import (
	"time"

	"pairhub/hub/wire"
)

var navigation = []*Spec{
	{
		Name: "goto", Summary: "Open a URL and wait for its document", Example: []string{"https://example.com/"},
		Params: []Param{{Name: "url", Kind: URL, Required: true, Help: "the address"}, thenSnapshot},
		Scopes: write, Tunnel: true, Everyday: true,
	},
	{
		Name: "back", Summary: "Go back one page",
		Params: []Param{thenSnapshot}, Scopes: write, Tunnel: true, Everyday: true,
	},
	{Name: "forward", Summary: "Go forward one page", Params: []Param{thenSnapshot}, Scopes: write, Tunnel: true},
	{Name: "reload", Summary: "Load the page again", Params: []Param{thenSnapshot}, Scopes: write, Tunnel: true},
	{
		Name: "load-html", Aliases: []string{"setcontent", "set-content"},
		Summary: "Show an HTML file in the tab", Example: []string{"page.html"},
		Params: []Param{
			{Name: "file", Kind: InFile, Help: "the HTML file"},
			option("from-file", InFile, "a JSON file with html and waitUntil"),
			{
				Name: "wait-until", Kind: Text, Flag: true, Help: "what to wait for",
				Choices: []string{"load", "domcontentloaded", "networkidle"},
			},
			thenSnapshot,
		},
		Scopes: write,
	},
	{
		Name: "wait", Summary: "Wait for an element, text, URL or load state", Example: []string{"--text", "Example"},
		Params: []Param{
			{Name: "selector", Kind: Selector, Fits: isNotNumber, Help: "an element to become visible"},
			{Name: "timeout", Kind: Int, Min: 0, Max: maxWaitMS, Default: "15000", Help: "milliseconds to wait at most"},
			option("text", Text, "text to appear"),
			option("url", Text, "part of the URL to come; * matches anything"),
			toggle("gone", "wait for the element or text to go"),
			toggle("networkidle", "wait for the network to fall quiet"),
			toggle("load", "wait for the load event"),
			toggle("domcontentloaded", "wait for the document"),
			thenSnapshot,
		},
		Scopes: write, Tunnel: true, Everyday: true, ReadOnly: true,
	},
	{
		Name: "frame", Summary: "Point selectors and reads at a frame, or at `main` again", Example: []string{"main"},
		Params: []Param{
			{Name: "selector", Kind: Selector, Help: "the frame's element, or main"},
			option("name", Text, "the frame's name"),
			option("url", Text, "part of the frame's URL"),
		},
		Scopes: meta, Tunnel: true, ReadOnly: true,
	},
	{
		Name: "diff", Summary: "Open two URLs and compare their text",
		Example: []string{"https://example.com/", "https://example.com/about"},
		Params: []Param{
			{Name: "url1", Kind: URL, Required: true, Help: "the first address"},
			{Name: "url2", Kind: URL, Required: true, Help: "the second address"},
		},
		Scopes: meta, Timeout: 40 * time.Second,
	},
}

var reading = []*Spec{
	{
		Name: "snapshot", Summary: "List the page's elements with their roles, names and refs", Example: []string{"-i"},
		Params: []Param{
			toggle("interactive", "only what can be clicked or filled", "-i"),
			toggle("compact", "drop nodes with no name or text", "-c"),
			toggle("cursor-interactive", "add what is clickable without a role", "-C"),
			number("depth", 0, 1000, "", "levels to show", "-d"),
			option("selector", Selector, "only this element", "-s"),
			option("find", Text, "only lines that hold this text"),
			number("page", 1, 1_000_000, "", "which 40 KB page to show"),
			toggle("all", "lift the 40 KB cap"),
			toggle("diff", "compare with the previous snapshot", "-D"),
			toggle("annotate", "also save a screenshot with the refs drawn on it", "-a"),
			{
				Name: "output", Kind: OutFile, Flag: true, Aliases: []string{"-o"},
				Default: "browse-annotated.png", Help: "the file for that screenshot",
			},
			option("heatmap", Text, "JSON of ref to colour, drawn on that screenshot", "-H"),
		},
		Scopes: wire.Scopes{wire.ScopeRead, wire.ScopeMeta}, Tunnel: true, Everyday: true, ReadOnly: true,
	},
	{
		Name: "text", Summary: "Read the visible text", Params: []Param{optionalElement},
		Scopes: read, Tunnel: true, Everyday: true, ReadOnly: true,
	},
	{
		Name: "html", Summary: "Read an element's inner HTML, or the whole document", Example: []string{"h1"},
		Params: []Param{optionalElement}, Scopes: read, Tunnel: true, ReadOnly: true,
	},
	{Name: "links", Summary: "List the links", Scopes: read, Tunnel: true, ReadOnly: true},
	{Name: "forms", Summary: "List the forms and their fields as JSON", Scopes: read, Tunnel: true, ReadOnly: true},
	{Name: "accessibility", Summary: "Read the accessibility tree as YAML", Scopes: read, Tunnel: true, ReadOnly: true},
	{
		Name: "attrs", Summary: "Read an element's attributes as JSON", Example: []string{"#name"},
		Params: []Param{element}, Scopes: read, Tunnel: true, ReadOnly: true,
	},
	{
		Name: "css", Summary: "Read a computed style", Example: []string{"h1", "color"},
		Params: []Param{element, {Name: "property", Kind: Text, Required: true, Help: "the CSS property"}},
		Scopes: read, Tunnel: true, ReadOnly: true, Output: PageData,
	},
	{
		Name: "is", Summary: "Test an element's state", Example: []string{"visible", "#name"},
		Params: []Param{{
			Name: "state", Kind: Text, Required: true, Help: "the state",
			Choices: []string{"visible", "hidden", "enabled", "disabled", "checked", "editable", "focused"},
		}, element},
		Scopes: read, Tunnel: true, ReadOnly: true,
	},
	{
		Name: "media", Summary: "List images, videos and audio as JSON", Example: []string{"--images"},
		Params: []Param{
			optionalElement, toggle("images", "only images"), toggle("videos", "only videos"), toggle("audio", "only audio"),
		},
		Scopes: read, Tunnel: true, ReadOnly: true,
	},
	{
		Name: "data", Summary: "Read structured metadata as JSON", Example: []string{"--meta"},
		Params: []Param{
			toggle("jsonld", "only JSON-LD"), toggle("og", "only Open Graph"),
			toggle("twitter", "only Twitter cards"), toggle("meta", "only meta tags"),
		},
		Scopes: read, Tunnel: true, ReadOnly: true,
	},
	{
		Name: "inspect", Summary: "Report an element's box and CSS rules", Example: []string{"h1"},
		Params: []Param{
			optionalElement, toggle("all", "include the browser's own rules"), toggle("history", "list changes made by style"),
		},
		Scopes: read, ReadOnly: true,
	},
	{Name: "perf", Summary: "Report the page's load timings", Scopes: read, ReadOnly: true},
	{Name: "url", Summary: "Read the tab's URL", Scopes: read, Tunnel: true, ReadOnly: true},
	{
		Name: "console", Summary: "Read the tab's console", Example: []string{"--errors"},
		Params: []Param{clearLog, toggle("errors", "only errors and warnings")},
		Scopes: read, Tunnel: true, ReadOnly: true,
	},
	{
		Name: "network", Summary: "List the tab's requests",
		Params: []Param{
			{Name: "stop", Kind: Text, Choices: []string{"stop"}, Help: "with --capture: stop keeping bodies"},
			clearLog,
			toggle("capture", "start keeping response bodies"),
			option("filter", Text, "with --capture: a regular expression for the URLs"),
			toggle("bodies", "summarize the kept bodies"),
			option("export", OutFile, "write the kept responses as JSON Lines"),
		},
		Scopes: read, Tunnel: true, ReadOnly: true, Output: PageData,
	},
	{
		Name: "dialog", Summary: "List the tab's dialogs", Params: []Param{clearLog},
		Scopes: read, Tunnel: true, ReadOnly: true, Turn: Immediate,
	},
}

var acting = []*Spec{
	{
		Name: "click", Summary: "Click an element, or a point x y of the viewport", Example: []string{"text=Save"},
		Params: []Param{
			{Name: "selector", Kind: Selector, Fits: isNotNumber, Help: "a ref or a selector"},
			{Name: "x", Kind: Int, Max: 100_000, Help: "pixels from the left"},
			{Name: "y", Kind: Int, Max: 100_000, Help: "pixels from the top"},
			{Name: "button", Kind: Text, Flag: true, Choices: []string{"left", "right", "middle"}, Help: "the mouse button"},
			number("count", 1, 3, "", "2 for a double click"),
			elementTimeout, thenSnapshot,
		},
		Scopes: write, Tunnel: true, Everyday: true,
	},
	{
		Name: "fill", Summary: "Replace the text of a field or editor, and read it back", Example: []string{"#name", "Ada"},
		Params: []Param{
			element, {Name: "value", Kind: Typed, Required: true, Rest: true, Help: "the new text; empty clears"},
			elementTimeout, thenSnapshot,
		},
		Scopes: write, Tunnel: true, Everyday: true,
	},
	{
		Name: "select", Summary: "Choose an option of a native or custom dropdown", Example: []string{"#size", "Large"},
		Params: []Param{
			element, {Name: "value", Kind: Typed, Required: true, List: true, Help: "the option's label or value"},
			elementTimeout, thenSnapshot,
		},
		Scopes: write, Tunnel: true, Everyday: true,
	},
	{
		Name: "check", Summary: "Turn a checkbox, radio or switch on", Example: []string{"#gift"},
		Params: []Param{element, elementTimeout, thenSnapshot}, Scopes: write, Tunnel: true, Everyday: true,
	},
	{
		Name: "uncheck", Summary: "Turn a checkbox or switch off", Example: []string{"#gift"},
		Params: []Param{element, elementTimeout, thenSnapshot}, Scopes: write, Tunnel: true,
	},
	{
		Name: "type", Summary: "Type into the focused element, key by key", Example: []string{"hello"},
		Params: []Param{{Name: "text", Kind: Typed, Required: true, Rest: true, Help: "the text"}, thenSnapshot},
		Scopes: write, Tunnel: true,
	},
	{
		Name: "press", Summary: "Press a key or a combination", Example: []string{"Shift+Tab"},
		Params: []Param{{Name: "key", Kind: Typed, Required: true, Help: "such as Enter or Control+a"}, thenSnapshot},
		Scopes: write, Tunnel: true, Everyday: true,
	},
	{
		Name: "hover", Summary: "Move the mouse over an element", Example: []string{"h1"},
		Params: []Param{element, elementTimeout, thenSnapshot}, Scopes: write, Tunnel: true,
	},
	{
		Name: "drag", Summary: "Drag one element onto another", Example: []string{"#card", "#bin"},
		Params: []Param{
			element, {Name: "to", Kind: Selector, Required: true, Help: "where to drop it"}, elementTimeout, thenSnapshot,
		},
		Scopes: write, Tunnel: true,
	},
	{
		Name: "scroll", Summary: "Scroll to an element, in a direction, or to the bottom", Example: []string{"down", "400"},
		Params: []Param{
			{
				Name: "selector", Kind: Selector, Help: "an element to reveal, or to scroll inside",
				Fits: func(word string) bool { return !isOneOf(directions...)(word) && !isNumber(word) },
			},
			{Name: "direction", Kind: Text, Choices: directions, Fits: isNotNumber, Help: "which way"},
			{Name: "amount", Kind: Int, Min: 1, Max: 10_000_000, Help: "pixels; one screen unless given"},
			number("times", 1, 100, "", "scroll to the bottom this often"),
			number("wait", 0, 10_000, "1000", "milliseconds between those"),
			thenSnapshot,
		},
		Scopes: write, Tunnel: true, Timeout: 2 * time.Minute,
	},
	{
		Name: "upload", Summary: "Give files to a file input, a dropzone or a button that asks for them",
		Example: []string{"#photo", "notes.txt"},
		Params: []Param{
			element, {Name: "files", Kind: InFile, Required: true, List: true, Help: "the files"}, elementTimeout, thenSnapshot,
		},
		Scopes: write, Tunnel: true, Everyday: true, Action: wire.ActionUpload,
	},
	{
		Name: "dialog-accept", Summary: "Accept the open dialog; with none open, accept those to come",
		Params: []Param{{Name: "text", Rest: true, Help: "the answer to a prompt"}, thenSnapshot},
		Scopes: write, Tunnel: true, Everyday: true, Turn: Immediate,
	},
	{
		Name: "dialog-dismiss", Summary: "Dismiss the open dialog; with none open, dismiss those to come",
		Params: []Param{thenSnapshot}, Scopes: write, Tunnel: true, Turn: Immediate,
	},
	{
		Name: "viewport", Summary: "Set the viewport's size or scale", Example: []string{"375x812"},
		Params: []Param{{Name: "size", Kind: Text, Help: "WIDTHxHEIGHT"}, option("scale", Text, "device pixel ratio, 1 to 3")},
		Scopes: write, Tunnel: true,
	},
	{
		Name: "js", Summary: "Run JavaScript in the page", Example: []string{"document.title"},
		Params: []Param{{Name: "source", Required: true, Rest: true, Help: "the script; await works"}, scriptOut, scriptRaw},
		Scopes: admin, Output: PageData, Action: wire.ActionEval,
	},
	{
		Name: "eval", Summary: "Run a script: source text from an agent, a file from the operator", Example: []string{"count.js"},
		Params: []Param{{Name: "source", Kind: Script, Required: true, Rest: true, Help: "the script"}, scriptOut, scriptRaw},
		Scopes: admin, Tunnel: true, Everyday: true, Output: PageData, Action: wire.ActionEval,
	},
	{
		Name: "style", Summary: "Change an element's style, or undo a change", Example: []string{"h1", "color", "red"},
		Params: []Param{
			{Name: "change", Kind: Int, Max: 100_000, Fits: isNumber, Help: "with --undo: which change"},
			optionalElement,
			{Name: "property", Kind: Text, Help: "the CSS property"},
			{Name: "value", Kind: Text, Rest: true, Help: "its new value"},
			toggle("undo", "revert a change, by default the last"),
		},
		Scopes: admin,
	},
	{
		Name: "cleanup", Summary: "Hide ads, banners and other clutter", Example: []string{"--all"},
		Params: []Param{
			toggle("ads", "ads"), toggle("cookies", "cookie banners"), toggle("sticky", "fixed bars"),
			toggle("social", "share buttons"), toggle("overlays", "overlays"), toggle("clutter", "other clutter"),
			toggle("all", "all of these, the default"),
		},
		Scopes: admin,
	},
}

var (
	directions = []string{"up", "down", "left", "right", "top", "bottom"}
	scriptRaw  = toggle("raw", "with --out: do not decode a data URL")
	scriptOut  = Param{Name: "out", Kind: OutFile, Flag: true, Scope: wire.ScopeWrite, Help: "write the result to a file"}
)
