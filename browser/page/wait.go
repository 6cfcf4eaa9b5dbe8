package page

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"pairhub/hub/wire"
)

// wait is for an element or a text to come or go.
func (p *Page) wait(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	selector, text, gone := job.Args.Text("selector"), job.Args.Text("text"), job.Args.Has("gone")
	if selector == "" && strings.TrimSpace(text) == "" {
		return a.end("", wire.Usage("Usage: wait <selector>, or wait --text <text>", "Say what to wait for."))
	}
	subject := "Element " + selector
	if text != "" {
		subject = "Text " + strconv.Quote(text)
	}
	met, err := poll(ctx, a.deadline, func() (bool, error) {
		shown, err := p.shows(ctx, selector, text)
		if gone && (wire.HasCode(err, wire.CodeStaleRef) || errors.Is(err, errFrameGone)) {
			return true, nil
		}
		return err == nil && shown != gone, err
	})
	const hint = "Take a snapshot to see what is there, or allow more time."
	switch timeout := job.Args.Int("timeout"); {
	case err != nil:
		return a.end("", err)
	case met && gone:
		return a.end(subject+" is gone", nil)
	case met:
		return a.end(subject+" appeared", nil)
	case gone:
		return a.end("", wire.Fail(wire.CodeTimeout, fmt.Sprintf("%s is still there after %dms", subject, timeout), hint))
	default:
		return a.end("", wire.Fail(wire.CodeNotFound, fmt.Sprintf("%s did not appear within %dms", subject, timeout), hint))
	}
}

// shows looks for a text in every visible frame, unless a selector says where.
func (p *Page) shows(ctx context.Context, selector, text string) (shown bool, err error) {
	if selector != "" {
		_, err = p.callAbout(ctx, selector, "shows", &shown, text)
		return shown, err
	}
	return p.current().walk(ctx, func(f *frame, isVisible bool) (shown bool, err error) {
		if isVisible {
			err = f.call(ctx, "shows", &shown, "", text)
		}
		return shown, err
	})
}

func (p *Page) is(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	var holds bool
	if _, err := p.callAbout(ctx, job.Args.Text("selector"), "is", &holds, job.Args.Text("state")); err != nil {
		return wire.Outcome{}, err
	}
	return wire.Outcome{Text: strconv.FormatBool(holds)}, nil
}
