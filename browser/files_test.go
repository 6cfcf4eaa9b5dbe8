package browser_test

import (
	"bytes"
	"fmt"
	"image/png"
	"io"
	"mime/quotedprintable"
	"net/http"
	"strings"
	"testing"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

func TestADownloadThatAClickStartsIsInItsReply(t *testing.T) {
	tab, site := visit(t, bt.Pages{"/": `<a id=link href="/file">a</a> <a id=marked href="/file" download>b</a>
		<a id=window href="/file" target=_blank>c</a> <form action="/file" method=post><button id=form>d</button></form>
		<button id=blob onclick="Object.assign(document.createElement('a'),
			{href: window.URL.createObjectURL(new Blob(['a,b'])), download: 'my report$.csv'}).click()">e</button>`,
	}.With("/file", slowly(attachment("my report$.csv", "a,b"))))
	for i, selector := range []string{"#link", "#marked", "#window", "#form", "#blob"} {
		bt.Equal(t, tab.Read("click", selector), "Clicked "+selector+" → now at "+site.URL+"/")
		finished := tab.Notices(wire.DownloadFinished)
		bt.Equal(t, []any{selector, len(finished)}, []any{selector, i + 1})
		bt.Equal(t, finished[i].TabID, tab.ID)
		bt.Equal(t, *finished[i].File, wire.File{Name: "my_report_.csv", Data: []byte("a,b")})
	}
	bt.Contains(t, tab.Read("goto", site.URL+"/file"), "is a download, not a page")
	bt.Equal(t, len(tab.Notices(wire.DownloadFinished)), 6)
}

func TestDownloadsThatAreTooLargeOrBreakOffAreFailures(t *testing.T) {
	tab, site := visit(t, bt.Pages{"/": ""}.With("/file", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", r.URL.RawQuery)
		attachment("big.bin", strings.Repeat("\x00", 8192))(w, r)
		if len(r.URL.RawQuery) > 5 {
			never(w, r)
		}
	}))
	huge, cut := fmt.Sprint(site.URL, "/file?", wire.MaxFileBytes+1), site.URL+"/file?20000"
	tab.Must("goto", huge)
	bt.Contains(t, tab.Await(wire.DownloadFailed).Reason, "100 MB")
	tab.Fails(wire.CodeTooLarge, "download", huge)
	tab.Fails(wire.CodeTooLarge, "download", huge, "--navigate")
	tab.Fails(wire.CodeNavigation, "download", cut)
	tab.Fails(wire.CodeNavigation, "download", cut, "--navigate")
	bt.Equal(t, len(tab.Notices(wire.DownloadFinished)), 0)
}

func TestDownloadUsesTheLoginWhateverThePageForbids(t *testing.T) {
	mux := bt.Pages{"/": `<meta http-equiv=Content-Security-Policy content="connect-src blob:">
		<a href="/moved">Report</a> <a href="data:text/plain,in%20line">Inline</a> <a id=made>Blob</a>
		<a href="file:///not/here">Local</a> <script>made.href = URL.createObjectURL(new Blob(['made']))</script>`,
	}.With("/moved", redirectTo("/report"))
	mux.HandleFunc("/report", func(w http.ResponseWriter, r *http.Request) {
		attachment("../r.txt", r.Header.Get("Cookie")+" "+r.Header.Get("X-Team"))(w, r)
	})
	tab, site := visit(t, mux)
	tab.Must("cookie", "id=7")
	tab.Must("header", "X-Team: blue")
	tab.Must("snapshot", "-i")
	for _, words := range [][]string{{"@e1"}, {site.URL + "/moved", "--navigate"}} {
		outcome := tab.Must("download", words...)
		bt.Equal(t, outcome.Text, "Downloaded: r.txt (9B, text/plain)")
		bt.Equal(t, string(bt.Only(t, outcome.Files).Data), "id=7 blue")
	}
	bt.Equal(t, tab.Read("download", "@e2", "--base64"), "data:text/plain;base64,aW4gbGluZQ==")
	bt.Equal(t, string(bt.Only(t, tab.Must("download", "@e3").Files).Data), "made")
	if _, err := tab.Run("download", "@e4"); err == nil {
		t.Error("a link to a local file was downloaded")
	}
	bt.Contains(t, tab.Fails(wire.CodeNavigation, "download", site.URL+"/missing").Message, "404")
	bt.Equal(t, len(tab.Notices(wire.DownloadFinished))+len(tab.Notices(wire.TabOpened)), 0)
}

func TestScrapeSavesWhatItCanAndSaysWhatItCannot(t *testing.T) {
	tab, _ := visit(t, bt.Pages{
		"/": `<img src="/a.svg"><img src="/gone.png"><img src="/b/a.svg"><img src="/c.svg">`, "/a.svg": "<svg/>", "/b/a.svg": "<svg />",
	})
	outcome := tab.Must("scrape", "images", "--dir", "out", "--limit", "3")
	bt.Contains(t, outcome.Text, "Scraped 2 items to out/", "1 failed", "1 more")
	bt.Equal(t, outcome.Files[:2], []wire.File{
		{Name: "out/001-a.svg", Data: []byte("<svg/>")}, {Name: "out/003-a.svg", Data: []byte("<svg />")},
	})
	bt.Contains(t, string(outcome.Files[2].Data), "gone.png", "404")
}

func TestViewportAndResponsivePictures(t *testing.T) {
	tab := bt.Show(t, "<p>hi")
	size := func() string { return tab.Read("js", "`${innerWidth}x${innerHeight}@${devicePixelRatio}`") }
	bt.Equal(t, size(), "1280x720@1")
	bt.Equal(t, tab.Read("viewport", "375X812"), "Viewport set to 375x812")
	bt.Equal(t, tab.Read("viewport", "--scale", "2"), "Viewport set to 375x812 @ 2x")
	for _, bad := range []string{"375", "0x10", "99999x5", "--scale=NaN", "--scale=4"} {
		tab.Fails(wire.CodeUsage, "viewport", bad)
	}
	outcome := tab.Must("responsive", "p")
	bt.Contains(t, outcome.Text, "mobile (375x812): p-mobile.png")
	for i, width := range []int{375, 768, 1280} {
		picture, err := png.DecodeConfig(bytes.NewReader(outcome.Files[i].Data))
		bt.OK(t, err)
		bt.Equal(t, picture.Width, width)
	}
	bt.Equal(t, size(), "375x812@2")
}

func TestPDFHasThePaperThatWasAskedFor(t *testing.T) {
	tab := bt.Show(t, "<h1>Title</h1>")
	paper := func(words ...string) string { return string(bt.Only(t, tab.Must("pdf", words...).Files).Data) }
	bt.Contains(t, paper("--page-numbers"), "%PDF", "/MediaBox [0 0 612 792]")
	tab.Files["o.json"] = utf16File(`{"width": "2in", "height": 288, "printBackground": true, "tagged": false}`)
	bt.Contains(t, paper("--from-file", "o.json"), "/MediaBox [0 0 144 216]")
	tab.Files["bad.json"] = []byte(`{"colour": "red"}`)
	for _, bad := range [][]string{{"--format=b9"}, {"--margins=wide"}, {"--format=a4", "--width=1in"}, {"--from-file=bad.json"}} {
		tab.Fails(wire.CodeUsage, "pdf", bad...)
	}
	tab.Fails(wire.CodePageRefused, "pdf", "--margins=20in")
}

func TestAnArchiveHoldsThePageAndNoSecret(t *testing.T) {
	site := bt.Serve(t, bt.Pages{"/": `<meta name=csrf-token content=s3cret1><p>café = kept</p><input type=hidden value=s3cret2>
		<input id=pw type=password oninput="this.setAttribute('value', this.value); this.type = 'text'">
		<a href="/x?token=s3cret3">x</a><input type=submit value=Send><iframe srcdoc="<input type=password value=s3cret4>"></iframe>`})
	tab := bt.OpenTab(t)
	tab.Must("goto", site.URL+"/?access_token=s3cret5")
	tab.Must("fill", "#pw", "s3cret6")
	archive := bt.Only(t, tab.Must("archive").Files).Data
	_, parts, _ := bytes.Cut(archive, []byte("\r\n\r\n"))
	decoded, err := io.ReadAll(quotedprintable.NewReader(bytes.NewReader(parts)))
	bt.OK(t, err)
	bt.Lacks(t, string(archive)+string(decoded), "s3cret")

	operator := tab.Browser.Operator(t).OpenTab()
	operator.Must("goto", "file://"+writeFile(t, "page.mhtml", archive))
	bt.Contains(t, operator.Read("html"), "café = kept", `value="Send"`)
	operator.Must("closetab")
}
