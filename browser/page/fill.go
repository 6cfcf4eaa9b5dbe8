package page

import (
	"context"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// field is a focused field or editor, with the way to replace its text.
type field struct {
	Ref, FrameRef    int
	Target           wire.Target
	IsSecret, IsCode bool
	// Method is "set" for a value that the script sets, "type" for a field
	// whose text is selected, "editor", or "part" for a selected piece of an editor.
	Method string
	// Text is the value as the field is to hold it.
	Text string
	readBack
}

// readBack compares what a field holds with what it was given.
type readBack struct {
	Matches bool
	// Limit is the maxlength that cut the text.
	Limit int
	// Held is empty for a secret field.
	Held string
}

func (p *Page) fill(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	selector, value := job.Args.Text("selector"), withPlainLineEnds(job.Args.Text("value"))
	var into field
	w, err := a.prepare(ctx, selector, "beginFill", &into, value)
	if err == nil && into.FrameRef != 0 {
		// Some editors are the body of a frame.
		var inner *frame
		if inner, err = w.frame().child(ctx, into.FrameRef); err == nil {
			w, err = inner.callIn(ctx, "beginFill", &into, "body", value)
		}
	}
	if err != nil {
		if w != nil {
			w.endWatch() // An abandoned call may yet begin one, which would stop the person's typing.
		}
		return a.end("", err)
	}
	a.setTarget(ctx, w, into.Target)
	a.outcome.TypedInClear = !into.IsSecret
	if err := notSent(ctx); err != nil {
		w.endWatch()
		return a.end("", err)
	}
	switch into.Method {
	case "set":
		err = w.act(ctx, "setField", &into.readBack)
	case "type":
		err = w.sendWatched(ctx, &into.readBack, overwrite(into.Text)...)
	default:
		err = fillEditor(ctx, w, &into)
	}
	if err == nil && into.Matches && (into.Method == "editor" || into.Method == "part") {
		// Editors indent and close brackets by themselves, so a caller has reason to wonder.
		return a.end("Filled "+selector+" (read back from the editor: it matches)", nil)
	}
	if err != nil || into.Matches {
		return a.end("Filled "+selector, unlessReaction(err))
	}
	message := "Filled " + selector + ", but it holds something else now"
	hint := "The page changed or refused the text. If it only reformatted it, go on; otherwise try type."
	if into.Limit > 0 {
		message, hint = fmt.Sprintf("%s: it takes at most %d characters", message, into.Limit), "Give it a shorter text."
	}
	return a.end("", wire.Fail(wire.CodeMismatch, message, hint).Quoting(into.Held))
}

// overwrite returns the input that replaces the selection.
func overwrite(text string) []chromium.Request {
	if text == "" {
		return chordOf("Delete").events()
	}
	return []chromium.Request{proto.InputInsertText{Text: text}}
}

// fillEditor works as a person does, because each editor keeps its own idea of
// the text and the selection: select all, delete, paste.
func fillEditor(ctx context.Context, w *world, into *field) error {
	p, selectAll := w.page, chordOf("ControlOrMeta", "a").events()
	isTaken := false
	if into.Method == "editor" {
		for _, events := range [][]chromium.Request{selectAll, chordOf("Backspace").events()} {
			if err := w.act(ctx, "keepsFocus", nil); err != nil {
				return err
			}
			if err := p.send(ctx, events...); err != nil {
				return err
			}
		}
		if err := w.act(ctx, "pasteIntoEditor", &isTaken); err != nil {
			return err
		}
	}
	if !isTaken {
		if err := p.send(ctx, overwrite(into.Text)...); err != nil {
			return err
		}
	}
	_, err := poll(ctx, time.Now().Add(reactionTime), func() (bool, error) {
		if into.IsCode {
			if err := p.send(ctx, selectAll...); err != nil {
				return false, err
			}
			// The cursor ends up behind the text, where the next key would otherwise replace it all.
			defer func() { _ = p.send(ctx, chordOf("ArrowRight").events()...) }()
		}
		err := w.call(ctx, "readEditor", &into.readBack)
		return into.Matches, err
	})
	return err
}
