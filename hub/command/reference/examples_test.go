package main

import (
	_ "embed"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/command"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

//go:embed testdata/example.html
var examplePage string

// check is what a row's example has to do, once the example page is open.
type check struct {
	// before is a chain that sets the scene. after is one whose reply has shows in it.
	before, after, shows string
	// says is in the example's own reply, and lacks is in neither.
	says, lacks string
	// file is written to the temporary folder, and has holds in it.
	file, holds string
	// refused says that the example cannot succeed here.
	refused bool
}

const png = "\x89PNG"

var checks = map[string]check{
	"goto":      {before: "goto about:blank", after: "text", shows: "An Example page"},
	"back":      {before: "click text=About", after: "text", shows: "An Example page"},
	"forward":   {before: "click text=About | back", after: "text", shows: "All about us"},
	"reload":    {before: "click text=Save", after: "text", shows: "An Example page", lacks: "Saved"},
	"load-html": {after: "text", shows: "From a file"},
	"wait":      {says: "Example"},
	"frame":     {before: "frame iframe", after: "text", shows: "An Example page"},
	"diff":      {says: "+ All about us"},

	"snapshot":      {says: `[button] "Save"`, lacks: "Example"},
	"text":          {says: "An Example page"},
	"html":          {says: "An <em>Example</em> page"},
	"links":         {says: "/about"},
	"forms":         {says: `"Your name"`},
	"accessibility": {says: `heading "An Example page"`},
	"attrs":         {says: `"placeholder": "Your name"`},
	"css":           {before: "hover #bin", says: "rgb(0, 0, 255)"},
	"is":            {says: "true"},
	"media":         {says: "/logo.svg"},
	"data":          {says: "A page for the examples"},
	"inspect":       {says: "color: rgb(0, 0, 255)"},
	"perf":          {says: "ttfb"},
	"url":           {says: "http://127.0.0.1:"},
	"console":       {says: "Something broke", lacks: "All is well"},
	"network":       {says: "/logo.svg"},
	"dialog":        {before: "js \"alert('Tea is up')\"", says: "Tea is up"},

	"click":          {after: "text #note", shows: "Saved"},
	"fill":           {after: "click text=Save | text #note", shows: "Saved Ada"},
	"select":         {after: "js \"'size=' + size.value\"", shows: "size=Large"},
	"check":          {after: "is checked #gift", shows: "true"},
	"uncheck":        {before: "check #gift", after: "is checked #gift", shows: "false"},
	"type":           {before: "click #name", after: "click text=Save | text #note", shows: "Saved hello"},
	"press":          {before: "click #gift", after: "is focused #size", shows: "true"},
	"hover":          {after: "css h1 color", shows: "rgb(0, 128, 0)"},
	"drag":           {after: "text #note", shows: "Dropped"},
	"scroll":         {after: "js scrollY", shows: "400"},
	"upload":         {after: "js photo.files[0].text()", shows: "green tea"},
	"dialog-accept":  {before: "click #ask", after: "text #note", shows: "Answer: true"},
	"dialog-dismiss": {before: "click #ask", after: "text #note", shows: "Answer: false"},
	"viewport":       {after: "js innerWidth+'x'+innerHeight", shows: "375x812"},
	"js":             {says: "Example"},
	"eval":           {says: "2 buttons"},
	"style":          {after: "css h1 color", shows: "rgb(255, 0, 0)"},
	"cleanup":        {after: "is visible #cookie-banner", shows: "false"},

	"screenshot":       {file: "browse-screenshot.png", holds: png},
	"prettyscreenshot": {file: "browse-pretty.png", holds: png},
	"responsive":       {file: "browse-responsive-tablet.png", holds: png},
	"pdf":              {file: "browse-page.pdf", holds: "%PDF"},
	"download":         {says: "report.csv"},
	"scrape":           {says: "Scraped 1 item"},
	"archive":          {file: "browse-archive.mhtml", holds: "About us"},

	"cookies":       {before: "cookie flavour=mint", says: `"flavour"`},
	"cookie":        {after: "js document.cookie", shows: "theme=dark"},
	"cookie-import": {after: "js document.cookie", shows: "imported=yes"},
	"storage":       {after: "js localStorage.theme", shows: "dark"},
	"header":        {after: "js \"(await fetch('/headers')).text()\"", shows: "X-Team:[blue]"},
	"useragent":     {after: "js \"(await fetch('/headers')).text()\"", shows: "User-Agent:[ExampleBot/1.0]"},
	"state":         {after: "state load work", shows: "State loaded"},

	"newtab":   {before: "goto about:blank", after: "text", shows: "An Example page"},
	"tabs":     {says: "Example"},
	"tab":      {before: "newtab", after: "tabs", shows: "→ [1]"},
	"closetab": {before: "newtab about:blank | js \"document.title = 'Spare'\"", after: "tabs | tab 1", shows: "[1]", lacks: "Spare"},
	"tab-each": {says: `"command": "url"`},
	"focus":    {says: "has no window", refused: true},

	"chain":   {after: "text #note", shows: "Saved Ada L"},
	"help":    {says: "--button"},
	"status":  {says: "Status: healthy"},
	"handoff": {says: "asks the person to take over"},
	"resume":  {says: "RESUMED"},
	"inbox":   {says: "Inbox empty"},
	"watch":   {before: "watch", after: "click text=Save | text #note", shows: "Saved"},
	"stop":    {says: "stopped"},
	"restart": {after: "text", shows: "An Example page"},
}

func TestEachExampleDoesWhatItsRowSays(t *testing.T) {
	site := browsertest.Serve(t, browsertest.Pages{
		"/": examplePage, "/about": "All about us", "/report.csv": "a,b\n", "/logo.svg": `<svg xmlns="http://www.w3.org/2000/svg"/>`,
	}.With("/headers", func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.Header) }))
	// Chromium puts a socket in this folder, for which the path of t.TempDir is too long.
	temporary, err := os.MkdirTemp("", "examples")
	browsertest.OK(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(temporary) })
	program := hubtest.NewProgram(t, "TMPDIR="+temporary)
	for name, content := range map[string]string{
		"page.html": "<p>From a file</p>", "notes.txt": "green tea", "cookies.json": `[{"name":"imported","value":"yes"}]`,
		"count.js": `document.querySelectorAll("button").length + " buttons"`,
	} {
		browsertest.OK(t, os.WriteFile(filepath.Join(program.Home, name), []byte(content), 0o600))
	}

	// A handoff that nobody answers would keep `resume` waiting.
	rows := slices.DeleteFunc(slices.Clone(command.All()), func(spec *command.Spec) bool { return spec.Name == "handoff" })
	for _, spec := range append(rows, command.Find("handoff")) {
		t.Run(spec.Name, func(t *testing.T) {
			want := checks[spec.Name]
			if want.says+want.shows+want.holds == "" {
				t.Fatal("the row has no check")
			}
			runChain(t, program, "goto "+site.URL+" | "+want.before)
			words := []string{spec.Name}
			for _, word := range spec.Example {
				words = append(words, strings.ReplaceAll(word, "https://example.com", site.URL))
			}
			result := program.Run(words...)
			if (result.Exit != 0) != want.refused {
				t.Fatalf("exit %d\n%s%s", result.Exit, result.Stdout, result.Stderr)
			}
			after := runChain(t, program, want.after)
			hubtest.Contains(t, result.Stdout+result.Stderr, want.says)
			hubtest.Contains(t, after, want.shows)
			if want.lacks != "" {
				hubtest.Lacks(t, result.Stdout+after, want.lacks)
			}
			if want.file != "" {
				content, err := os.ReadFile(filepath.Join(temporary, want.file))
				if !strings.Contains(string(content), want.holds) {
					t.Errorf("%s lacks %q: %v", want.file, want.holds, err)
				}
			}
		})
	}
}

func runChain(t *testing.T, program *hubtest.Program, steps string) string {
	t.Helper()
	if steps == "" {
		return ""
	}
	result := program.Run("chain", steps)
	if result.Exit != 0 || strings.Contains(result.Stdout, "] ERROR: ") {
		t.Fatalf("%s: exit %d\n%s%s", steps, result.Exit, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// A row that the hub does not answer goes to the browser, which calls it unknown unless it has a handler.
func TestEveryRowHasAHandler(t *testing.T) {
	h := hubtest.Start(t)
	dir := t.TempDir()
	h.Root.Dir = dir
	for _, spec := range command.All() {
		call, err := spec.Parse(spec.Example)
		browsertest.OK(t, err)
		for _, param := range spec.Params {
			switch {
			case param.Kind == command.URL || param.Kind == command.Link:
				call.Args[param.Name] = []string{"about:blank"}
			case param.Kind == command.OutFile && param.Default != "":
				call.Args[param.Name] = []string{param.Default}
			case param.Name == "timeout":
				call.Args[param.Name] = []string{"0"}
			}
		}
		for _, name := range call.Values(command.InFile, command.Script) {
			browsertest.OK(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		}
		if spec.Name == "chain" {
			call.Args["steps"] = []string{"url"}
		}
		_, err = h.Root.Run(spec.Name, spec.Words(call.Args)...)
		// The other codes are those with which a command can fail short of its handler.
		unreached := []wire.Code{wire.CodeUnknownCommand, wire.CodeInternal, wire.CodeTabGone, wire.CodeMissing, wire.CodeForbidden}
		if err != nil && slices.Contains(unreached, wire.AsError(err).Code) {
			t.Errorf("%s: %v", spec.Name, err)
		}
		if spec.Name == "closetab" {
			h.Root.Must("newtab")
		}
	}
}
