package page

import (
	"context"
	"strconv"
	"strings"
	"time"

	"pairhub/hub/wire"
)

// openingTime is how long a dropdown gets to show its options before we search for one.
const openingTime = 300 * time.Millisecond

// dropdown is a select element, in which the script does the choosing, or a custom widget.
type dropdown struct {
	Ref                int
	Target             wire.Target
	IsNative, IsSecret bool
}

// sighting is what a custom dropdown shows of one option.
type sighting struct {
	Ref                         int
	IsChosen, IsOpen, CanSearch bool
}

// choose is select.
func (p *Page) choose(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	selector, values := job.Args.Text("selector"), job.Args["value"]
	var list dropdown
	w, err := a.prepare(ctx, selector, "beginSelect", &list, values)
	if err != nil {
		return a.end("", err)
	}
	a.setTarget(ctx, w, list.Target)
	target := a.outcome.Target
	if list.IsNative {
		err = unlessReaction(w.act(ctx, "chooseNatively", nil))
	} else {
		err = a.chooseInWidget(ctx, w, values)
	}
	a.outcome.TypedInClear = !list.IsSecret
	if !wire.HasCode(err, wire.CodeWouldSubmit) {
		a.outcome.Target = target
	}
	if list.IsSecret {
		return a.end("Selected an option in "+selector, err)
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return a.end("Selected "+strings.Join(quoted, ", ")+" in "+selector, err)
}

func (a *action) chooseInWidget(ctx context.Context, w *world, values []string) error {
	var err error
	for _, value := range values {
		if err = a.pick(ctx, w, value); err != nil {
			break
		}
	}
	if !wire.HasCode(err, wire.CodeWouldSubmit) && !a.closeDropdown(ctx, w) {
		a.outcome.Footer = "The dropdown is still open, and may apply the choice only on closing. Click outside it."
	}
	return err
}

// closeDropdown reports whether the dropdown is closed. Some apply the choice
// only then, and an open one covers the page.
func (a *action) closeDropdown(ctx context.Context, w *world) bool {
	staysOpen := func() (isOpen bool) {
		_ = w.call(ctx, "dropdownStaysOpen", &isOpen) // A page that has gone has no dropdown.
		return isOpen
	}
	if !staysOpen() {
		return true
	}
	if w.call(ctx, "focusDropdown", nil) == nil {
		_ = a.page.send(ctx, chordOf("Escape").events()...) // What counts is whether it closes.
	}
	isClosed, _ := poll(ctx, time.Now().Add(reactionTime/2), func() (bool, error) { return !staysOpen(), nil })
	return isClosed
}

func (a *action) pick(ctx context.Context, w *world, value string) error {
	var seen sighting
	err := a.reveal(ctx, w, value, &seen)
	if err != nil || seen.IsChosen {
		return err
	}
	if seen.Ref == 0 {
		if seen.CanSearch {
			_ = a.search(ctx, w, "") // The missing option is the failure to report.
		}
		return w.call(ctx, "noSuchOption", nil)
	}
	// Opening may have used up the time, and a list that is still filling draws its options anew.
	a.deadline = time.Now().Add(max(time.Until(a.deadline), reactionTime))
	for {
		err = a.leftClick(ctx, refSelector(seen.Ref))
		if !wire.HasCode(err, wire.CodeStaleRef) || time.Now().After(a.deadline) {
			break
		}
		if err := a.lookFor(ctx, w, value, &seen, a.deadline); err != nil {
			return err
		}
		if seen.Ref == 0 {
			return w.call(ctx, "noSuchOption", nil)
		}
	}
	if err != nil {
		return err
	}
	isTaken, err := w.expect(ctx, "hasTakenPick")
	if err == nil && !isTaken {
		return wire.Fail(wire.CodeMismatch, "Clicked the option, but the dropdown does not show it as chosen",
			"Take a snapshot to see what it did.")
	}
	return err
}

// reveal opens the dropdown and searches it, as far as it takes to see the option.
func (a *action) reveal(ctx context.Context, w *world, value string, seen *sighting) error {
	if err := a.lookFor(ctx, w, value, seen, time.Now()); err != nil || seen.Ref != 0 || seen.IsChosen {
		return err
	}
	if !seen.IsOpen {
		if err := a.open(ctx, w); err != nil {
			return err
		}
	}
	if err := a.lookFor(ctx, w, value, seen, time.Now().Add(openingTime)); err != nil || seen.Ref != 0 || seen.IsChosen {
		return err
	}
	if seen.CanSearch {
		if err := a.search(ctx, w, value); err != nil {
			return err
		}
	}
	return a.lookFor(ctx, w, value, seen, a.deadline)
}

func (a *action) lookFor(ctx context.Context, w *world, value string, seen *sighting, deadline time.Time) error {
	_, err := poll(ctx, deadline, func() (bool, error) {
		*seen = sighting{}
		err := w.call(ctx, "findOption", seen, value)
		return seen.Ref != 0 || seen.IsChosen, err
	})
	return err
}

func (a *action) open(ctx context.Context, w *world) error {
	var opener int
	if err := w.call(ctx, "dropdownOpener", &opener); err != nil {
		return err
	}
	if opener == 0 {
		return a.page.send(ctx, chordOf("ArrowDown").events()...)
	}
	return a.leftClick(ctx, refSelector(opener))
}

// search replaces the text of the dropdown's search box.
func (a *action) search(ctx context.Context, w *world, text string) error {
	var held *string
	text = strings.Join(strings.Fields(text), " ") // A line break would submit the form.
	// Deleting in an empty box would remove a chosen item.
	if err := w.call(ctx, "selectSearch", &held); err != nil || held == nil || *held == text {
		return err
	}
	// Older widgets search when a key comes up.
	return a.page.send(ctx, append(overwrite(text), chordOf("End").events()...)...)
}
