package page

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

const (
	// A whole page is shrunk to what a model's vision takes. A part that was asked
	// for is shrunk only to what every format can hold.
	fullPagePixels = 2000
	partPixels     = 8000
	// A longer area would be shrunk until it showed nothing.
	longestArea  = 16_000
	dataURLBytes = 10 << 20
	lossyQuality = 85
	// What was changed for a picture is put back even if the caller has gone.
	restorePatience = 2 * time.Second
)

// area is a part of the top document, in CSS pixels.
type area struct{ X, Y, Width, Height float64 }

func (a area) contains(b area) bool {
	return b.X >= a.X && b.Y >= a.Y && b.X+b.Width <= a.X+a.Width && b.Y+b.Height <= a.Y+a.Height
}

// pageGeometry is what the script function of that name returns.
type pageGeometry struct {
	View          area
	Width, Height float64
	PixelRatio    float64
	// FillsScreen is true of a viewport that was set, and false of one that a window decides.
	FillsScreen bool
}

func (p *Page) geometry(ctx context.Context) (pageGeometry, error) {
	var g pageGeometry
	err := p.top().call(ctx, "pageGeometry", &g)
	return g, err
}

func formatOf(name string) proto.PageCaptureScreenshotFormat {
	switch strings.ToLower(path.Ext(name)) {
	case ".jpg", ".jpeg":
		return proto.PageCaptureScreenshotFormatJpeg
	case ".webp":
		return proto.PageCaptureScreenshotFormatWebp
	}
	return proto.PageCaptureScreenshotFormatPng
}

func (p *Page) capture(ctx context.Context, name string, request proto.PageCaptureScreenshot) (wire.File, error) {
	request.Format, request.OptimizeForSpeed, request.FromSurface = formatOf(name), true, true
	if request.Format != proto.PageCaptureScreenshotFormatPng {
		request.Quality = new(lossyQuality)
	}
	var reply proto.PageCaptureScreenshotResult
	err := p.session.Do(ctx, request, &reply)
	if refusal, ok := errors.AsType[*chromium.Error](err); ok {
		err = wire.Fail(wire.CodePageRefused, "The browser could not take the picture: "+refusal.Message,
			"Try again, or ask for less with --viewport or --clip.")
	}
	return wire.File{Name: name, Data: reply.Data}, err
}

// captureArea returns the picture, and the factor by which it is shrunk to fit within longest pixels.
func (p *Page) captureArea(ctx context.Context, name string, g pageGeometry, a area, longest float64) (
	wire.File, float64, error,
) {
	scale := min(1, longest/(max(a.Width, a.Height)*g.PixelRatio))
	var request proto.PageCaptureScreenshot
	// A clip makes Chromium resize the page and draw it anew, which the plain viewport does not need.
	if a != g.View || scale < 1 {
		request.Clip = &proto.PageViewport{X: a.X, Y: a.Y, Width: a.Width, Height: a.Height, Scale: scale}
		request.CaptureBeyondViewport = !g.View.contains(a)
	}
	picture, err := p.capture(ctx, name, request)
	return picture, scale, err
}

// captureWhole also returns a remark if the picture is too small to read.
func (p *Page) captureWhole(ctx context.Context, name string) (wire.File, string, error) {
	g, err := p.geometry(ctx)
	if err != nil {
		return wire.File{}, "", err
	}
	shown := area{0, 0, min(g.Width, longestArea), min(g.Height, longestArea)}
	picture, scale, err := p.captureArea(ctx, name, g, shown, fullPagePixels)
	if scale*g.PixelRatio >= 0.5 {
		return picture, "", err
	}
	size := fmt.Sprintf("%.0fx%.0f", g.Width, g.Height)
	if shown.Width < g.Width || shown.Height < g.Height {
		size += fmt.Sprintf("; this is its first %.0fx%.0f", shown.Width, shown.Height)
	}
	return picture, fmt.Sprintf("The page is %s, shrunk to %.0f%%. For detail, use screenshot with "+
		"--viewport, --clip or a selector.", size, math.Ceil(100*scale)), err
}

func (p *Page) screenshot(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	args, name := job.Args, job.Args.Text("path")
	if args.Has("selector") && (args.Has("viewport") || args.Has("clip")) || args.Has("viewport") && args.Has("clip") {
		return wire.Outcome{}, wire.Usage("A selector, --viewport and --clip exclude each other", "Give one of them.")
	}
	var picture wire.File
	var part, remark string
	var err error
	switch {
	case args.Has("selector"):
		part = " (element)"
		picture, err = p.captureElement(ctx, name, args.Text("selector"))
	case args.Has("clip"):
		part = " (clip " + strings.Join(strings.Fields(args.Text("clip")), "") + ")"
		picture, err = p.captureClip(ctx, name, args.Text("clip"))
	case args.Has("viewport"):
		part = " (viewport)"
		picture, err = p.capture(ctx, name, proto.PageCaptureScreenshot{})
	default:
		picture, remark, err = p.captureWhole(ctx, name)
	}
	switch {
	case err != nil:
		return wire.Outcome{}, err
	case !args.Has("base64"):
		return wire.Outcome{Text: "Screenshot saved" + part + ": " + name, Footer: remark, Files: []wire.File{picture}}, nil
	case len(picture.Data) > dataURLBytes:
		return wire.Outcome{}, wire.Fail(wire.CodeTooLarge, "The picture is over 10 MB", "Leave out --base64 to get a file.")
	}
	encoded := base64.StdEncoding.EncodeToString(picture.Data)
	return wire.Outcome{Text: "data:image/" + string(formatOf(name)) + ";base64," + encoded}, nil
}

func (p *Page) captureClip(ctx context.Context, name, clip string) (wire.File, error) {
	var n []float64
	if json.Unmarshal([]byte("["+clip+"]"), &n) != nil || len(n) != 4 || min(n[0], n[1]) < 0 || min(n[2], n[3]) < 1 {
		return wire.File{}, wire.Usage("--clip takes x,y,width,height in pixels", "For example: --clip 0,0,800,600")
	}
	g, err := p.geometry(ctx)
	if err != nil {
		return wire.File{}, err
	}
	return p.capturePart(ctx, name, g, area{n[0], n[1], n[2], n[3]})
}

// capturePart takes as much of an area as is on the page.
func (p *Page) capturePart(ctx context.Context, name string, g pageGeometry, a area) (wire.File, error) {
	left, top := max(0, math.Floor(a.X)), max(0, math.Floor(a.Y))
	right, bottom := min(g.Width, math.Ceil(a.X+a.Width)), min(g.Height, math.Ceil(a.Y+a.Height))
	if right <= left || bottom <= top {
		return wire.File{}, wire.Fail(wire.CodePageRefused,
			fmt.Sprintf("That area is outside the page, which is %.0fx%.0f", g.Width, g.Height), "Choose one inside it.")
	}
	if max(right-left, bottom-top) > longestArea {
		return wire.File{}, wire.Fail(wire.CodeTooLarge,
			fmt.Sprintf("That area is %.0fx%.0f, and a side may be %d pixels at most", right-left, bottom-top, longestArea),
			"Take it in parts with --clip.")
	}
	picture, _, err := p.captureArea(ctx, name, g, area{left, top, right - left, bottom - top}, partPixels)
	return picture, err
}

func (p *Page) captureElement(ctx context.Context, name, selector string) (wire.File, error) {
	f, err := p.frameFor(selector)
	if err != nil {
		return wire.File{}, err
	}
	var box wire.Box
	w, err := f.callIn(ctx, "revealForPicture", &box, selector)
	if err != nil {
		return wire.File{}, err
	}
	for _, owner := range w.owners() {
		// Another process scrolls, and draws what that reveals, in its own time.
		var view frameView
		err := errors.Join(w.call(ctx, "drawn", nil), owner.world.call(ctx, "drawn", nil))
		if err = cmp.Or(err, owner.world.call(ctx, "viewportOf", &view, owner.ref)); err != nil {
			return wire.File{}, err
		}
		box = view.box(box)
	}
	g, err := p.geometry(ctx)
	if err != nil {
		return wire.File{}, err
	}
	return p.capturePart(ctx, name, g, area{box.X + g.View.X, box.Y + g.View.Y, box.Width, box.Height})
}

func (p *Page) prettyScreenshot(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	args := job.Args
	if args.Has("width") {
		restore, err := p.widen(ctx, args.Int("width"))
		if err != nil {
			return wire.Outcome{}, err
		}
		defer restore()
	}
	if args.Has("cleanup") {
		if err := p.current().call(ctx, "hideClutter", nil, clutterKinds); err != nil {
			return wire.Outcome{}, err
		}
	}
	for _, selector := range args["hide"] {
		f, err := p.frameFor(selector)
		if err != nil {
			return wire.Outcome{}, err
		}
		defer f.endPicture(ctx)
		if err := f.call(ctx, "hideForPicture", nil, selector); err != nil {
			return wire.Outcome{}, err
		}
	}
	var picture wire.File
	var remark string
	var err error
	if !args.Has("scroll-to") {
		picture, remark, err = p.captureWhole(ctx, args.Text("path"))
	} else if err = p.read(ctx, "centreOn", nil, args.Text("scroll-to")); err == nil {
		picture, err = p.capture(ctx, args.Text("path"), proto.PageCaptureScreenshot{})
	}
	if err != nil {
		return wire.Outcome{}, err
	}
	return wire.Outcome{Text: "Screenshot saved: " + picture.Name, Footer: remark, Files: []wire.File{picture}}, nil
}

// widen gives the viewport another width until restore is called.
func (p *Page) widen(ctx context.Context, width int) (restore func(), err error) {
	before, err := p.geometry(ctx)
	if err != nil {
		return nil, err
	}
	resize := func(width int) *chromium.Call {
		height := int(before.View.Height)
		return p.session.Send(proto.EmulationSetDeviceMetricsOverride{
			Width: width, Height: height, DeviceScaleFactor: before.PixelRatio, ScreenWidth: &width, ScreenHeight: &height,
		})
	}
	restore = func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restorePatience)
		defer cancel()
		// A tab that does not answer has nothing to restore.
		if before.FillsScreen {
			_ = resize(int(before.View.Width)).Wait(ctx, nil)
		} else {
			_ = p.session.Do(ctx, proto.EmulationClearDeviceMetricsOverride{}, nil)
		}
	}
	if err := resize(width).Wait(ctx, nil); err != nil {
		restore()
		return nil, err
	}
	return restore, nil
}

// endPicture takes away the marks, and shows what was hidden for a picture.
func (f *frame) endPicture(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restorePatience)
	defer cancel()
	_ = f.call(ctx, "endPicture", nil) // A document that has gone took its marks along.
}
