package chromium

import (
	"context"
	"os"
	"path/filepath"

	"github.com/go-rod/rod/lib/proto"
)

// Try launches the browser at path on a throwaway profile, has it run a script
// in a page, which takes a sandboxed process, and returns its name and version.
func Try(ctx context.Context, path string) (product string, err error) {
	dir, err := os.MkdirTemp("", "pairhub-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	options := Options{Path: path, ProfileDir: dir, CrashDir: filepath.Join(dir, "crashes")}
	p, err := Start(ctx, options)
	if err != nil {
		return "", err
	}
	defer p.Stop()

	var version proto.BrowserGetVersionResult
	var page proto.TargetCreateTargetResult
	var attached proto.TargetAttachToTargetResult
	if err = p.Browser.Do(ctx, proto.BrowserGetVersion{}, &version); err == nil {
		err = p.Browser.Do(ctx, proto.TargetCreateTarget{URL: "about:blank"}, &page)
	}
	if err == nil {
		err = p.Browser.Do(ctx, proto.TargetAttachToTarget{TargetID: page.TargetID, Flatten: true}, &attached)
	}
	if err == nil {
		err = p.Browser.Attached(string(attached.SessionID)).Do(ctx, proto.RuntimeEvaluate{Expression: "0"}, nil)
	}
	if err != nil {
		return "", launchFailure(options, "it could not run a page: "+err.Error(), "")
	}
	return version.Product, nil
}
