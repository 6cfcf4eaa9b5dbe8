package browser

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/hub/wire"
)

// maxRunningDownloads bounds the disk that one profile's pages can fill.
const maxRunningDownloads = 20

const reasonTooLarge = "it is larger than the limit of 100 MB"

// download is a file that a page has made the browser save.
type download struct {
	profile *profile
	tab     *tab
	guid    string
	url     string
	name    string
	// kept says that a command replies with the file, so no notice carries it.
	kept bool

	finishing bool
	over      bool
	file      *wire.File
	failure   string
}

type downloadEvent struct {
	FrameID                                       proto.PageFrameID
	GUID, URL, SuggestedFilename, State, FilePath string
	TotalBytes, ReceivedBytes                     float64
}

// routeDownloads sends the profile's downloads to its scratch folder, except
// where the person expects them in their own.
func (p *profile) routeDownloads() {
	request := proto.BrowserSetDownloadBehavior{
		Behavior: proto.BrowserSetDownloadBehaviorBehaviorDefault, BrowserContextID: p.context, EventsEnabled: true,
	}
	if !p.isPersons() {
		request.Behavior, request.DownloadPath = proto.BrowserSetDownloadBehaviorBehaviorAllowAndName, p.downloadDir()
	}
	p.browser.session.Send(request)
}

func (b *instance) followDownloads() {
	onBrowser(b, "Browser.downloadWillBegin", b.onDownloadBegun)
	onBrowser(b, "Browser.downloadProgress", func(event *downloadEvent) {
		d := b.downloads[event.GUID]
		switch {
		case d == nil || d.finishing:
		case event.State == "canceled":
			d.finish(nil, "it was interrupted")
		case max(event.TotalBytes, event.ReceivedBytes) > wire.MaxFileBytes:
			d.cancel(reasonTooLarge)
		case event.State == "completed":
			d.finishing = true
			go d.collect(event.FilePath)
		}
	})
}

func (b *instance) onDownloadBegun(event *downloadEvent) {
	t := b.tabWithFrame(event.FrameID)
	if t == nil {
		// It is nobody's that we know of, and only the person may keep such a file.
		for _, p := range b.profiles {
			if !p.isPersons() {
				b.session.Send(proto.BrowserCancelDownload{GUID: event.GUID, BrowserContextID: p.context})
			}
		}
		return
	}
	defer t.signal()
	d := &download{profile: t.profile, tab: t, guid: event.GUID, url: clip(event.URL), name: safeName(event.SuggestedFilename)}
	commanded := false
	for _, source := range []*tab{t, t.opener} {
		if source == nil {
			continue
		}
		source.signal()
		for turn := range source.turns {
			turn.downloads, commanded = append(turn.downloads, d), true
			d.kept = d.kept || turn.keepsDownload && len(turn.downloads) == 1
		}
	}
	if t.opener != nil && t.document.committedAt.IsZero() {
		d.tab = t.opener // The window was opened only for this, and closes again.
	}
	if t.profile.isPersons() && !commanded {
		return
	}
	b.downloads[d.guid] = d
	if t.profile.downloading++; t.profile.downloading > maxRunningDownloads {
		d.cancel("too many downloads are running")
	}
}

func (b *instance) tabWithFrame(id proto.PageFrameID) *tab {
	if t := b.targets[proto.TargetTargetID(id)]; t != nil {
		return t
	}
	for _, t := range b.targets {
		if _, has := t.frames[id]; has || t.lastPopup == id {
			return t
		}
	}
	return nil
}

// expectDownload tells the tab's commands that one is about to begin.
func (t *tab) expectDownload() {
	for turn := range t.turns {
		turn.downloadExpected = true
	}
}

func (d *download) scratchPath() string { return filepath.Join(d.profile.downloadDir(), d.guid) }

// cancel needs the lock.
func (d *download) cancel(reason string) {
	p := d.profile
	if !p.isPersons() {
		call := p.browser.session.Send(proto.BrowserCancelDownload{GUID: d.guid, BrowserContextID: p.context})
		go func() {
			<-call.Done()
			_ = os.Remove(d.scratchPath()) // It may have completed meanwhile.
		}()
	}
	d.finish(nil, reason)
}

// finish needs the lock.
func (d *download) finish(file *wire.File, failure string) {
	if failure != "" && !d.kept {
		d.tab.notify(wire.Notice{Type: wire.DownloadFailed, URL: d.url, File: &wire.File{Name: d.name}, Reason: failure})
	}
	d.over, d.finishing, d.file, d.failure = true, true, file, failure
	delete(d.profile.browser.downloads, d.guid)
	d.profile.downloading--
	for t := range d.profile.tabs {
		t.signal()
	}
}

// collect reads and reports a finished download, away from the lock because the
// hub stores it meanwhile.
func (d *download) collect(savedAt string) {
	b, p := d.profile.browser, d.profile
	data, err := os.ReadFile(cmp.Or(savedAt, d.scratchPath()))
	_ = os.Remove(d.scratchPath())
	file, failure := &wire.File{Name: d.name, Data: data}, ""
	switch {
	case err != nil:
		file, failure = nil, "it could not be read from the disk"
	case !d.kept && locked(b, func() bool { return !p.closed }):
		address := d.url
		if strings.HasPrefix(address, "data:") {
			address = "data:"
		}
		b.local.host.Notify(wire.Notice{Type: wire.DownloadFinished, ProfileID: p.id, TabID: d.tab.id, URL: address, File: file})
	}
	b.update(func() { d.finish(file, failure) })
}

// awaitDownloads waits until the downloads that the command has set off are reported.
func (t *turn) awaitDownloads(ctx context.Context, limit time.Duration) {
	t.awaitBriefly(ctx, limit, func() bool {
		for _, d := range t.downloads {
			if !d.over {
				return false
			}
		}
		return !t.downloadExpected || len(t.downloads) > 0
	})
}
