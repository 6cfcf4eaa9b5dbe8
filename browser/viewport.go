package browser

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

const maxViewportSide = 8192

// viewport is a tab's size in CSS pixels. The zero value leaves it to the window.
type viewport struct {
	width, height int
	scale         float64
}

var standardViewport = viewport{width: 1280, height: 720, scale: 1}

// setViewport needs the lock.
func (t *tab) setViewport(v viewport) *chromium.Call {
	t.viewport = v
	if v == (viewport{}) {
		return t.session.Send(proto.EmulationClearDeviceMetricsOverride{})
	}
	return t.session.Send(proto.EmulationSetDeviceMetricsOverride{
		Width: v.width, Height: v.height, DeviceScaleFactor: v.scale, ScreenWidth: &v.width, ScreenHeight: &v.height,
	})
}

func (t *tab) applyViewport(ctx context.Context, v viewport) error {
	return locked(t.browser, func() *chromium.Call { return t.setViewport(v) }).Wait(ctx, nil)
}

// currentViewport asks the page where the window decides.
func (t *tab) currentViewport(ctx context.Context) (viewport, error) {
	if v := locked(t.browser, func() viewport { return t.viewport }); v != (viewport{}) {
		return v, nil
	}
	var metrics struct {
		CSSLayoutViewport struct{ ClientWidth, ClientHeight int }
	}
	err := t.session.Do(ctx, proto.PageGetLayoutMetrics{}, &metrics)
	size := metrics.CSSLayoutViewport
	return viewport{width: size.ClientWidth, height: size.ClientHeight, scale: 1}, err
}

func (t *turn) resize(ctx context.Context) (wire.Outcome, error) {
	args := t.job.Args
	v, err := t.currentViewport(ctx)
	if err != nil {
		return wire.Outcome{}, err
	}
	if args.Has("size") {
		width, height, _ := strings.Cut(strings.NewReplacer("X", "x", "×", "x", " ", "").Replace(args.Text("size")), "x")
		v.width, _ = strconv.Atoi(width)
		v.height, _ = strconv.Atoi(height)
		if min(v.width, v.height) < 1 || max(v.width, v.height) > maxViewportSide {
			return wire.Outcome{}, wire.Usage("The size must be WIDTHxHEIGHT, each from 1 to 8192", "Write it as 375x812.")
		}
	}
	if args.Has("scale") {
		v.scale, _ = strconv.ParseFloat(strings.TrimSuffix(strings.ToLower(args.Text("scale")), "x"), 64)
		if inRange := v.scale >= 1 && v.scale <= 3; !inRange {
			return wire.Outcome{}, wire.Usage("--scale must be a number from 1 to 3", "Write it as --scale 2.")
		}
	}
	text := fmt.Sprintf("%dx%d", v.width, v.height)
	if v.scale != 1 || args.Has("scale") {
		text += fmt.Sprintf(" @ %gx", v.scale)
	}
	if !args.Has("size") && !args.Has("scale") {
		return said("Viewport is " + text)
	}
	if err := t.applyViewport(ctx, v); err != nil {
		return wire.Outcome{}, err
	}
	t.update(t.renewPicture)
	return said("Viewport set to " + text)
}

func (t *turn) responsive(ctx context.Context) (outcome wire.Outcome, err error) {
	original := locked(t.browser, func() viewport { return t.viewport })
	defer t.update(func() { t.setViewport(original) })
	var lines []string
	for _, device := range []struct {
		name string
		viewport
	}{{"mobile", viewport{375, 812, 1}}, {"tablet", viewport{768, 1024, 1}}, {"desktop", standardViewport}} {
		if err := t.applyViewport(ctx, device.viewport); err != nil {
			return wire.Outcome{}, err
		}
		if err := t.page.Drawn(ctx); err != nil {
			return wire.Outcome{}, err
		}
		name := t.job.Args.Text("prefix") + "-" + device.name + ".png"
		picture, err := t.borrow(ctx, "screenshot", "--path="+name)
		if err != nil {
			return wire.Outcome{}, err
		}
		outcome.Files, outcome.Footer = append(outcome.Files, picture.Files...), picture.Footer
		lines = append(lines, fmt.Sprintf("%s (%dx%d): %s", device.name, device.width, device.height, name))
	}
	outcome.Text = strings.Join(lines, "\n")
	return outcome, nil
}
