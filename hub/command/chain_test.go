package command

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pairhub/hub/wire"
)

func listsOf(steps []wire.Request) (lists [][]string) {
	for _, step := range steps {
		lists = append(lists, append([]string{step.Command}, step.Args...))
	}
	return lists
}

func TestEachWayToWriteAChainGivesTheSameSteps(t *testing.T) {
	want := [][]string{{"fill", "#a", "b | c"}, {"tab", "2"}}
	for _, text := range []string{
		`fill #a "b | c" | tab 2`,
		`| fill #a "b | c" | | tab 2 |`,
		"\ufefffill #a \"b | c\"\r\n\r\n\ttab\t2 \r\n",
		"fill #a \"b | c\" |\rtab 2\r",
		`[["fill","#a","b | c"],["tab",2]]`,
		"\ufeff\r\n[\r\n [\"fill\", \"#a\", \"b | c\"],\r\n [\"tab\", \"2\"]\r\n]\r\n",
	} {
		if steps, err := ParseChain(text); err != nil || !reflect.DeepEqual(listsOf(steps), want) {
			t.Errorf("%q gives %q, %v", text, listsOf(steps), err)
		}
	}
}

func TestQuotesGroupAWordAndStayInsideOne(t *testing.T) {
	for word, want := range map[string]string{
		`""`: "", `"a \"b\" \\ \n"`: `a "b" \ \n`, `a|b`: "a|b", `"|"`: "|", `it's`: "it's", "\"a\r\nb\"": "a\nb",
		`role=button[name="Sign | in"]`: `role=button[name="Sign | in"]`, `[a="b\"c"]`: `[a="b\"c"]`,
	} {
		if steps, err := ParseChain("type " + word); err != nil || !reflect.DeepEqual(listsOf(steps), [][]string{{"type", want}}) {
			t.Errorf("%s gives %q, %v", word, listsOf(steps), err)
		}
	}
}

func TestABadChainIsRefusedWithoutBeingQuoted(t *testing.T) {
	for text, want := range map[string]string{
		" | ":                                "1 to 50 steps, not 0",
		"[]":                                 "1 to 50 steps, not 0",
		strings.Repeat("type hunter2\n", 51): "1 to 50 steps, not 51",
		`url | type "hunter2`:                "Step 2 of the chain has an unclosed double quote",
		`[["type","hunter2"],[]]`:            "Step 2 of the chain is empty",
		"[[\"url\"],\n[\"type\",hunter2]]":   "not valid JSON: see line 2",
		`["type","hunter2"]`:                 "not a JSON array of arrays",
		`[["type",{"a":"hunter2"}]]`:         "not a JSON array of arrays",
	} {
		_, err := ParseChain(text)
		if !wire.HasCode(err, wire.CodeUsage) || !strings.Contains(err.Error(), want) || strings.Contains(errorText(err), "hunter2") {
			t.Errorf("%.40q gives %v, want %q", text, err, want)
		}
	}
}

// FuzzChains holds that the steps of any chain can be written in both forms, and read back.
func FuzzChains(f *testing.F) {
	f.Add("\ufeffgoto a.test |\r\nfill role=textbox[name=\"A b\"] \"c \\\" d\"")
	f.Add(`[["tab",1],["type","a\\","|",true]]`)
	f.Fuzz(func(t *testing.T, text string) {
		steps, err := ParseChain(text)
		if err != nil && !wire.HasCode(err, wire.CodeUsage) || err == nil && (len(steps) == 0 || len(steps) > wire.MaxSteps) {
			t.Fatalf("%d steps, and %#v", len(steps), err)
		}
		if err != nil || !utf8.ValidString(text) {
			return
		}
		lists := listsOf(steps)
		asJSON, _ := json.Marshal(lists)
		forms := []string{string(asJSON)}
		var piped strings.Builder
		for _, words := range lists {
			for _, word := range words {
				fmt.Fprintf(&piped, `"%s" `, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word))
			}
			piped.WriteString("| ")
		}
		if !strings.Contains(piped.String(), "\r\n") { // The pipe form reads that as a line feed.
			forms = append(forms, piped.String())
		}
		for _, form := range forms {
			if again, err := ParseChain(form); err != nil || !reflect.DeepEqual(listsOf(again), lists) {
				t.Fatalf("%q is read back from %q as %q, %v", lists, form, listsOf(again), err)
			}
		}
	})
}
