package main

import (
	"context"
	"path/filepath"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
)

// floorStage is the floor's tab during one lap of the wide suite.
type floorStage struct {
	*floorTab
	address, other, dir string
	// spare is a second tab that the lap has opened.
	spare *floorTab
}

// floorWork is the least that raw CDP has to do for a command.
type floorWork func(context.Context, *floorStage) error

func (work floorWork) run(ctx context.Context, f *floorStage) error {
	if work == nil {
		return nil
	}
	return work(ctx, f)
}

func steps(works ...floorWork) floorWork {
	return func(ctx context.Context, f *floorStage) error {
		for _, work := range works {
			if err := work(ctx, f); err != nil {
				return err
			}
		}
		return nil
	}
}

func cdp(requests ...chromium.Request) floorWork {
	return func(ctx context.Context, f *floorStage) error { return f.send(ctx, requests...) }
}

func inPage(function string, args ...string) floorWork {
	return func(ctx context.Context, f *floorStage) error { return errorOf(f.call(ctx, function, args...)) }
}

func pointAt(selector string, types ...proto.InputDispatchMouseEventType) floorWork {
	return func(ctx context.Context, f *floorStage) error { return f.mouse(ctx, selector, types...) }
}

func keys(names ...string) floorWork {
	var requests []chromium.Request
	for _, name := range names {
		down := proto.InputDispatchKeyEvent{Type: proto.InputDispatchKeyEventTypeKeyDown, Key: name}
		if len(name) == 1 {
			down.Text = name
		}
		requests = append(requests, down, proto.InputDispatchKeyEvent{Type: proto.InputDispatchKeyEventTypeKeyUp, Key: name})
	}
	return cdp(requests...)
}

func travel(entries int) floorWork {
	return func(ctx context.Context, f *floorStage) error {
		var history proto.PageGetNavigationHistoryResult
		if err := f.page.Do(ctx, proto.PageGetNavigationHistory{}, &history); err != nil {
			return err
		}
		return f.load(ctx, proto.PageNavigateToHistoryEntry{EntryID: history.Entries[history.CurrentIndex+entries].ID})
	}
}

func openHere(ctx context.Context, f *floorStage) error { return f.open(ctx, f.address) }

func openThere(ctx context.Context, f *floorStage) error { return f.open(ctx, f.other) }

func reload(ctx context.Context, f *floorStage) error { return f.load(ctx, proto.PageReload{}) }

func loadHTML(ctx context.Context, f *floorStage) error {
	return f.send(ctx, proto.PageSetDocumentContent{FrameID: proto.PageFrameID(f.target), HTML: "<p>Loaded from a file</p>"})
}

func fetchHere(ctx context.Context, f *floorStage) error {
	return errorOf(f.call(ctx, "fetch", f.address))
}

func setCookie(ctx context.Context, f *floorStage) error {
	return f.send(ctx, proto.NetworkSetCookie{Name: "theme", Value: "dark", URL: f.address})
}

func upload(ctx context.Context, f *floorStage) error {
	var found proto.RuntimeEvaluateResult
	if err := f.page.Do(ctx, proto.RuntimeEvaluate{Expression: `floor.element("#bench-photo")`}, &found); err != nil {
		return err
	}
	return f.send(ctx, proto.DOMSetFileInputFiles{Files: []string{filepath.Join(f.dir, "notes.txt")}, ObjectID: found.Result.ObjectID})
}

// wholePage pictures the page, shrunk as far as pairhub shrinks it.
func wholePage(ctx context.Context, f *floorStage) error {
	const longest = 2000
	var layout proto.PageGetLayoutMetricsResult
	if err := f.page.Do(ctx, proto.PageGetLayoutMetrics{}, &layout); err != nil {
		return err
	}
	page := layout.CSSContentSize
	clip := &proto.PageViewport{Width: page.Width, Height: page.Height, Scale: min(1, longest/max(page.Width, page.Height))}
	return f.send(ctx, proto.PageCaptureScreenshot{OptimizeForSpeed: true, CaptureBeyondViewport: true, Clip: clip})
}

func blankTab(ctx context.Context, f *floorStage) (err error) {
	f.spare, err = newFloorTab(ctx, f.browser, f.profile)
	return err
}

func openTab(ctx context.Context, f *floorStage) error {
	if err := blankTab(ctx, f); err != nil {
		return err
	}
	return f.spare.open(ctx, f.address)
}

func closeTab(ctx context.Context, f *floorStage) error {
	return f.browser.Do(ctx, proto.TargetCloseTarget{TargetID: f.spare.target}, nil)
}
