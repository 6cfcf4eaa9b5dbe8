package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
)

// Extension is an unpacked extension in the operator's profile. It lasts as long as that run of the browser.
type Extension struct {
	ID      string
	browser *chromium.Session
}

// LoadExtension loads the extension in dir, given the session of a LaunchHook.
// Branded Chrome ignores the flag that would do so at its start.
func LoadExtension(ctx context.Context, browser *chromium.Session, dir string) (*Extension, error) {
	extension := &Extension{browser: browser}
	request := chromium.Raw{Method: "Extensions.loadUnpacked", Params: map[string]any{"path": dir}}
	return extension, browser.Do(ctx, request, extension)
}

// Hand puts values in the extension's session storage, which no web page can
// read and which never reaches the disk. Only the extension itself may write there.
// Its worker may be stopped, so a hidden page of the extension does.
func (e *Extension) Hand(ctx context.Context, values map[string]string) error {
	var page proto.TargetCreateTargetResult
	err := e.browser.Do(ctx, chromium.Raw{Method: "Target.createTarget", Params: map[string]any{
		"url": "chrome-extension://" + e.ID + "/manifest.json", "hidden": true, "background": true,
	}}, &page)
	if err != nil {
		return err
	}
	defer e.browser.Send(proto.TargetCloseTarget(page))
	var attached attachedEvent
	if err := e.browser.Do(ctx, proto.TargetAttachToTarget{TargetID: page.TargetID, Flatten: true}, &attached); err != nil {
		return err
	}
	encoded, _ := json.Marshal(values)
	store := proto.RuntimeEvaluate{Expression: fmt.Sprintf("chrome.storage.session.set(%s)", encoded), AwaitPromise: true}
	for {
		// It fails until the page has arrived.
		var stored proto.RuntimeEvaluateResult
		err := e.browser.Attached(attached.SessionID).Do(ctx, store, &stored)
		if err == nil && stored.ExceptionDetails == nil || errors.Is(err, chromium.ErrGone) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.New("the extension's storage did not open")
		case <-time.After(20 * time.Millisecond):
		}
	}
}
