package page

import (
	"context"
	"encoding/json"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

const (
	// dragStart is further than widgets let the mouse wander in a click.
	dragStart = 12
	dragSteps = 4
)

func (p *Page) drag(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	from, to := job.Args.Text("selector"), job.Args.Text("to")
	// Chromium hands a drag that it would run itself over to us.
	dragged := p.nextDrag()
	p.session.Send(proto.InputSetInterceptDrags{Enabled: true})
	defer p.session.Send(proto.InputSetInterceptDrags{})

	var source, goal *spot
	err := a.patiently(ctx, func() (err error) {
		if goal, err = a.aim(ctx, to, intent{}); err == nil {
			source, err = a.grab(ctx, from)
		}
		return err
	})
	if err != nil {
		return a.end("", err)
	}
	return a.end("Dragged "+from+" to "+to, a.carry(ctx, source, goal, dragged))
}

func (p *Page) nextDrag() <-chan json.RawMessage {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dragged == nil {
		dragged := make(chan json.RawMessage, 1)
		chromium.On(p.session, "Input.dragIntercepted", func(event *struct{ Data json.RawMessage }) { offer(dragged, event.Data) })
		p.dragged = dragged
	}
	drain(p.dragged)
	return p.dragged
}

func heldMouse(kind proto.InputDispatchMouseEventType, at point) chromium.Request {
	return mouseEvent(kind, at, proto.InputMouseButtonLeft, 1)
}

func heldMove(to point) chromium.Request {
	return mouseEvent(proto.InputDispatchMouseEventTypeMouseMoved, to, proto.InputMouseButtonLeft, 0)
}

func release(at point) chromium.Request {
	return heldMouse(proto.InputDispatchMouseEventTypeMouseReleased, at)
}

// grab presses the button on an element and keeps it down.
func (a *action) grab(ctx context.Context, selector string) (*spot, error) {
	at, err := a.aim(ctx, selector, intent{Presses: 1, Holds: true})
	if err != nil {
		return nil, err
	}
	defer at.endWatches()
	var verdict string
	err = a.page.send(ctx, mouseMove(at.Point), heldMouse(proto.InputDispatchMouseEventTypeMousePressed, at.Point))
	if err == nil {
		err = at.world.call(ctx, "pressVerdict", &verdict)
	}
	if verdict != "landed" {
		_ = a.page.send(ctx, release(at.Point)) // The press is what has failed.
	}
	if err != nil {
		return nil, err
	}
	return at, at.judgePress(ctx, verdict)
}

// carry takes what is held to the goal and lets go.
func (a *action) carry(ctx context.Context, source, goal *spot, dragged <-chan json.RawMessage) error {
	p, at := a.page, source.Point
	isHeld := true
	defer func() {
		if isHeld {
			p.session.Send(proto.InputCancelDragging{})
			p.session.Send(release(at))
		}
	}()
	if err := source.world.act(ctx, "watchDragStart", nil); err != nil {
		return err
	}
	at.X += dragStart
	var isNative bool
	if err := source.world.sendWatched(ctx, &isNative, heldMove(at)); err != nil {
		return err
	}
	end, err := goal.middle(ctx)
	if err != nil {
		return err
	}
	if isNative {
		select {
		case data := <-dragged:
			return a.drop(ctx, goal, end, data)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	// Each move takes a frame, in which the widget follows. Some heed only the second move over a place.
	start := at
	for step := 1; step <= dragSteps+1; step++ {
		part := min(1, float64(step)/dragSteps)
		at = point{start.X + (end.X-start.X)*part, start.Y + (end.Y-start.Y)*part}
		if err := p.send(ctx, heldMove(at)); err != nil {
			return err
		}
	}
	isHeld = false
	return unlessReaction(p.send(ctx, release(at)))
}

// middle scrolls the element into view again and returns its middle in the top viewport.
func (s *spot) middle(ctx context.Context) (point, error) {
	var now spot
	if err := s.world.call(ctx, "middleOf", &now, s.Ref); err != nil {
		return point{}, err
	}
	for _, owner := range s.world.owners() {
		var view frameView
		if err := owner.world.call(ctx, "viewportOf", &view, owner.ref); err != nil {
			return point{}, err
		}
		now.Point = view.point(now.Point)
	}
	return now.Point, nil
}

// drop brings dragged data over an element, and drops it there if the page offers to take it.
func (a *action) drop(ctx context.Context, goal *spot, at point, data any) error {
	event := func(kind string) chromium.Request {
		return chromium.Raw{
			Method: "Input.dispatchDragEvent", Params: map[string]any{"type": kind, "x": at.X, "y": at.Y, "data": data},
		}
	}
	w := goal.world
	var isTaken bool
	if err := w.act(ctx, "watchDragOver", nil); err != nil {
		return err
	}
	for _, kind := range []string{"dragEnter", "dragOver"} {
		if err := a.page.send(ctx, event(kind)); err != nil {
			return err
		}
	}
	if err := w.sendWatched(ctx, &isTaken, event("dragOver")); err != nil {
		return err
	}
	// Chromium would open a file or link that the page leaves alone.
	if isTaken {
		if err := w.call(ctx, "watchDrop", nil, goal.Ref); err != nil {
			return err
		}
		asked := w.start(true, "watchReport")
		err := a.page.send(ctx, event("drop"))
		if err == nil {
			_, err = w.await(ctx, asked, &isTaken)
		}
		if err != nil || isTaken {
			return unlessReaction(err)
		}
	}
	a.page.session.Send(event("dragCancel"))
	return wire.Fail(wire.CodePageRefused, "Element "+refSelector(goal.Ref)+" did not take what was dropped on it",
		"Take a snapshot to find the element that does.")
}

// offer and drain work on a channel that holds one value, and never wait.
func offer[T any](slot chan T, value T) {
	select {
	case slot <- value:
	default:
	}
}

func drain[T any](slot <-chan T) (had bool) {
	select {
	case <-slot:
		return true
	default:
		return false
	}
}
