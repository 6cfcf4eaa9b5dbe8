package page_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

func pictureIn(t *testing.T, out wire.Outcome) image.Image {
	t.Helper()
	if len(out.Files) != 1 || !strings.Contains(out.Text+out.Footer, out.Files[0].Name) {
		t.Fatalf("want one file, named in %q", out.Text+out.Footer)
	}
	picture, err := png.Decode(bytes.NewReader(out.Files[0].Data))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func colourAt(picture image.Image, x, y int) string {
	r, g, b, _ := picture.At(x, y).RGBA()
	return fmt.Sprintf("#%x%x%x", r>>12, g>>12, b>>12)
}

// looksLike checks a picture's size, and its colours in two opposite corners.
func looksLike(t *testing.T, picture image.Image, want string) {
	t.Helper()
	size := picture.Bounds().Size()
	got := fmt.Sprintf("%dx%d %s %s", size.X, size.Y, colourAt(picture, 1, 1), colourAt(picture, size.X-2, size.Y-2))
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

const stripesPage = `<!doctype html><style>html { scrollbar-width: none } body { margin: 0 }</style>
<div id="top" style="height:1000px;background:#f00"></div>
<div id="end" style="height:600px;background:#00f">
<p style="margin:0 9px;width:40px;height:30px;background:#0f0">&nbsp;</p></div>`

func TestScreenshotTakesThePageTheViewportAClipOrAnElement(t *testing.T) {
	tab := browsertest.Show(t, stripesPage)
	for _, c := range []struct{ words, text, picture string }{
		{"", "Screenshot saved: browse-screenshot.png", "1280x1600 #f00 #00f"},
		{"--viewport v.png", "Screenshot saved (viewport): v.png", "1280x720 #f00 #f00"},
		{"--clip 100,990,20,20 c.png", "Screenshot saved (clip 100,990,20,20): c.png", "20x20 #f00 #00f"},
		{"p e.png", "Screenshot saved (element): e.png", "40x30 #0f0 #0f0"},
		{"--selector #top e.png", "Screenshot saved (element): e.png", "1280x1000 #f00 #f00"},
	} {
		out := tab.Must("screenshot", strings.Fields(c.words)...)
		sameLines(t, out.Text, c.text)
		looksLike(t, pictureIn(t, out), c.picture)
	}
	tab.Fails(wire.CodeUsage, "screenshot", "--clip", "1,2,3")
	tab.Fails(wire.CodeUsage, "screenshot", "p", "--viewport")
	tab.Fails(wire.CodePageRefused, "screenshot", "--clip", "0,5000,9,9")
	tab.Fails(wire.CodeNotReady, "screenshot", "style")
	sameLines(t, tab.Read("js", "innerWidth + 'x' + innerHeight"), "1280x720")
}

func TestScreenshotFormatFollowsTheFileName(t *testing.T) {
	tab := browsertest.Show(t, `<p>Hi`)
	for name, want := range map[string]string{"a.JPG": "image/jpeg", "a.webp": "image/webp", "a.png": "image/png"} {
		sameLines(t, http.DetectContentType(tab.Must("screenshot", name).Files[0].Data), want)
	}
	out := tab.Must("screenshot", "--base64")
	data, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(out.Text, "data:image/png;base64,"))
	if err != nil || http.DetectContentType(data) != "image/png" || out.Files != nil {
		t.Errorf("got %.40s and %d files: %v", out.Text, len(out.Files), err)
	}
}

func TestALongPageIsShrunkAndTheReplySaysSo(t *testing.T) {
	out := browsertest.Show(t, strings.Replace(stripesPage, "1000px", "7400px", 1)).Must("screenshot")
	looksLike(t, pictureIn(t, out), "320x2000 #f00 #00f")
	holdsAll(t, out.Footer, "1280x8000", "25%")
}

func TestScreenshotFindsAnElementInAFrame(t *testing.T) {
	inner := browsertest.Serve(t, browsertest.Pages{"/": `<div style="height:400px"></div>
		<a href="/" aria-label="Green" style="display:block;width:40px;height:30px;background:#0f0"></a>`})
	for _, host := range []string{"127.0.0.1", "other.localhost"} {
		tab := browsertest.Show(t, `<div style="height:2000px"></div><iframe style="margin-left:70px;padding:5px" src="`+
			inner.At(host)+`"></iframe>`)
		tab.Must("wait", "--load")
		looksLike(t, pictureIn(t, tab.Must("screenshot", refOnLine(t, tab.Read("snapshot"), "Green"))), "40x30 #0f0 #0f0")
	}
}

func TestPrettyScreenshotChangesThePageOnlyForThePicture(t *testing.T) {
	tab := browsertest.Show(t, stripesPage+`<div class="advert" style="height:900px;background:#000"></div>`)
	out := tab.Must("prettyscreenshot", "--cleanup", "--width", "400", "--hide", "#top", "p", "pretty.png")
	sameLines(t, out.Text, "Screenshot saved: pretty.png")
	looksLike(t, pictureIn(t, out), "400x720 #00f #fff")
	sameLines(t, tab.Read("js", "innerWidth + ' ' + document.body.offsetHeight"), "1280 1600")
	looksLike(t, pictureIn(t, tab.Must("prettyscreenshot", "--scroll-to", "p")), "1280x720 #f00 #00f")
	tab.Fails(wire.CodeNotFound, "prettyscreenshot", "--scroll-to", "No such words!")
	tab.Fails(wire.CodeNotFound, "prettyscreenshot", "--hide", "#none")
}

func TestAnnotatedSnapshotDrawsRefsAndLeavesNoTrace(t *testing.T) {
	tab := browsertest.Show(t, `<a href="/" style="position:absolute;left:100px;top:100px;width:200px;height:50px">Go</a>`)
	before := tab.Read("html")
	out := tab.Must("snapshot", "-a")
	sameLines(t, out.Footer, "[annotated screenshot: browse-annotated.png]")
	sameLines(t, colourAt(pictureIn(t, out), 250, 151), "#d13")

	ref := refOnLine(t, out.Content, "Go")
	sameLines(t, colourAt(pictureIn(t, tab.Must("snapshot", "-H", `{"`+ref+`":"lime"}`, "-o", "heat.png")), 250, 151), "#0f0")
	tab.Fails(wire.CodeUsage, "snapshot", "-H", `{"`+ref+`":"red;top:0"}`)
	tab.Fails(wire.CodeUsage, "snapshot", "-H", "red")
	tab.Fails(wire.CodeStaleRef, "snapshot", "-H", `{"@e999":"red"}`)
	sameLines(t, tab.Read("html"), before)
}

func TestAVeryLongPageIsCutAndTheReplySaysSo(t *testing.T) {
	tab := browsertest.Show(t, `<body style="margin:0"><p style="margin:0;height:200000px;background:#f00">`)
	if out := tab.Must("screenshot", "s.png"); !strings.Contains(out.Footer, "1280x200000; this is its first 1280x16000") {
		t.Errorf("the reply ends %q", out.Footer)
	}
	tab.Fails(wire.CodeTooLarge, "screenshot", "p", "s.png")
}

func TestAStillPageGivesItsPictureAfterEveryResize(t *testing.T) {
	tab := browsertest.Show(t, strings.Replace(stripesPage, "1000px", "7400px", 1))
	for _, width := range []int{400, 800, 400, 600} {
		tab.Must("viewport", fmt.Sprintf("%dx812", width))
		for range 2 {
			looksLike(t, pictureIn(t, tab.Must("screenshot")), fmt.Sprintf("%dx2000 #f00 #00f", width/4))
		}
	}
}
