package page_test

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/hubtest/npm"
	"pairhub/hub/wire"
)

// showWidgets opens a page with that markup, on which a fixture of testdata/widgets has run.
func showWidgets(t *testing.T, fixture, markup string) *browsertest.Tab {
	t.Helper()
	dir, out := npm.Dir(t), t.TempDir()
	bundle := exec.Command(filepath.Join(dir, "node_modules", ".bin", "esbuild"), filepath.Join(dir, "widgets", fixture),
		"--bundle", "--jsx=automatic", "--loader:.ttf=dataurl", "--outfile="+filepath.Join(out, "app.js"),
		`--define:process.env.NODE_ENV="production"`)
	if output, err := bundle.CombinedOutput(); err != nil {
		t.Fatalf("bundle %s: %v\n%s", fixture, err, output)
	}
	site := browsertest.Pages{
		"/": `<!doctype html><link rel=stylesheet href=/built/app.css><div id=app></div>` + markup + `<script src=/built/app.js></script>`,
	}.With("/built/", http.StripPrefix("/built/", http.FileServer(http.Dir(out))).ServeHTTP)
	site.HandleFunc("/upload", func(w http.ResponseWriter, r *http.Request) {
		if file, header, err := r.FormFile("file"); err == nil {
			data, _ := io.ReadAll(file)
			http.SetCookie(w, &http.Cookie{Name: "got", Value: fmt.Sprintf("%s:%s", header.Filename, data)})
		}
	})
	tab := browsertest.OpenTab(t)
	tab.Must("goto", browsertest.Serve(t, site).URL)
	return tab
}

// wantJS fails unless a script gives that result.
func wantJS(t *testing.T, tab *browsertest.Tab, source, want string) {
	t.Helper()
	if got := tab.Read("js", source); got != want {
		t.Errorf("%s = %.300q, want %.300q", source, got, want)
	}
}

// awaitJS returns once a script's result is truthy.
func awaitJS(tab *browsertest.Tab, source string) {
	tab.Must("js", "while (!("+source+")) await new Promise(requestAnimationFrame)")
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func TestFillChangesTheStateOfAReactApp(t *testing.T) {
	tab := showWidgets(t, "react.jsx", "")
	for _, c := range [][2]string{
		{"text", "Ada"}, {"text", "👩‍👩‍👧 日本語 é"}, {"text", ""}, {"text", ""}, {"email", "a@b.test"}, {"number", "-12.5"},
		{"number", ""}, {"date", "2030-02-28"}, {"date", ""}, {"time", "23:59"}, {"datetime-local", "2030-01-02T03:04"},
		{"month", "2030-07"}, {"range", "7"}, {"color", "#ff8800"}, {"notes", "one\n\n\ttwo\n"},
		{"notes", strings.Repeat("line\n", 5000)},
	} {
		tab.Must("fill", "#"+c[0], "--", c[1])
		wantJS(t, tab, fmt.Sprintf("state[%q]", c[0]), c[1])
	}
	wantParts(t, tab.Fails(wire.CodeMismatch, "fill", "#digits", "a1b2").Quote, `"12"`)
	tab.Must("check", "#agree")
	tab.Must("select", "#native", "Banana")
	wantJS(t, tab, "state.agree + state.native", "trueb")
}

func TestSelectPicksInReactSelect(t *testing.T) {
	tab := showWidgets(t, "react.jsx", "")
	for _, c := range []struct {
		words     []string
		key, want string
	}{
		{[]string{"#single", "Large"}, "single", "large"},
		{[]string{"#single-input", "extra LARGE"}, "single", "extra large"},
		{[]string{"#single-input", "Extra large"}, "single", "extra large"},
		{[]string{"#plain-input", "Large"}, "plain", "large"},
		{[]string{"#plain", "Small"}, "plain", "small"},
		{[]string{"#many", "Small", "Large"}, "many", "small,large"},
		{[]string{"#many", "Small"}, "many", "small,large"},
		{[]string{"#city", "Osaka"}, "city", "osaka"},
	} {
		tab.Must("select", c.words...)
		wantJS(t, tab, "state."+c.key, c.want)
	}
	wantParts(t, tab.Fails(wire.CodeNotFound, "select", "#single", "Huge", "--timeout", "1000").Quote, `"Small"`, `"Large"`)
	wantJS(t, tab, `state.single + document.querySelector("#single-input").value`, "extra large")
	tab.Fails(wire.CodeMismatch, "select", "#stuck", "Large")
}

func TestFillReplacesWhatAnEditorHoldsExactly(t *testing.T) {
	tab := showWidgets(t, "editors.js", "")
	const code = "if (a) {\n  b(\"(\", [\n\n\t'x'  // 日本語 🎉 <b>&amp;\n- item\n1. item"
	for _, id := range []string{"monaco", "monaco-textarea", "codemirror", "quill"} {
		for _, text := range []string{code, "{", "", "ends with a line\n", strings.Repeat("  long line {\n", 1500) + "end"} {
			tab.Must("fill", "#"+id, "--", text)
			wantJS(t, tab, fmt.Sprintf("read[%q]()", id), text)
		}
		tab.Must("fill", "#"+id, "one")
		tab.Must("type", " two")
		wantJS(t, tab, fmt.Sprintf("read[%q]()", id), "one two")
	}
	tab.Must("fill", "#monaco >> role=textbox", "by role")
	wantJS(t, tab, "read.monaco()", "by role")
	if _, err := tab.Run("fill", "#locked", "new", "--timeout", "0"); err == nil {
		t.Error("a read-only editor was reported as filled")
	}
}

const colours = `<option value="">Pick<option value=r>Red<option value=d>Dark red<option value=g>Green`

func TestSelectPicksInTomSelect(t *testing.T) {
	tab := showWidgets(t, "pickers.js", `<label for=one>Colour</label><select id=one class=tom>`+colours+`</select>
		<select id=many class=tom multiple>`+colours+`</select>`)
	tab.Must("select", "#one", "Dark red")
	wantJS(t, tab, "one.value", "d")
	tab.Must("select", `role=combobox[name="Colour"]`, "r")
	wantJS(t, tab, "one.value", "r")
	tab.Must("select", "#many", "Green", "Red")
	tab.Must("select", "#many", "Dark red", "Red")
	wantJS(t, tab, "[...many.selectedOptions].map(o => o.value).sort().join()", "d,g,r")
	wantParts(t, tab.Fails(wire.CodeNotFound, "select", "#one", "Blue", "--timeout", "1000").Quote, `"Green"`)
	wantJS(t, tab, "one.value", "r")
}

func TestSelectAndCheckWorkOnFomanticWidgetsWithoutRoles(t *testing.T) {
	dropdown := func(id, class string) string {
		return fmt.Sprintf(`<div id=%s class="ui %s selection dropdown"><input type=hidden id=%[1]sValue><i class="dropdown icon"></i>
			<div class="default text">Licence</div><div class=menu><div class=item data-value=mit0>MIT-0</div>%[3]s
			<div class=item data-value=mit>MIT</div><div class=item data-value=bsd>BSD <small>three clauses</small></div></div></div>`,
			id, class, strings.Repeat("<div class=item>Other</div>", 40))
	}
	tab := showWidgets(t, "pickers.js", dropdown("plain", "")+dropdown("find", "search")+dropdown("many", "multiple search")+
		`<select id=native class="ui dropdown">`+colours+`</select>
		<p><div class="ui checkbox"><input id=box type=checkbox><label>Private</label></div>`)
	for _, id := range []string{"plain", "find"} {
		tab.Must("select", "#"+id, "MIT")
		wantJS(t, tab, id+"Value.value", "mit")
		tab.Must("select", "#"+id, "BSD")
		wantJS(t, tab, id+"Value.value", "bsd")
	}
	tab.Must("select", "#many", "MIT", "bsd")
	wantJS(t, tab, "manyValue.value", "mit,bsd")
	tab.Must("select", "#native", "Green")
	wantJS(t, tab, "native.value", "g")
	wantParts(t, tab.Fails(wire.CodeNotFound, "select", "#plain", "GPL", "--timeout", "1000").Quote, `"MIT-0"`)
	tab.Must("check", "#box")
	wantJS(t, tab, "box.checked", "true")
	tab.Must("uncheck", "text=Private")
	wantJS(t, tab, "box.checked", "false")
}

func TestUploadReachesTheServerThroughDropzone(t *testing.T) {
	tab := showWidgets(t, "pickers.js", `<div id=a class=zone>Click or drop</div><div id=b class="zone drop-only">Drop</div>`)
	for _, id := range []string{"a", "b"} {
		tab.Files[id+".txt"] = []byte("bytes")
		tab.Must("upload", "#"+id, id+".txt")
		awaitJS(tab, `document.cookie === "got=`+id+`.txt:bytes"`)
	}
}
