package page

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"pairhub/hub/wire"
)

// scrolling is what one scroll did, in pixels.
type scrolling struct {
	Moved, Position, Room int
	// PaneRef is the element that scrolled, unless it was the page.
	PaneRef  int
	FrameRef int
	// Wheeled says that a script took the wheel, and nothing was measured.
	Wheeled bool
}

// elementTime is how long a command without --timeout waits for its element.
const elementTime = 5 * time.Second

func (p *Page) scroll(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	a.deadline = time.Now().Add(elementTime)
	selector, direction, amount := job.Args.Text("selector"), job.Args.Text("direction"), job.Args.Int("amount")
	if selector != "" && direction == "" && amount == 0 && !job.Args.Has("times") {
		var shown struct{ Target wire.Target }
		w, err := a.prepare(ctx, selector, "scrollTo", &shown)
		if err == nil {
			a.setTarget(ctx, w, shown.Target)
		}
		return a.end("Scrolled "+selector+" into view", err)
	}
	if amount > 0 {
		direction = cmp.Or(direction, "down")
	}
	direction = cmp.Or(direction, "bottom")

	var last scrolling
	moved, wheeled := 0, false
	for range max(1, job.Args.Int("times")) {
		last = scrolling{}
		w, err := a.prepare(ctx, selector, "scrollBy", &last, direction, amount)
		if err == nil && last.FrameRef != 0 {
			var inner *frame
			if inner, err = w.frame().child(ctx, last.FrameRef); err == nil {
				err = inner.call(ctx, "scrollBy", &last, "", direction, amount)
			}
		}
		if err == nil && job.Args.Has("times") {
			err = pause(ctx, time.Duration(job.Args.Int("wait"))*time.Millisecond)
		}
		if err != nil {
			return a.end("", err)
		}
		moved, wheeled = moved+last.Moved, wheeled || last.Wheeled
	}

	text := fmt.Sprintf("Scrolled %s %dpx", direction, moved)
	switch {
	case wheeled:
		return a.end("Turned the wheel ("+direction+"). The page scrolls this pane itself: take a snapshot to see how far", nil)
	case last.Room == 0 && moved == 0:
		return a.end("Nothing moved: there is nothing to scroll that way", nil)
	case job.Args.Has("times"):
		text = fmt.Sprintf("Scrolled %d times with %dms delay", job.Args.Int("times"), job.Args.Int("wait"))
	case direction == "top" || direction == "bottom":
		text = "Scrolled to " + direction
	}
	if moved == 0 {
		text = "Nothing moved: already at the end"
	}
	pane := "The page"
	if last.PaneRef != 0 {
		pane = refSelector(last.PaneRef)
	}
	a.outcome.Footer = fmt.Sprintf("%s moved %dpx and is at %d of %d.", pane, moved, last.Position, last.Room)
	return a.end(text, nil)
}
