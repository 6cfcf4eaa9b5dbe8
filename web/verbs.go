package web

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// verbTable has a line for each command that reads better than "ran <command>":
// its verb in three forms, and what follows. There, $element is what it acted
// on, $first its first argument and $value the others.
const verbTable = `goto: open, opened, opening: $address
newtab: open, opened, opening: a new tab[ at $address]
back: go, went, going: back
forward: go, went, going: forward
reload: reload, reloaded, reloading: the page
wait: wait, waited, waiting: for[ $first]
snapshot: look, looked, looking: over the page
text: read, read, reading: the text[ of $first]
html: read, read, reading: the HTML[ of $first]
links: list, listed, listing: the links
forms: list, listed, listing: the forms
url: check, checked, checking: the address
console: read, read, reading: the console
network: list, listed, listing: the requests
click: click, clicked, clicking: $element
fill: fill, filled, filling: $element[ with $value]
select: set, set, setting: $element[ to $value]
check: tick, ticked, ticking: $element
uncheck: untick, unticked, unticking: $element
hover: point, pointed, pointing: at $element
drag: drag, dragged, dragging: $element[ to $value]
type: type, typed, typing: $first
press: press, pressed, pressing: $first
scroll: scroll, scrolled, scrolling: the page[ $first][ $value]
upload: upload, uploaded, uploading: $value to $element
download: download, downloaded, downloading: $address
screenshot: take, took, taking: a screenshot
pdf: print, printed, printing: the page to a PDF
dialog-accept: accept, accepted, accepting: the dialog
dialog-dismiss: dismiss, dismissed, dismissing: the dialog
js: run, ran, running: a script
eval: run, ran, running: a script
chain: run, ran, running: a chain[ of $first]
tabs: list, listed, listing: the tabs
tab: switch, switched, switching: to tab $first
closetab: close, closed, closing: a tab
help: read, read, reading: the help
inbox: read, read, reading: your notes
handoff: ask, asked, asking: for your help
resume: wait, waited, waiting: for you to hand back`

type verb struct{ base, past, present, object string }

var verbs = sync.OnceValue(func() map[string]verb {
	table := map[string]verb{}
	for line := range strings.SplitSeq(verbTable, "\n") {
		columns := strings.Split(line, ": ")
		forms := strings.Split(columns[1], ", ")
		table[columns[0]] = verb{forms[0], forms[1], forms[2], columns[2]}
	}
	return table
})

// predicate tells what a command does, did or failed to do, with no subject.
func predicate(e wire.Event) sentence {
	v, known := verbs()[e.Command]
	object := objectOf(e, v.object)
	if !known || object == nil {
		v, object = verb{base: "run", past: "ran", present: "running"}, say("#", commandLine(e))
	}
	lead := v.past
	switch outcome := outcomeOf(e); {
	case e.Type == wire.CommandStarted:
		lead = "is " + v.present
	case outcome == refused:
		lead = "was not allowed to " + v.base
	case outcome == failed:
		lead = "could not " + v.base
	}
	return append(say(lead+" "), object...)
}

// objectOf fills a verb's object, leaving out each [part] that lacks its value.
// It is nil if any other value is lacking.
func objectOf(e wire.Event, pattern string) sentence {
	words := positional(e)
	first, value := "", ""
	if len(words) > 0 {
		first, value = words[0], strings.Join(words[1:], " ")
	}
	values := map[string]sentence{
		"first": quoted(first), "value": quoted(value), "address": quoted(shortURL(first)),
		"element": elementOf(e.Target, first),
	}
	if e.Command == "wait" {
		values["first"] = waitedFor(e, first)
	}
	var object sentence
	for i, stretch := range strings.Split(strings.ReplaceAll(pattern, "]", "["), "[") {
		filled := fill(stretch, values)
		if optional := i%2 == 1; filled == nil && !optional {
			return nil
		}
		object = append(object, filled...)
	}
	return object
}

func fill(pattern string, values map[string]sentence) sentence {
	stretches := strings.Split(pattern, "$")
	filled := say(stretches[0])
	for _, stretch := range stretches[1:] {
		name, _, _ := strings.Cut(stretch, " ")
		if values[name] == nil {
			return nil
		}
		filled = slices.Concat(filled, values[name], say(stretch[len(name):]))
	}
	return filled
}

func quoted(text string) sentence {
	switch {
	case text == "":
		return nil
	case strings.HasPrefix(text, wire.Redacted):
		return say("hidden text")
	}
	return say("#", text)
}

func waitedFor(e wire.Event, selector string) sentence {
	if i := slices.IndexFunc(e.Args, func(word string) bool { return word == "--text" || word == "--url" }); i >= 0 {
		return quoted(e.Args[min(i+1, len(e.Args)-1)])
	}
	if strings.Trim(selector, "0123456789") == "" {
		return say("the page")
	}
	return quoted(selector)
}

// elementOf names an element as a person would, or else by its selector.
func elementOf(target *wire.Target, selector string) sentence {
	if target == nil || target.Name == "" {
		if strings.Trim(selector, "0123456789") == "" && selector != "" {
			return say("a point on the page")
		}
		return quoted(selector)
	}
	role := cmp.Or(target.Role, "element")
	switch role {
	case "textbox", "searchbox", "spinbutton":
		role = "field"
	case "combobox", "listbox":
		role = "list"
	case "generic":
		role = "element"
	}
	return sentence{{plain, "the " + role + " "}, {what, target.Name}}
}

// positional drops the flags, and their values, from a command's arguments.
func positional(e wire.Event) []string {
	spec := command.Find(e.Command)
	if spec == nil {
		return nil
	}
	var words []string
	for i := 0; i < len(e.Args); i++ {
		flag := find(spec.Params, func(p command.Param) bool { return p.Flag && e.Args[i] == "--"+p.Name })
		switch {
		case flag == nil:
			words = append(words, e.Args[i])
		case flag.Kind != command.Switch:
			i++
		}
	}
	return words
}

func commandLine(e wire.Event) string {
	return strings.Join(append([]string{e.Command}, e.Args...), " ")
}

// activity tells a command on its agent's card: "Clicking the button Save".
func activity(e wire.Event) sentence {
	told := predicate(e)
	told[0].text = capital(strings.TrimPrefix(told[0].text, "is "))
	return told
}
