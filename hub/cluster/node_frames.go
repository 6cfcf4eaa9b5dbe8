package cluster

import (
	"context"
	"time"

	"pairhub/hub/wire"
)

// watchIdle ends a watch whose hub has stopped asking. Asking again starts it anew.
const watchIdle = 10 * framePatience

// watch keeps the newest frame of a tab for one viewer. node.mu guards latest.
type watch struct {
	stop   context.CancelFunc
	idle   *time.Timer
	latest frameReply
	fresh  chan struct{}
	// err is set before ended is closed.
	ended chan struct{}
	err   error
}

func (n *node) nextFrame(ctx context.Context, t *tenant, request frameRequest) (frameReply, error) {
	w := n.watch(ctx, t, request)
	if w == nil {
		return frameReply{}, ctx.Err()
	}
	for patience := time.After(framePatience); ; {
		n.mu.Lock()
		latest := w.latest
		n.mu.Unlock()
		if latest.Number > request.After {
			return latest, nil
		}
		select {
		case <-w.fresh:
		case <-w.ended:
			return frameReply{Ended: true}, w.err
		case <-patience:
			return frameReply{}, nil
		case <-ctx.Done():
			return frameReply{}, ctx.Err()
		}
	}
}

// watch returns the request's watch, which it starts if need be, or nil if ctx has ended.
func (n *node) watch(ctx context.Context, t *tenant, request frameRequest) *watch {
	n.mu.Lock()
	defer n.mu.Unlock()
	if ctx.Err() != nil {
		return nil
	}
	if w := n.watches[request.Watch]; w != nil {
		w.idle.Reset(watchIdle)
		return w
	}
	watching, stop := context.WithCancel(t.life)
	w := &watch{stop: stop, fresh: make(chan struct{}, 1), ended: make(chan struct{})}
	w.idle = time.AfterFunc(watchIdle, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.unwatch(request.Watch)
	})
	n.watches[request.Watch] = w
	n.workers.Go(func() {
		defer close(w.ended)
		w.err = n.browser.Watch(watching, request.TabID, func(frame wire.Frame) {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.frames++
			w.latest = frameReply{Frame: &frame, Number: n.frames}
			poke(w.fresh)
		})
	})
	return w
}

// unwatch needs n.mu.
func (n *node) unwatch(id string) {
	if w := n.watches[id]; w != nil {
		w.stop()
		w.idle.Stop()
		delete(n.watches, id)
	}
}
