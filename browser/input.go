package browser

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// maxPendingInputs is how far the person may be ahead of the page.
const maxPendingInputs = 256

// The bits of wire.Input's Modifiers.
const (
	altKey = 1 << iota
	controlKey
	metaKey
	shiftKey
)

// Input implements wire.Browser. It does not wait for the page, which would
// cost a frame for each move; inputs arrive in the order of the calls.
func (l *Local) Input(ctx context.Context, tabID int, input wire.Input) error {
	t, err := l.tab(tabID)
	if err != nil {
		return err
	}
	t.update(func() {
		t.cast.handled = len(t.cast.viewers) > 0
		t.browser.resizePictures()
	})
	if err = t.input(ctx, input); errors.Is(err, chromium.ErrGone) {
		return errTabGone
	}
	return t.browser.explain(err)
}

func (t *tab) input(ctx context.Context, input wire.Input) error {
	var request chromium.Request
	switch input.Kind {
	case wire.AnswerDialog:
		given := answer{accept: input.Accept}
		if input.Text != "" {
			given.text = &input.Text
		}
		dialog, err := t.reply(ctx, given)
		if dialog == nil {
			return wire.Fail(wire.CodeConflict, "No dialog is open", "Someone else may have answered it.")
		}
		return err
	case wire.InsertText:
		request = proto.InputInsertText{Text: input.Text}
	case wire.KeyDown, wire.KeyUp:
		request = keyEvent(input)
	case wire.MouseMove, wire.MouseDown, wire.MouseUp, wire.MouseWheel:
		size, err := t.shownViewport(ctx)
		if err != nil {
			return err
		}
		request = mouseEvent(input, size)
	default:
		return wire.Usage("Unknown kind of input", "Use move, down, up, wheel, keydown, keyup, text or dialog.")
	}
	return locked(t.browser, func() error { return t.deliver(request) })
}

func (t *tab) deliver(request chromium.Request) error {
	t.inputs = slices.DeleteFunc(t.inputs, func(call *chromium.Call) bool { return isClosed(call.Done()) })
	switch {
	case t.ended != nil:
		return t.ended
	case t.crashed:
		return errCrashed
	case t.dialog != nil:
		return dialogOpen(t.dialog)
	case len(t.inputs) >= maxPendingInputs:
		return wire.Fail(wire.CodeNotReady, "The page is not taking input", "Wait for it, or reload it.")
	}
	t.keepAwake()
	t.inputs = append(t.inputs, t.session.Send(request))
	return nil
}

// shownViewport is the size of what the person sees.
func (t *tab) shownViewport(ctx context.Context) (viewport, error) {
	if frame := locked(t.browser, func() *wire.Frame { return t.cast.latest }); frame != nil {
		return viewport{width: frame.Width, height: frame.Height}, nil
	}
	return t.currentViewport(ctx)
}

func mouseEvent(input wire.Input, size viewport) chromium.Request {
	event := proto.InputDispatchMouseEvent{
		X: min(max(input.X, 0), 1) * float64(size.width), Y: min(max(input.Y, 0), 1) * float64(size.height),
		Modifiers: input.Modifiers, Buttons: &input.Buttons, Button: proto.InputMouseButtonNone,
	}
	switch input.Kind {
	case wire.MouseWheel:
		event.Type, event.DeltaX, event.DeltaY = proto.InputDispatchMouseEventTypeMouseWheel, input.DeltaX, input.DeltaY
	case wire.MouseMove:
		event.Type = proto.InputDispatchMouseEventTypeMouseMoved
		if input.Buttons&1 != 0 {
			event.Button = proto.InputMouseButtonLeft // That makes it a drag.
		}
	default:
		event.Type, event.ClickCount = proto.InputDispatchMouseEventTypeMousePressed, max(input.Clicks, 1)
		if input.Kind == wire.MouseUp {
			event.Type = proto.InputDispatchMouseEventTypeMouseReleased
		}
		buttons := []proto.InputMouseButton{"left", "middle", "right", "back", "forward"}
		event.Button = buttons[min(max(input.Button, 0), len(buttons)-1)]
	}
	return event
}

func keyEvent(input wire.Input) chromium.Request {
	event := proto.InputDispatchKeyEvent{
		Type: proto.InputDispatchKeyEventTypeKeyUp, Modifiers: input.Modifiers,
		Key: input.Key, Code: input.Code, WindowsVirtualKeyCode: input.KeyCode,
	}
	if input.Kind == wire.KeyUp {
		return event
	}
	event.Type = proto.InputDispatchKeyEventTypeKeyDown
	// AltGr shows as Control with Alt, and types.
	shortcut := input.Modifiers&metaKey != 0 || input.Modifiers&(controlKey|altKey) == controlKey
	switch {
	case shortcut:
		// The person's keyboard and the browser's machine may differ over Meta and Control.
		if name := editingCommand(strings.ToLower(input.Key), input.Modifiers); name != "" {
			event.Commands = []string{name}
		}
	case input.Key == "Enter":
		event.Text = "\r"
	case utf8.RuneCountInString(input.Key) == 1:
		event.Text = input.Key
	}
	if event.Text == "" {
		event.Type = proto.InputDispatchKeyEventTypeRawKeyDown
	}
	return event
}

func editingCommand(key string, modifiers int) string {
	shifted := modifiers&shiftKey != 0
	if place, moves := map[string]string{
		"arrowleft": "BeginningOfLine", "arrowright": "EndOfLine", "arrowup": "BeginningOfDocument", "arrowdown": "EndOfDocument",
	}[key]; moves && modifiers&metaKey != 0 {
		if shifted {
			return "moveTo" + place + "AndModifySelection"
		}
		return "moveTo" + place
	}
	if key == "z" && shifted {
		return "redo"
	}
	return map[string]string{"a": "selectAll", "c": "copy", "x": "cut", "v": "paste", "z": "undo", "y": "redo"}[key]
}
