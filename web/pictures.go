package web

import (
	"context"
	"encoding/binary"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"pairhub/hub"
	"pairhub/hub/wire"
)

const (
	maxPictures = 64
	// framesAhead is how many frames of one picture may be on their way to the page.
	framesAhead = 2
	// framesPerSecond is shared among the pictures of one page.
	framesPerSecond = 120
	rewatchAfter    = time.Second
)

// picture streams one source to a page. A source is a tab's id, or the negated
// id of a need, whose picture is a still.
type picture struct {
	stop context.CancelFunc
	// credit holds one token for each further frame that may be sent. The page
	// returns one with each frame that it has drawn.
	credit chan struct{}
	gap    atomic.Int64
}

// watch makes the sources on screen the only ones that send frames.
func (v *viewer) watch(sources []int) {
	sources = sources[:min(len(sources), maxPictures)]
	for source, p := range v.pictures {
		if !slices.Contains(sources, source) {
			p.stop()
			delete(v.pictures, source)
		}
	}
	for _, source := range sources {
		if v.pictures[source] == nil {
			ctx, stop := context.WithCancel(v.ctx)
			p := &picture{stop: stop, credit: make(chan struct{}, framesAhead)}
			v.pictures[source] = p
			for range framesAhead - 1 {
				v.acknowledge(source)
			}
			v.workers.Go(func() { v.stream(ctx, source, p) })
		}
		v.pictures[source].gap.Store(int64(time.Second) * int64(len(sources)) / framesPerSecond)
	}
}

func (v *viewer) acknowledge(source int) {
	if p := v.pictures[source]; p != nil {
		select {
		case p.credit <- struct{}{}:
		default:
		}
	}
}

func (v *viewer) stream(ctx context.Context, source int, p *picture) {
	if source <= 0 {
		if need := find(v.operator.Overview().Needs, func(n hub.Need) bool { return n.ID == -source }); need != nil {
			v.sendFrame(source, need.Picture)
		}
		return
	}
	// Waiting after a frame, not before, makes the next one the newest.
	show := func(frame wire.Frame) {
		began := time.Now()
		v.sendFrame(source, frame)
		select {
		case <-p.credit:
		case <-ctx.Done():
		}
		rest(ctx, time.Duration(p.gap.Load())-time.Since(began))
	}
	// A watch ends with its browser, and the tab comes back with the next.
	for alive := true; alive; alive = rest(ctx, rewatchAfter) {
		_ = v.operator.Watch(ctx, source, show)
	}
}

// sendFrame writes the source, width and height as 32-bit numbers, then the JPEG.
func (v *viewer) sendFrame(source int, frame wire.Frame) {
	message := make([]byte, 0, 12+len(frame.JPEG))
	for _, number := range []int{source, frame.Width, frame.Height} {
		message = binary.BigEndian.AppendUint32(message, uint32(number))
	}
	message = append(message, frame.JPEG...)
	v.write(func(ctx context.Context) error { return v.conn.Write(ctx, websocket.MessageBinary, message) })
}
