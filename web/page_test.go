package web_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	bt "pairhub/browser/browsertest"
	"pairhub/browser/chromium"
	"pairhub/hub/hubtest"
)

//go:embed testdata/driver.js
var driverScript string

// persons is the browser in which the tests open the dashboard. It is not the hub's.
var persons struct {
	once sync.Once
	*chromium.Process
	dir string
	err error
}

func TestMain(m *testing.M) {
	m.Run()
	if persons.Process != nil {
		persons.Stop()
	}
	_ = os.RemoveAll(persons.dir)
}

func personsBrowser(t testing.TB) *chromium.Session {
	persons.once.Do(func() {
		var options chromium.Options
		if options.Path, persons.err = chromium.Find(); persons.err != nil {
			return
		}
		if persons.dir, persons.err = os.MkdirTemp("", "pairhub-test-"); persons.err == nil {
			options.ProfileDir = persons.dir
			persons.Process, persons.err = chromium.Start(context.Background(), options)
		}
	})
	bt.OK(t, persons.err)
	return persons.Browser
}

// page is a page of the UI, worked with real input as a person would.
type page struct {
	*chromium.Session
	t       testing.TB
	browser *chromium.Session
	context proto.BrowserBrowserContextID
}

// blankPage opens a page with storage of its own.
func blankPage(t testing.TB) *page {
	t.Helper()
	browser := personsBrowser(t)
	var made proto.TargetCreateBrowserContextResult
	bt.OK(t, browser.Do(t.Context(), proto.TargetCreateBrowserContext{}, &made))
	t.Cleanup(func() { _ = browser.Do(context.Background(), proto.TargetDisposeBrowserContext(made), nil) })
	var target proto.TargetCreateTargetResult
	bt.OK(t, browser.Do(t.Context(), proto.TargetCreateTarget{URL: "about:blank", BrowserContextID: made.BrowserContextID}, &target))
	p := attach(t, browser, target.TargetID)
	p.context = made.BrowserContextID
	p.resize(1440, 900)
	return p
}

// attach also fails the test on an exception in the page, or a breach of its CSP.
func attach(t testing.TB, browser *chromium.Session, target proto.TargetTargetID) *page {
	t.Helper()
	var attached proto.TargetAttachToTargetResult
	bt.OK(t, browser.Do(t.Context(), proto.TargetAttachToTarget{TargetID: target, Flatten: true}, &attached))
	p := &page{Session: browser.Attached(string(attached.SessionID)), t: t, browser: browser}
	var faults sync.Map
	chromium.On(p.Session, "Runtime.exceptionThrown", func(event *json.RawMessage) { faults.Store(string(*event), nil) })
	chromium.On(p.Session, "Log.entryAdded", func(event *proto.LogEntryAdded) {
		if event.Entry.Source == proto.LogLogEntrySourceSecurity {
			faults.Store(event.Entry.Text, nil)
		}
	})
	t.Cleanup(func() {
		for fault := range faults.Range {
			t.Errorf("the page reported: %s", fault)
		}
	})
	p.do(proto.RuntimeEnable{}, proto.LogEnable{}, proto.PageEnable{}, proto.EmulationSetFocusEmulationEnabled{Enabled: true},
		proto.PageAddScriptToEvaluateOnNewDocument{Source: driverScript, RunImmediately: true})
	return p
}

// dashboard signs a new page in.
func dashboard(t testing.TB, h *hubtest.Hub) *page {
	t.Helper()
	p := blankPage(t)
	p.open(signInLink(t, h))
	p.awaitState("live")
	return p
}

func signInLink(t testing.TB, h *hubtest.Hub) string {
	link, err := h.Root.DashboardURL(t.Context())
	bt.OK(t, err)
	return link
}

func (p *page) do(requests ...chromium.Request) {
	p.t.Helper()
	for _, request := range requests {
		bt.OK(p.t, p.Do(hubtest.Context(p.t), request, nil))
	}
}

func (p *page) open(address string) { p.do(proto.PageNavigate{URL: address}) }

func (p *page) resize(width, height int) {
	p.do(proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1})
}

func (p *page) try(result any, format string, args ...any) error {
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}
	request := proto.RuntimeEvaluate{Expression: fmt.Sprintf(format, args...), ReturnByValue: true, AwaitPromise: true}
	if err := p.Do(hubtest.Context(p.t), request, &reply); err != nil {
		return err
	}
	if reply.ExceptionDetails != nil {
		return fmt.Errorf("%s", reply.ExceptionDetails)
	}
	if result == nil || reply.Result.Value == nil {
		return nil
	}
	return json.Unmarshal(reply.Result.Value, result)
}

// eval returns the value of an expression.
func eval[T any](p *page, format string, args ...any) (result T) {
	p.t.Helper()
	bt.OK(p.t, p.try(&result, format, args...))
	return result
}

// eventually polls until check has no complaint.
func eventually(t testing.TB, check func() (complaint string)) {
	t.Helper()
	for deadline := time.Now().Add(bt.Patience); ; time.Sleep(20 * time.Millisecond) {
		complaint := check()
		if complaint == "" {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(complaint)
		}
	}
}

func unless(good bool, format string, args ...any) string {
	if good {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// until waits for an expression to be true.
func (p *page) until(format string, args ...any) {
	p.t.Helper()
	condition := fmt.Sprintf(format, args...)
	eventually(p.t, func() string {
		var holds bool
		err := p.try(&holds, "Boolean(%s)", condition)
		return unless(holds, "never true: %s (%v)", condition, err)
	})
}

func (p *page) awaitState(state string) {
	p.t.Helper()
	p.until("document.body.dataset.state === %q", state)
}

func (p *page) text(selector string) (text string) {
	_ = p.try(&text, "driver.text(%q)", selector)
	return text
}

// sees waits until the visible matches of a selector hold every part.
func (p *page) sees(selector string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		eventually(p.t, func() string {
			text := p.text(selector)
			return unless(strings.Contains(text, part), "want %q in %s:\n%s", part, selector, text)
		})
	}
}

func (p *page) seesNo(selector string) {
	p.t.Helper()
	p.until("driver.visible(%q).length === 0", selector)
}

// click presses the first match of a selector whose label starts so.
func (p *page) click(selector, label string) {
	p.t.Helper()
	var point *proto.Point
	eventually(p.t, func() string {
		_ = p.try(&point, "driver.aim(%q, %q)", selector, label)
		return unless(point != nil, "nothing to click: %s %q", selector, label)
	})
	p.clickAt(*point)
}

// press clicks a button within scope.
func (p *page) press(scope, label string) {
	p.t.Helper()
	p.click(scope+" button", label)
}

func (p *page) clickAt(point proto.Point) {
	event := proto.InputDispatchMouseEvent{X: point.X, Y: point.Y, Button: "left", ClickCount: 1}
	down, up := event, event
	down.Type, up.Type = "mousePressed", "mouseReleased"
	p.do(down, up)
}

// fill replaces a field's text.
func (p *page) fill(selector, text string) {
	p.t.Helper()
	p.click(selector, "")
	eval[any](p, "document.activeElement.select()")
	p.key("Backspace", 8)
	p.do(proto.InputInsertText{Text: text})
}

func (p *page) choose(selector, value string) {
	p.t.Helper()
	p.until("driver.choose(%q, %q)", selector, value)
}

func (p *page) key(key string, code int) {
	down := proto.InputDispatchKeyEvent{Type: "keyDown", Key: key, Code: key, WindowsVirtualKeyCode: code}
	if key == "Enter" {
		down.Text = "\r"
	} else if len(key) == 1 {
		down.Text = key
	}
	p.do(down, proto.InputDispatchKeyEvent{Type: "keyUp", Key: key, Code: key, WindowsVirtualKeyCode: code})
}

func (p *page) typeKeys(text string) {
	for _, letter := range text {
		p.key(string(letter), 0)
	}
}

// copied presses a Copy button and returns what the clipboard then holds.
func (p *page) copied(what string) string {
	p.t.Helper()
	p.seesNo("#invitation-state:empty")
	eval[any](p, "driver.awaitCopy()")
	p.press("", "Copy "+what)
	p.until("driver.copied")
	// A paste needs no permission, so none is granted that a person would not have.
	p.paste()
	return eval[string](p, "driver.pasted")
}

func (p *page) paste() {
	p.do(proto.InputDispatchKeyEvent{Type: "rawKeyDown", Key: "v", Code: "KeyV", Modifiers: 2, Commands: []string{"paste"}})
}

func card(name string) string { return fmt.Sprintf("#agent-%x", name) }
