package page

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// frame is the top frame or an iframe, whichever document it shows and
// whichever process that runs in.
type frame struct {
	page *Page
	id   proto.PageFrameID // empty for the top frame
}

var errFrameGone = wire.Fail(wire.CodeNotFound, "The frame is no longer in the page",
	"Run 'frame main', then take a snapshot.")

// A frame that moves between processes is in none for a moment.
const (
	worldAttempts = 25
	worldPause    = 10 * time.Millisecond
)

func (p *Page) top() *frame { return &frame{page: p} }

// current returns the frame that `frame` has selected.
func (p *Page) current() *frame {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &frame{page: p, id: p.selected}
}

func (p *Page) selectFrame(f *frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.selected = f.id
}

// frameOf needs p.mu.
func (p *Page) frameOf(id proto.PageFrameID) *frame {
	if id == p.topID {
		return p.top()
	}
	return &frame{page: p, id: id}
}

func (f *frame) isTop() bool { return f.id == "" }

// protocolID returns the id by which Chromium knows the frame.
func (f *frame) protocolID(ctx context.Context) (proto.PageFrameID, error) {
	p := f.page
	p.mu.Lock()
	topID := p.topID
	p.mu.Unlock()
	if topID == "" {
		var reply proto.TargetGetTargetInfoResult
		if err := p.target.Wait(ctx, &reply); err != nil {
			return "", err
		}
		topID = proto.PageFrameID(reply.TargetInfo.TargetID)
		p.mu.Lock()
		p.topID = topID
		p.mu.Unlock()
	}
	if f.isTop() {
		return topID, nil
	}
	return f.id, nil
}

// world returns our world in the frame's present document. Its session is the
// one to which DOM and CSS calls about that document go.
func (f *frame) world(ctx context.Context) (*world, error) {
	id, err := f.protocolID(ctx)
	if err != nil {
		return nil, err
	}
	for attempt := range worldAttempts {
		f.page.mu.Lock()
		w := f.page.worlds[id]
		f.page.mu.Unlock()
		if w != nil && !hasEnded(w.session) {
			return w, nil
		}
		if attempt > 0 {
			if err := pause(ctx, worldPause); err != nil {
				return nil, err
			}
		}
		if err := f.createWorld(ctx, id); err != nil {
			return nil, err
		}
	}
	if f.isTop() {
		return nil, errWorldGone
	}
	return nil, errFrameGone
}

// createWorld asks each process that may hold the frame for our world in it.
func (f *frame) createWorld(ctx context.Context, id proto.PageFrameID) error {
	request := proto.PageCreateIsolatedWorld{FrameID: id, WorldName: worldName}
	if hasEnded(f.page.session) {
		return chromium.ErrGone
	}
	for _, session := range f.page.liveSessions() {
		if session.Do(ctx, request, nil) == nil || f.isTop() {
			break
		}
	}
	return context.Cause(ctx)
}

// call runs a function of the script's api and decodes what it returns into
// result, which may be nil. If the document goes meanwhile, it runs again in the next one.
func (f *frame) call(ctx context.Context, name string, result any, args ...any) error {
	_, err := f.callIn(ctx, name, result, args...)
	return err
}

// callIn is call, and also returns the world that answered.
func (f *frame) callIn(ctx context.Context, name string, result any, args ...any) (*world, error) {
	for range worldAttempts {
		w, err := f.world(ctx)
		if err != nil {
			return nil, err
		}
		if err := w.call(ctx, name, result, args...); !errors.Is(err, errWorldGone) {
			return w, err
		}
		if err := pause(ctx, worldPause); err != nil {
			return nil, err
		}
	}
	return nil, errWorldGone
}

// child returns the frame that the iframe element with that ref shows.
func (f *frame) child(ctx context.Context, ref int) (*frame, error) {
	w, err := f.world(ctx)
	if err != nil {
		return nil, err
	}
	object, err := w.object(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer w.release(object)
	var reply struct {
		Node struct{ FrameID proto.PageFrameID }
	}
	if err := w.session.Do(ctx, proto.DOMDescribeNode{ObjectID: object}, &reply); err != nil {
		return nil, w.classify(err)
	}
	// A root element names the frame that it is in.
	if id := reply.Node.FrameID; id != "" && id != w.frameID {
		f.page.noteOwner(id, frameOwner{world: w, ref: ref})
		return &frame{page: f.page, id: id}, nil
	}
	return nil, wire.Fail(wire.CodeNotFound, refSelector(ref)+" is not a frame", "Name an iframe element.")
}

// frameOwner is the iframe element that shows a frame.
type frameOwner struct {
	world *world
	ref   int
}

func (p *Page) noteOwner(id proto.PageFrameID, owner frameOwner) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.owners) >= keptRuns {
		maps.DeleteFunc(p.owners, func(id proto.PageFrameID, _ frameOwner) bool { return p.worlds[id] == nil })
	}
	p.owners[id] = owner
}

// owners returns the iframe elements around a document, innermost first.
func (w *world) owners() []frameOwner {
	w.page.mu.Lock()
	defer w.page.mu.Unlock()
	var chain []frameOwner
	for owner, ok := w.page.owners[w.frameID]; ok; owner, ok = w.page.owners[owner.world.frameID] {
		chain = append(chain, owner)
	}
	return chain
}

// frame returns the frame that shows, or showed, the document.
func (w *world) frame() *frame {
	w.page.mu.Lock()
	defer w.page.mu.Unlock()
	return w.page.frameOf(w.frameID)
}

// walk visits the frame and then those inside it, until visit returns true. It
// reports whether that happened. Frames that go meanwhile are left out.
func (f *frame) walk(ctx context.Context, visit func(f *frame, isVisible bool) (bool, error)) (bool, error) {
	type stop struct {
		frame     *frame
		isVisible bool
	}
	for queue := []stop{{f, true}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		done, err := visit(at.frame, at.isVisible)
		if done || err != nil && at.frame == f {
			return done, err
		}
		var elements []struct {
			Ref       int
			IsVisible bool
		}
		_ = at.frame.call(ctx, "frameElements", &elements)
		for _, element := range elements {
			if child, err := at.frame.child(ctx, element.Ref); err == nil {
				queue = append(queue, stop{child, at.isVisible && element.IsVisible})
			}
		}
	}
	return false, context.Cause(ctx)
}

// pause waits for a while, or returns why ctx ended.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
