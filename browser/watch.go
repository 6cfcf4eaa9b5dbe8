package browser

import (
	"bytes"
	"context"
	"image/jpeg"
	"math"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

const (
	liveQuality = 70
	// A picture is large while few tabs are watched. More than that are a wall
	// of thumbnails, and encoding them large would halve their rate.
	largeSide, smallSide = 1920, 640
	fewWatched           = 2
)

// screencast is a tab's live picture, shared by its viewers.
type screencast struct {
	// viewers each hold the newest frame that they have not shown yet.
	viewers map[chan wire.Frame]struct{}
	latest  *wire.Frame
	takenAt float64
	// side bounds the frames that were asked for. handled says that the person is working in the picture.
	side    int
	handled bool
}

type frameShown struct {
	Data      []byte
	SessionID int
	Metadata  struct{ DeviceWidth, DeviceHeight, Timestamp float64 }
}

// startScreencast asks for real frames while someone looks. Otherwise it asks
// for next to none, because only a tab that is being captured paints at full
// speed in the background.
func (t *tab) startScreencast() {
	params := map[string]any{"quality": 1, "maxWidth": keepAliveSide, "maxHeight": keepAliveSide, "everyNthFrame": 1000}
	if len(t.cast.viewers) > 0 {
		t.cast.side = t.wantedSide()
		// Without sendLastFrame, a page's last change is lost if it comes while other frames are on their way.
		params = map[string]any{"quality": liveQuality, "maxWidth": t.cast.side, "maxHeight": t.cast.side, "sendLastFrame": true}
	}
	params["format"] = "jpeg"
	t.session.Send(proto.PageStopScreencast{})
	t.session.Send(chromium.Raw{Method: "Page.startScreencast", Params: params})
}

const keepAliveSide = 16

func (t *tab) wantedSide() int {
	if t.cast.handled || len(t.browser.watched) <= fewWatched {
		return largeSide
	}
	return smallSide
}

// resizePictures follows a change in what is watched. It needs the lock.
func (b *instance) resizePictures() {
	for t := range b.watched {
		if t.cast.side != t.wantedSide() {
			t.startScreencast()
		}
	}
}

// stillAfter is how long a page has to send a frame before one is taken of it.
const stillAfter = 300 * time.Millisecond

// renewPicture gets viewers a frame of a new size, which a page that is still
// may never send. It needs the lock.
func (t *tab) renewPicture() {
	if len(t.cast.viewers) > 0 {
		t.cast.latest = nil
		t.startScreencast()
		time.AfterFunc(stillAfter, func() { t.showStill(t.browser.life) })
	}
}

func (t *tab) followPictures() {
	on(t, t.session, "Page.screencastFrame", func(event *frameShown) {
		t.session.Send(proto.PageScreencastFrameAck{SessionID: event.SessionID})
		// Frames are encoded side by side, so an older one can come last.
		if size := event.Metadata; len(t.cast.viewers) > 0 && !t.cast.hasPassed(size.Timestamp) && !isKeepAlive(event.Data) {
			t.cast.takenAt = size.Timestamp
			t.cast.show(wire.Frame{
				JPEG: event.Data, Width: int(math.Round(size.DeviceWidth)), Height: int(math.Round(size.DeviceHeight)),
			})
		}
	})
}

// hasPassed is false for a time far back, which means that the clock was set.
func (c *screencast) hasPassed(seconds float64) bool {
	return seconds < c.takenAt && seconds > c.takenAt-5
}

// isKeepAlive recognizes a frame that was on its way when the first viewer came.
func isKeepAlive(picture []byte) bool {
	config, err := jpeg.DecodeConfig(bytes.NewReader(picture))
	return err != nil || max(config.Width, config.Height) <= keepAliveSide
}

func (c *screencast) show(frame wire.Frame) {
	c.latest = &frame
	for viewer := range c.viewers {
		select {
		case <-viewer:
		default:
		}
		viewer <- frame
	}
}

// Watch implements wire.Browser. It returns nil when the tab closes.
func (l *Local) Watch(ctx context.Context, tabID int, show func(wire.Frame)) error {
	t, err := l.tab(tabID)
	if err != nil {
		return err
	}
	for ; t != nil; t = locked(t.browser, func() *tab { return t.successor }) {
		if t.watch(ctx, show); ctx.Err() != nil {
			break
		}
	}
	return nil
}

func (t *tab) watch(ctx context.Context, show func(wire.Frame)) {
	viewer := make(chan wire.Frame, 1)
	t.update(func() {
		if t.cast.viewers == nil {
			t.cast.viewers = map[chan wire.Frame]struct{}{}
		}
		t.cast.viewers[viewer] = struct{}{}
		if t.cast.latest != nil {
			viewer <- *t.cast.latest
		}
		t.browser.watched[t] = struct{}{}
		t.browser.resizePictures()
	})
	defer t.browser.update(func() {
		if delete(t.cast.viewers, viewer); len(t.cast.viewers) > 0 {
			return
		}
		delete(t.browser.watched, t)
		t.browser.resizePictures()
		if t.cast = (screencast{}); t.awake {
			t.startScreencast()
		} else {
			t.session.Send(proto.PageStopScreencast{})
		}
	})
	// A page that is still may have no new frame to give.
	still := time.AfterFunc(stillAfter, func() { t.showStill(ctx) })
	defer still.Stop()
	for {
		select {
		case frame := <-viewer:
			still.Stop()
			show(frame)
		case <-t.gone:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (t *tab) showStill(ctx context.Context) {
	size, err := t.currentViewport(ctx)
	var picture proto.PageCaptureScreenshotResult
	request := proto.PageCaptureScreenshot{Format: proto.PageCaptureScreenshotFormatJpeg, Quality: new(liveQuality)}
	if err != nil || t.session.Do(ctx, request, &picture) != nil {
		return
	}
	t.update(func() {
		if t.cast.latest == nil && len(t.cast.viewers) > 0 {
			t.cast.show(wire.Frame{JPEG: picture.Data, Width: size.width, Height: size.height})
		}
	})
}
