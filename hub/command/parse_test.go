package command

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pairhub/hub/wire"
)

func parse(words ...string) (Call, error) { return Find(words[0]).Parse(words[1:]) }

func errorText(err error) string { return err.Error() + "\n" + wire.AsError(err).Hint }

func TestWordsFindTheirParameters(t *testing.T) {
	for _, c := range []struct {
		words []string
		want  string
	}{
		{[]string{"fill", "--snapshot", "#a", "b", "c"}, `selector:["#a"] snapshot:["true"] timeout:["5000"] value:["b c"]`},
		{[]string{"fill", "#a", "b", "--timeout", "7", "c"}, `selector:["#a"] timeout:["7"] value:["b c"]`},
		{[]string{"fill", "#a", "b", "--TIMEOUT=7"}, `selector:["#a"] timeout:["7"] value:["b"]`},
		{[]string{"fill", "--value=a=b", " #a "}, `selector:["#a"] timeout:["5000"] value:["a=b"]`},
		{[]string{"fill", "#a", ""}, `selector:["#a"] timeout:["5000"] value:[""]`},
		{[]string{"type", "--", "--snapshot", "--"}, `text:["--snapshot --"]`},
		{[]string{"type", "-rf", "-5", "--- rule", " kept\r\n"}, `text:["-rf -5 --- rule  kept\r\n"]`},
		{[]string{"snapshot", "-c", "-C", "-d", "2"}, `compact:["true"] cursor-interactive:["true"] depth:["2"]`},
		{[]string{"click", "10", "20", "--button", "Right"}, `button:["right"] timeout:["5000"] x:["10"] y:["20"]`},
		{[]string{"scroll", "DOWN", "400"}, `amount:["400"] direction:["down"] wait:["1000"]`},
		{[]string{"wait", "250"}, `timeout:["250"]`},
		{[]string{"screenshot", "a/b.png"}, `path:["a/b.png"]`},
		{[]string{"screenshot", `a[href="/"]`, "b.PNG"}, `path:["b.PNG"] selector:["a[href=\"/\"]"]`},
		{[]string{"prettyscreenshot", "--hide", ".a", ".b", "c.png"}, `hide:[".a" ".b"] path:["c.png"]`},
		{[]string{"upload", "#a", "b c", "d"}, `files:["b c" "d"] selector:["#a"] timeout:["5000"]`},
		{[]string{"download", "@e3"}, `url:["@e3"]`},
		{[]string{" GoTo ", " Example.com\n"}, `url:["https://example.com/"]`},
		{[]string{"tab-each", "snapshot", "-i", "--find", "a"}, `command:["snapshot" "-i" "--find" "a"]`},
		{[]string{"tab-each", "type", "--", "--snapshot"}, `command:["type" "--" "--snapshot"]`},
	} {
		call, err := parse(c.words...)
		var got []string
		for _, name := range slices.Sorted(maps.Keys(call.Args)) {
			got = append(got, fmt.Sprintf("%s:%q", name, call.Args[name]))
		}
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%q gives %q and %v, want %s", c.words, call.Args, err, c.want)
		}
	}
}

func TestAMisuseNamesItsCause(t *testing.T) {
	for line, want := range map[string]string{
		"goto":                              "Missing url. Usage: goto <url> [--snapshot]",
		"goto a.test b.test":                "Unexpected argument: b.test",
		"goto a.test --snapshop":            "Unknown goto flag: --snapshop",
		"snapshot -x":                       "Unknown snapshot flag: -x",
		"goto a.test --snapshot=false":      "--snapshot takes no value",
		"snapshot --find":                   "--find needs a value",
		"snapshot --find -i":                "--find needs a value",
		"snapshot --find=":                  "find is empty",
		"snapshot -d 1 --depth 2":           "--depth is given twice",
		"click #a --count 4":                "count must be a whole number from 1 to 3",
		"is shiny #a":                       "state must be one of: visible, hidden",
		"tab 0":                             "id must be a tab's number",
		"type" + strings.Repeat(" a", 1001): "More than 1000 arguments",
	} {
		if _, err := parse(strings.Fields(line)...); !wire.HasCode(err, wire.CodeUsage) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v, want %q", line, err, want)
		}
	}
}

func TestNoSecretIsInAnErrorOrInWhatIsShown(t *testing.T) {
	for _, line := range []string{
		"fill #a hunter2", "fill #a --hunter2", "fill #a b --snapshot=hunter2", "fill #a b --timeout hunter2",
		"type hunter2", "press a hunter2", "select #a hunter2", "dialog-accept hunter2", "js hunter2", "eval hunter2",
		"cookie a=hunter2", "cookie a hunter2", "header A: hunter2", "storage set a hunter2", "storage hunter2",
		"chain hunter2", "tab-each type hunter2", "wait --url https://a.test/?token=hunter2",
		"goto https://ada:hunter2@a.test", "goto ada:hunter2@a.test", "goto a.test/?password=hunter2",
		"goto https://ada:hunter2@[", "goto ada:hunter2@[", "goto https://ada:hunter2/x@a.test",
		"goto a.test https://ada:hunter2@a.test", "goto a.test ada:hunter2@a.test", "goto a.test --password=hunter2",
	} {
		var told string
		if call, err := parse(strings.Fields(line)...); err != nil {
			told = errorText(err)
		} else {
			told = strings.Join(call.Shown(false), " ")
		}
		if strings.Contains(told, "hunter2") {
			t.Errorf("%s is told as: %s", line, told)
		}
	}
}

func TestOnlyTypedTextIsEverShownInClear(t *testing.T) {
	for line, want := range map[string]string{
		"fill #a Ada --snapshot": "#a Ada --snapshot", "cookie a=b": wire.Redacted, "js 1+1": wire.Redacted,
	} {
		call, _ := parse(strings.Fields(line)...)
		if got := strings.Join(call.Shown(true), " "); got != want {
			t.Errorf("%s is shown as %q, want %q", line, got, want)
		}
	}
}

// FuzzArguments holds that any words are refused as a misuse, or parsed to what Words spells again.
func FuzzArguments(f *testing.F) {
	for _, spec := range All() {
		f.Add(spec.Name, strings.Join(spec.Example, "\x00"))
	}
	f.Add("fill", "--\x00#a\x00--snapshot\x00\x00a=b\n")
	f.Add("select", "--value=\x00--value\x00-\x00--selector=--")
	f.Fuzz(func(t *testing.T, name, joined string) {
		spec := Find(name)
		if spec == nil {
			return
		}
		var words []string
		if joined != "" {
			words = strings.Split(joined, "\x00")
		}
		call, err := spec.Parse(words)
		if err != nil {
			if !wire.HasCode(err, wire.CodeUsage) || wire.Printable(errorText(err)) != errorText(err) {
				t.Fatalf("%q gives %#v", words, err)
			}
			return
		}
		again, err := spec.Parse(spec.Words(call.Args))
		if err != nil || !reflect.DeepEqual(again.Args, call.Args) {
			t.Fatalf("%q gives %q, which is read back as %q, %v", words, call.Args, again.Args, err)
		}
		if shown := strings.Join(call.Shown(true), " "); wire.Printable(shown) != shown || strings.Contains(shown, "\n") {
			t.Fatalf("%q is shown as %q", words, shown)
		}
	})
}
