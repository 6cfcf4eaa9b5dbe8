package page

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"pairhub/hub/wire"
)

const mostTypedCharacters = 10_000

// focus is the element that keys go to.
type focus struct {
	Ref, FrameRef                  int
	Target                         wire.Target
	TakesText, IsSecret            bool
	SubmitsOnEnter, SubmitsOnSpace bool
	IsInForm, HasForms             bool

	world *world
}

func (f *focus) isClear() bool { return f.TakesText && !f.IsSecret }

// wouldSubmit counts Control+Enter too, which many forms take from a textarea.
func (f *focus) wouldSubmit(keys chord) bool {
	switch keys.last().name {
	case "Enter":
		return f.SubmitsOnEnter || f.IsInForm && keys.isShortcut()
	case " ":
		return f.SubmitsOnSpace
	}
	return false
}

func (p *Page) focused(ctx context.Context) (*focus, error) {
	for f := p.top(); ; {
		at := &focus{}
		var err error
		if at.world, err = f.callIn(ctx, "focus", at); err != nil || at.FrameRef == 0 {
			return at, err
		}
		if f, err = f.child(ctx, at.FrameRef); err != nil {
			return nil, err
		}
	}
}

func (a *action) beginKeys(ctx context.Context) (*focus, error) {
	a.page.interceptChoosers()
	at, err := a.page.focused(ctx)
	if err != nil {
		return nil, err
	}
	a.setTarget(ctx, at.world, at.Target)
	return at, notSent(ctx)
}

func (p *Page) press(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	keys, err := parseChord(job.Args.Text("key"))
	if err != nil {
		return a.end("", err)
	}
	a.outcome.TypedInClear = !keys.typesCharacter()
	at, err := a.beginKeys(ctx)
	if err != nil {
		return a.end("", err)
	}
	isSpace := keys.last().name == " " && !at.IsSecret
	a.outcome.TypedInClear = a.outcome.TypedInClear || at.isClear() || isSpace
	if job.StopBeforeSubmit && at.wouldSubmit(keys) {
		return a.end("", wouldSubmit())
	}
	opened := p.nextChooser()
	switch keys.editingCommand() {
	case "copy", "cut", "paste":
		err = p.useClipboard(ctx, at.world, keys)
	default:
		err = p.send(ctx, keys.events()...)
	}
	a.mentionChooser(opened)
	if at.IsSecret && keys.typesCharacter() {
		return a.end("Pressed a key", unlessReaction(err))
	}
	return a.end("Pressed "+job.Args.Text("key"), unlessReaction(err))
}

// useClipboard presses a shortcut that the script serves from the tab's own clipboard.
func (p *Page) useClipboard(ctx context.Context, w *world, keys chord) error {
	p.mu.Lock()
	held := p.clipboard
	p.mu.Unlock()
	if err := w.call(ctx, "watchClipboard", nil, held); err != nil {
		w.endWatch()
		return err
	}
	var report struct {
		Text          string
		PastedNothing bool
	}
	if err := w.sendWatched(ctx, &report, keys.events()...); err != nil {
		return err
	}
	if report.PastedNothing {
		return wire.Fail(wire.CodePageRefused, "Nothing has been copied by key in this tab",
			"Each tab has a clipboard of its own. Use fill or type for other text.")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clipboard = report.Text
	return nil
}

func withPlainLineEnds(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

func (p *Page) typeText(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	text := withPlainLineEnds(job.Args.Text("text"))
	total := utf8.RuneCountInString(text)
	if total > mostTypedCharacters {
		return a.end("", wire.Fail(wire.CodeTooLarge,
			fmt.Sprintf("type takes at most %d characters", mostTypedCharacters), "Use fill for long text."))
	}
	at, err := a.beginKeys(ctx)
	if err != nil {
		return a.end("", err)
	}
	if job.StopBeforeSubmit && typingWouldSubmit(at, text) {
		return a.end("", wouldSubmit())
	}
	typed, err := a.typeKeys(ctx, at, text)
	switch {
	case typed < total:
		return a.end(fmt.Sprintf("Typed %d of %d characters before the page interrupted", typed, total), unlessReaction(err))
	case !at.TakesText:
		a.outcome.Footer = "No text field had the focus. To enter text, click a field first or use fill."
	}
	return a.end(fmt.Sprintf("Typed %d characters", typed), unlessReaction(err))
}

// typingWouldSubmit assumes the worst about where a Tab leads.
func typingWouldSubmit(at *focus, text string) bool {
	here, elsewhere, _ := strings.Cut(text, "\t")
	return at.SubmitsOnEnter && strings.Contains(here, "\n") || at.SubmitsOnSpace && strings.Contains(here, " ") ||
		at.HasForms && strings.ContainsAny(elsewhere, "\n ")
}

// typeKeys waits for each key, because a page may answer one by moving the focus.
func (a *action) typeKeys(ctx context.Context, start *focus, text string) (typed int, err error) {
	// A last Enter may take the page away, and tells nothing about where the rest went.
	body, hasEnter := strings.CutSuffix(text, "\n")
	for _, character := range body {
		if a.job.StopBeforeSubmit && character == '\n' {
			if err := a.checkEnter(ctx, typed); err != nil {
				return typed, err
			}
		}
		typed++
		if err := a.page.send(ctx, chord{keyFor(character)}.events()...); err != nil {
			return typed, err
		}
	}
	end, err := a.page.focused(ctx)
	if err != nil {
		return typed, err
	}
	a.outcome.TypedInClear = start.isClear() && end.isClear() && end.Ref == start.Ref && !strings.Contains(body, "\t")
	if !hasEnter {
		return typed, nil
	}
	if a.job.StopBeforeSubmit {
		if err := a.checkEnter(ctx, typed); err != nil {
			return typed, err
		}
	}
	return typed + 1, a.page.send(ctx, chordOf("Enter").events()...)
}

// checkEnter stops an Enter that would submit because the page has moved the focus. It is
// too late for CodeWouldSubmit, after which all the text would be typed again.
func (a *action) checkEnter(ctx context.Context, typed int) error {
	at, err := a.page.focused(ctx)
	if err != nil || !at.SubmitsOnEnter {
		return err
	}
	return wire.Fail(wire.CodePageRefused,
		fmt.Sprintf("Typed %d characters, and stopped before a line break that would submit a form", typed),
		"Use 'press Enter' to submit it.")
}
