package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// releaseEvery is how many messages may keep their objects alive in the page.
const releaseEvery = 100

type consoleLine struct {
	text    string
	problem bool
}

// loggedValue is an argument of a console call.
type loggedValue struct {
	Type, Subtype, Description string
	Value                      json.RawMessage
	Preview                    *struct {
		Overflow   bool
		Properties []struct{ Name, Value string }
	}
}

type consoleEvent struct {
	Type string
	Args []loggedValue
}

type exceptionEvent struct {
	ExceptionDetails struct {
		Text      string
		Exception loggedValue
	}
}

type browserLogEvent struct {
	Entry struct{ Source, Level, Text, URL string }
}

func (t *tab) followConsole(session *chromium.Session) {
	count := 0
	log := func(level, text string) {
		if count++; count%releaseEvery == 0 {
			session.Send(proto.RuntimeReleaseObjectGroup{ObjectGroup: "console"})
		}
		line := "[" + level + "] " + wire.Printable(wire.Redact(clip(text)))
		problem := level == "error" || level == "warning" || level == "assert"
		t.logs.console.add(consoleLine{text: stamped(line), problem: problem})
		t.notify(wire.Notice{Type: wire.ConsoleLine, Title: line})
	}
	on(t, session, "Runtime.consoleAPICalled", func(event *consoleEvent) {
		words := make([]string, len(event.Args))
		for i, arg := range event.Args {
			words[i] = arg.String()
		}
		log(event.Type, strings.Join(words, " "))
	})
	on(t, session, "Runtime.exceptionThrown", func(event *exceptionEvent) {
		log("error", event.ExceptionDetails.Text+" "+event.ExceptionDetails.Exception.String())
	})
	on(t, session, "Log.entryAdded", func(event *browserLogEvent) {
		// A worker's own session has reported its messages.
		if entry := event.Entry; entry.Source != "worker" && entry.Level != "verbose" {
			if entry.Source == "network" {
				entry.Text += " " + entry.URL
			}
			log(entry.Level, entry.Text)
		}
	})
	session.Send(proto.RuntimeEnable{})
	session.Send(proto.LogEnable{})
}

func (v loggedValue) String() string {
	var text string
	switch {
	case v.Type == "string" && json.Unmarshal(v.Value, &text) == nil:
		return text
	case v.Preview == nil || v.Subtype != "" && v.Subtype != "array":
		return cmp.Or(v.Description, string(v.Value), v.Type)
	}
	var members []string
	for _, property := range v.Preview.Properties {
		switch {
		case v.Subtype == "array":
			members = append(members, property.Value)
		case wire.IsSecretName(property.Name):
			members = append(members, property.Name+": "+wire.Redacted)
		default:
			members = append(members, property.Name+": "+property.Value)
		}
	}
	if v.Preview.Overflow {
		members = append(members, "…")
	}
	if v.Subtype == "array" {
		return "[" + strings.Join(members, ", ") + "]"
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (t *turn) listConsole(context.Context) (wire.Outcome, error) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	if t.job.Args.Has("clear") {
		t.logs.console.clear()
		return said("Console buffer cleared.")
	}
	onlyProblems := t.job.Args.Has("errors")
	var lines []string
	for _, line := range t.logs.console.all() {
		if line.problem || !onlyProblems {
			lines = append(lines, line.text)
		}
	}
	if onlyProblems {
		return listing(lines, "(no console errors)")
	}
	return listing(lines, "(no console messages)")
}
