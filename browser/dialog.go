package browser

import (
	"context"
	"fmt"
	"strconv"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/hub/wire"
)

const beforeUnload = "beforeunload"

// answer is what a dialog gets. Without text, a prompt keeps what it suggests.
type answer struct {
	accept bool
	text   *string
}

// openDialog is a dialog that the page is waiting on.
type openDialog struct {
	wire.Dialog
	suggestion string
}

func describeDialog(dialog *openDialog) string {
	return fmt.Sprintf("[%s] %q", dialog.Kind, dialog.Message)
}

func dialogOpen(dialog *openDialog) *wire.Error {
	return wire.Fail(wire.CodeDialogOpen, "A dialog is open, and the page waits for its answer",
		"Run `dialog-accept [text]` or `dialog-dismiss`.").Quoting(describeDialog(dialog))
}

func (t *tab) followDialogs() {
	on(t, t.session, "Page.javascriptDialogOpening", t.onDialog)
	on(t, t.session, "Page.javascriptDialogClosed", func(event *proto.PageJavascriptDialogClosed) {
		if dialog := t.dialog; dialog != nil && t.answered == 0 {
			t.dialog = nil
			t.dialogClosed(dialog, event.Result)
		}
		t.answered = max(0, t.answered-1)
	})
}

func (t *tab) onDialog(event *proto.PageJavascriptDialogOpening) {
	dialog := &openDialog{suggestion: event.DefaultPrompt}
	dialog.Kind, dialog.Message = string(event.Type), wire.OneLine(wire.Redact(clip(event.Message)), maxLineLength)
	if given := t.automaticAnswer(dialog); given != nil {
		dialog.Automatic = true
		t.answered++
		t.session.Send(given.request(dialog))
		t.dialogClosed(dialog, given.accept)
		return
	}
	t.dialog = dialog
	t.notify(wire.Notice{Type: wire.DialogOpened, Dialog: new(dialog.Dialog)})
	t.interrupt(dialogOpen(dialog))
	if opener := t.opener; opener != nil {
		for turn := range opener.turns {
			if turn.opened(t) {
				turn.interrupt(dialogOpen(dialog)) // The two may share a process.
			}
		}
	}
}

// automaticAnswer returns nil for a dialog that is to stay open.
func (t *tab) automaticAnswer(dialog *openDialog) *answer {
	for turn := range t.turns {
		if turn.job.Command == "closetab" {
			return &answer{accept: true}
		}
	}
	switch {
	case t.profile.isPersons() && len(t.turns) == 0:
		return nil // The person sees it in the window.
	case dialog.Kind == "alert":
		return &answer{accept: true}
	}
	return t.profile.settings.standingAnswer()
}

func (a answer) request(dialog *openDialog) proto.PageHandleJavaScriptDialog {
	request := proto.PageHandleJavaScriptDialog{Accept: a.accept, PromptText: dialog.suggestion}
	if a.text != nil {
		request.PromptText = *a.text
	}
	return request
}

func (t *tab) dialogClosed(dialog *openDialog, accepted bool) {
	dialog.Accepted = accepted
	switch {
	case dialog.Kind != beforeUnload:
	case !accepted:
		if t.next != nil {
			t.failNavigation(t.next, errorAborted)
		}
		t.abandonNavigation()
	case t.next == nil:
		t.expectNavigation("")
	}
	t.logs.dialogs.add(stamped(describeDialog(dialog) + " → " + verdict(accepted)))
	t.notify(wire.Notice{Type: wire.DialogClosed, Dialog: new(dialog.Dialog)})
}

func verdict(accepted bool) string {
	if accepted {
		return "accepted"
	}
	return "dismissed"
}

// reply answers the open dialog, and reports whether there was one.
func (t *tab) reply(ctx context.Context, given answer) (*openDialog, error) {
	dialog := locked(t.browser, func() *openDialog { return t.dialog })
	if dialog == nil {
		return nil, nil
	}
	if err := t.session.Do(ctx, given.request(dialog), nil); err != nil {
		if ctx.Err() == nil {
			return dialog, wire.Fail(wire.CodeConflict, "The dialog has already been answered", "Run `dialog` to see how.")
		}
		return dialog, err
	}
	return dialog, t.await(ctx, func() bool { return t.dialog != dialog })
}

func (t *turn) answerDialog(ctx context.Context) (wire.Outcome, error) {
	given := answer{accept: t.job.Command == "dialog-accept"}
	if t.job.Args.Has("text") {
		given.text = new(t.job.Args.Text("text"))
	}
	t.update(func() {
		if t.next != nil {
			t.before = nil // The navigation that the dialog holds up is this command's to wait for.
		}
	})
	dialog, err := t.reply(t.caller, given)
	switch {
	case dialog == nil:
		t.profile.settings.setStandingAnswer(given)
		text := "Dialogs will be " + verdict(given.accept)
		if given.text != nil {
			text += " with text: " + strconv.Quote(*given.text)
		}
		return said(text)
	case err != nil && !isClosed(t.gone):
		return wire.Outcome{}, err
	}
	text, from := "Dialog "+verdict(given.accept), t.currentURL()
	if err := t.followThrough(ctx); err != nil {
		return wire.Outcome{}, afterAction(text, err)
	}
	if t.currentURL() != from || dialog.Kind == beforeUnload {
		text += " → now at " + t.shownURL()
	}
	return said(text)
}

func (t *turn) listDialogs(context.Context) (wire.Outcome, error) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	if t.job.Args.Has("clear") {
		t.logs.dialogs.clear()
		return said("Dialog buffer cleared.")
	}
	lines := t.logs.dialogs.all()
	if t.dialog != nil {
		lines = append(lines, describeDialog(t.dialog)+" → open")
	}
	return listing(lines, "(no dialogs captured)")
}
