package page

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// frameView is where a frame's viewport lies in its parent's.
type frameView struct {
	X, Y, ScaleX, ScaleY float64
	Scrolled             bool
}

func (v frameView) point(p point) point { return point{v.X + p.X*v.ScaleX, v.Y + p.Y*v.ScaleY} }

func (v frameView) box(b wire.Box) wire.Box {
	corner := v.point(point{b.X, b.Y})
	return wire.Box{X: corner.X, Y: corner.Y, Width: b.Width * v.ScaleX, Height: b.Height * v.ScaleY}
}

// intent tells the script what the mouse is about to do.
type intent struct {
	Presses     int  `json:"presses"`
	Holds       bool `json:"holds"`
	AwaitsPaint bool `json:"awaitsPaint"`
	Scrolled    bool `json:"scrolled"`
}

// spot is a place for the mouse. The script gives it in its own viewport, and aim in the top one.
type spot struct {
	Ref      int
	Point    point
	Target   wire.Target
	Submits  bool
	Scrolled bool
	// IsOption says that the element is a select's option, which has no place on the page.
	IsOption bool
	// FrameRef is the iframe that lies at Point, and Inner is that point inside it.
	FrameRef int
	Inner    point

	world *world
	// around are the documents outside it, which stop a press that lands in them.
	around []*world
}

func (s *spot) endWatches() {
	for _, w := range append(s.around, s.world) {
		if w != nil {
			w.endWatch()
		}
	}
}

// aim finds where the mouse reaches an element. If presses are to follow, the
// documents are watching for them, and the caller has to end those watches.
func (a *action) aim(ctx context.Context, selector string, plan intent) (*spot, error) {
	a.page.interceptChoosers()
	plan.AwaitsPaint = len(a.page.liveSessions()) > 1
	at := &spot{}
	var err error
	if at.world, err = a.page.callAbout(ctx, selector, "aim", at, plan); err == nil && !at.IsOption {
		err = a.aimOutwards(ctx, at, plan)
	}
	if err != nil {
		at.endWatches()
		return nil, err
	}
	return at, nil
}

func (a *action) aimOutwards(ctx context.Context, at *spot, plan intent) error {
	plan.Scrolled = at.Scrolled
	for _, owner := range at.world.owners() {
		var view frameView
		at.around = append(at.around, owner.world)
		if err := owner.world.call(ctx, "aimThrough", &view, owner.ref, at.Point, plan); err != nil {
			return err
		}
		at.Point, at.Target.Box = view.point(at.Point), view.box(at.Target.Box)
		plan.Scrolled = plan.Scrolled || view.Scrolled
	}
	a.outcome.Target = &at.Target
	if plan.Presses > 0 && a.job.StopBeforeSubmit {
		if inner, err := innermost(ctx, at); err != nil {
			return err
		} else if inner.Submits {
			return wouldSubmit()
		}
	}
	return notSent(ctx)
}

// innermost follows a spot into the frames that lie there.
func innermost(ctx context.Context, at *spot) (*spot, error) {
	for at.FrameRef != 0 {
		child, err := at.world.frame().child(ctx, at.FrameRef)
		if err != nil {
			return nil, err
		}
		inner := &spot{}
		if inner.world, err = child.callIn(ctx, "spotAt", inner, at.Inner); wire.HasCode(err, wire.CodeUsage) {
			break // The point is on the frame's border.
		} else if err != nil {
			return nil, err
		}
		at = inner
	}
	return at, nil
}

func mouseEvent(kind proto.InputDispatchMouseEventType, at point, button proto.InputMouseButton, count int) chromium.Request {
	return proto.InputDispatchMouseEvent{Type: kind, X: at.X, Y: at.Y, Button: button, ClickCount: count}
}

func mouseMove(to point) chromium.Request {
	return mouseEvent(proto.InputDispatchMouseEventTypeMouseMoved, to, proto.InputMouseButtonNone, 0)
}

func clickEvents(at point, button proto.InputMouseButton, count int) []chromium.Request {
	events := []chromium.Request{mouseMove(at)}
	for n := 1; n <= count; n++ {
		events = append(events,
			mouseEvent(proto.InputDispatchMouseEventTypeMousePressed, at, button, n),
			mouseEvent(proto.InputDispatchMouseEventTypeMouseReleased, at, button, n))
	}
	return events
}

func (p *Page) click(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	selector := job.Args.Text("selector")
	button := cmp.Or(proto.InputMouseButton(job.Args.Text("button")), proto.InputMouseButtonLeft)
	count := max(1, job.Args.Int("count"))
	opened := p.nextChooser()
	var err error
	switch hasX, hasY := job.Args.Has("x"), job.Args.Has("y"); {
	case selector != "" && !hasX:
		err = a.clickOn(ctx, selector, button, count)
	case selector == "" && hasX && hasY:
		selector = job.Args.Text("x") + "," + job.Args.Text("y")
		err = a.clickAt(ctx, point{float64(job.Args.Int("x")), float64(job.Args.Int("y"))}, button, count)
	default:
		err = wire.Usage("Usage: click <selector>, or click <x> <y>", "Give an element or a point, not both.")
	}
	a.mentionChooser(opened)
	return a.end("Clicked "+selector, err)
}

func (a *action) clickAt(ctx context.Context, where point, button proto.InputMouseButton, count int) error {
	a.page.interceptChoosers()
	at := &spot{}
	var err error
	if at.world, err = a.page.top().callIn(ctx, "spotAt", at, where); err != nil {
		return err
	}
	if at, err = innermost(ctx, at); err != nil {
		return err
	}
	a.setTarget(ctx, at.world, at.Target)
	if at.Submits && a.job.StopBeforeSubmit {
		return wouldSubmit()
	}
	if err := at.world.call(ctx, "watchPoint", nil, count); err != nil {
		at.endWatches()
		return err
	}
	return unlessReaction(at.world.sendWatched(ctx, new(string), clickEvents(where, button, count)...))
}

func (a *action) leftClick(ctx context.Context, selector string) error {
	return a.clickOn(ctx, selector, proto.InputMouseButtonLeft, 1)
}

// clickOn clicks an element once it is ready. It tries again only after a press that was stopped.
func (a *action) clickOn(ctx context.Context, selector string, button proto.InputMouseButton, count int) error {
	hasSlipped := false
	return a.patiently(ctx, func() error {
		at, err := a.aim(ctx, selector, intent{Presses: count})
		if err != nil {
			return err
		}
		if at.IsOption {
			var list dropdown
			if err := at.world.call(ctx, "beginOption", &list, at.Ref); err != nil {
				return err
			}
			a.setTarget(ctx, at.world, list.Target)
			return unlessReaction(at.world.act(ctx, "chooseNatively", nil))
		}
		var verdict string
		err = at.world.sendWatched(ctx, &verdict, clickEvents(at.Point, button, count)...)
		if verdict == "slipped" {
			if hasSlipped {
				verdict = "dodged"
			}
			hasSlipped = true
		}
		if err == nil {
			return at.judgePress(ctx, verdict)
		}
		at.endWatches()
		return unlessReaction(err)
	})
}

// judgePress turns a watch's verdict into an error, and ends the watches around it.
func (s *spot) judgePress(ctx context.Context, verdict string) error {
	for _, w := range s.around {
		ending := w.endWatch()
		var outside string
		if verdict == "unseen" {
			if _, err := w.await(ctx, ending, &outside); err == nil && outside == "stopped" {
				verdict = outside
			}
		}
	}
	element := refSelector(s.Ref)
	switch {
	case verdict == "landed", verdict == "unseen" && s.FrameRef != 0:
		return nil
	case verdict == "unseen":
		return wire.Fail(wire.CodePageRefused, "The press did not reach "+element, "Take a snapshot to see what it did.")
	case verdict == "dodged":
		return wire.Fail(wire.CodePageRefused,
			fmt.Sprintf("Element %s moved away under the pressed button, so it got the press but no click", element),
			"Take a snapshot to see whether the press was enough.")
	}
	return wire.Fail(wire.CodeCovered, "Element "+element+" moved or was covered as the mouse arrived",
		"The click was stopped. Take a snapshot and try again.")
}

func (p *Page) hover(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	selector := job.Args.Text("selector")
	return a.end("Hovered "+selector, a.patiently(ctx, func() error {
		at, err := a.aim(ctx, selector, intent{})
		if err != nil {
			return err
		}
		return unlessReaction(p.send(ctx, mouseMove(at.Point)))
	}))
}

// toggle is check and uncheck.
func (p *Page) toggle(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	selector, on := job.Args.Text("selector"), job.Command == "check"
	text := "Checked " + selector
	if !on {
		text = "Unchecked " + selector
	}
	// A mixed box may pass through the other state first.
	for attempt := 0; ; attempt++ {
		var box struct {
			Ref            int
			Target         wire.Target
			IsSet, IsMixed bool
		}
		w, err := a.prepare(ctx, selector, "beginToggle", &box, on)
		if err != nil {
			return a.end("", err)
		}
		if box.IsSet {
			a.setTarget(ctx, w, box.Target)
			if attempt == 0 {
				text += " (it already was)"
			}
			return a.end(text, nil)
		}
		if err := a.leftClick(ctx, refSelector(box.Ref)); err != nil {
			return a.end("", err)
		}
		if box.IsMixed && attempt == 0 {
			continue
		}
		isSet, err := w.expect(ctx, "toggleIs", selector, on)
		if err == nil && !isSet {
			err = wire.Fail(wire.CodeMismatch, "Clicked "+selector+", but its state did not change", "Take a snapshot to see why.")
		}
		return a.end(text, err)
	}
}
