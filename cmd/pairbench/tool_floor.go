package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
)

// floorTool is raw CDP from this process: the least work that does each job,
// with no checks, no proxy, no log and a simplified snapshot.
type floorTool struct {
	*home
	lab     *lab
	browser *chromium.Process
}

func (t *floorTool) join(ctx context.Context, _ string) (driver, error) {
	if t.browser == nil {
		browser, err := chromium.Start(ctx, chromium.Options{Path: t.lab.browser, ProfileDir: t.dir, Flags: []string{"--no-proxy-server"}})
		if err != nil {
			return nil, err
		}
		t.browser = browser
	}
	var created proto.TargetCreateBrowserContextResult
	if err := t.browser.Browser.Do(ctx, proto.TargetCreateBrowserContext{}, &created); err != nil {
		return nil, err
	}
	return newFloorTab(ctx, t.browser.Browser, created.BrowserContextID)
}

func (t *floorTool) firstPage(ctx context.Context, url string) error {
	return openAsNewAgent(ctx, t, viaCDP, url)
}

func openAsNewAgent(ctx context.Context, t tool, via, url string) error {
	d, err := t.join(ctx, via)
	if err != nil {
		return err
	}
	return d.open(ctx, url)
}

func (t *floorTool) processes() []int {
	return family(func(pid int) bool { return t.browser != nil && pid == t.browser.PID() })
}

// stop lets the browser leave by itself, since it keeps a socket outside its home.
func (t *floorTool) stop() {
	if t.browser != nil {
		t.browser.Stop()
	}
	t.home.stop()
}

type floorTab struct {
	browser, page *chromium.Session
	profile       proto.BrowserBrowserContextID
	target        proto.TargetTargetID
	loaded        chan struct{}
}

func newFloorTab(ctx context.Context, browser *chromium.Session, profile proto.BrowserBrowserContextID) (*floorTab, error) {
	var created proto.TargetCreateTargetResult
	var attached proto.TargetAttachToTargetResult
	if err := browser.Do(ctx, proto.TargetCreateTarget{URL: "about:blank", BrowserContextID: profile}, &created); err != nil {
		return nil, err
	}
	if err := browser.Do(ctx, proto.TargetAttachToTarget{TargetID: created.TargetID, Flatten: true}, &attached); err != nil {
		return nil, err
	}
	f := &floorTab{
		browser: browser, page: browser.Attached(string(attached.SessionID)),
		profile: profile, target: created.TargetID, loaded: make(chan struct{}, 1),
	}
	chromium.On(f.page, "Page.domContentEventFired", func(*struct{}) {
		select {
		case f.loaded <- struct{}{}:
		default:
		}
	})
	return f, f.send(ctx, proto.PageEnable{}, proto.EmulationSetFocusEmulationEnabled{Enabled: true},
		viewportOf(viewportWidth, viewportHeight), proto.PageAddScriptToEvaluateOnNewDocument{Source: script("floor.js")})
}

func viewportOf(width, height int) chromium.Request {
	return proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1}
}

// send waits for none of the requests before it has sent them all.
func (f *floorTab) send(ctx context.Context, requests ...chromium.Request) error {
	var calls []*chromium.Call
	for _, request := range requests {
		calls = append(calls, f.page.Send(request))
	}
	for _, call := range calls {
		if err := call.Wait(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

func (f *floorTab) evaluate(ctx context.Context, source string) (string, error) {
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	err := f.page.Do(ctx, proto.RuntimeEvaluate{Expression: source, AwaitPromise: true}, &reply)
	if err == nil && reply.ExceptionDetails != nil {
		err = fmt.Errorf("%s", reply.ExceptionDetails.Exception.Description)
	}
	return reply.Result.Value, err
}

// call runs a function of floor.js.
func (f *floorTab) call(ctx context.Context, function string, args ...string) (string, error) {
	list, _ := json.Marshal(append([]string{}, args...))
	return f.evaluate(ctx, fmt.Sprintf("floor.%s(...%s)", function, list))
}

// load sends a request that navigates, and waits for the new document.
func (f *floorTab) load(ctx context.Context, request chromium.Request) error {
	select {
	case <-f.loaded:
	default:
	}
	if err := f.send(ctx, request); err != nil {
		return err
	}
	select {
	case <-f.loaded:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *floorTab) open(ctx context.Context, url string) error {
	return f.load(ctx, proto.PageNavigate{URL: url})
}

func (f *floorTab) snapshot(ctx context.Context, interactive bool) (string, error) {
	if interactive {
		return f.call(ctx, "controls")
	}
	return f.call(ctx, "outline")
}

// mouse sends events of those types at the middle of an element.
func (f *floorTab) mouse(ctx context.Context, ref string, types ...proto.InputDispatchMouseEventType) error {
	middle, err := f.call(ctx, "middle", ref)
	if err != nil {
		return err
	}
	event := proto.InputDispatchMouseEvent{}
	if _, err := fmt.Sscan(middle, &event.X, &event.Y); err != nil {
		return err
	}
	var last *chromium.Call
	for _, event.Type = range types {
		if event.Type != mouseMoved {
			event.Button, event.ClickCount = proto.InputMouseButtonLeft, 1
		}
		last = f.page.Send(event)
	}
	return last.Wait(ctx, nil)
}

const (
	mouseMoved    = proto.InputDispatchMouseEventTypeMouseMoved
	mousePressed  = proto.InputDispatchMouseEventTypeMousePressed
	mouseReleased = proto.InputDispatchMouseEventTypeMouseReleased
)

func (f *floorTab) click(ctx context.Context, ref string) error {
	return f.mouse(ctx, ref, mouseMoved, mousePressed, mouseReleased)
}

func (f *floorTab) fill(ctx context.Context, ref, value string) error {
	if _, err := f.call(ctx, "focus", ref); err != nil {
		return err
	}
	return f.send(ctx, proto.InputInsertText{Text: value})
}

func (f *floorTab) text(ctx context.Context) (string, error) { return f.call(ctx, "text") }

func (f *floorTab) url(ctx context.Context) (string, error) { return f.call(ctx, "url") }

func (f *floorTab) screenshot(ctx context.Context) ([]byte, error) {
	var picture proto.PageCaptureScreenshotResult
	err := f.page.Do(ctx, proto.PageCaptureScreenshot{OptimizeForSpeed: true}, &picture)
	return picture.Data, err
}
