package page

import (
	"context"
	"encoding/json"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
)

// reportBinding is the function, known only to our world, that script/reports.js calls.
const reportBinding = "pairhubReport"

// Report is something that happened in a document, for which Chromium has no event.
type Report struct {
	// Download says that a link is about to start one. Otherwise the top
	// document has a new Title.
	Download bool
	Title    string
}

// OnReport calls handle, as an event handler, with the reports of a session's documents.
func OnReport(session *chromium.Session, handle func(Report)) {
	chromium.On(session, "Runtime.bindingCalled", func(event *struct{ Name, Payload string }) {
		var report Report
		if event.Name == reportBinding && json.Unmarshal([]byte(event.Payload), &report) == nil {
			handle(report)
		}
	})
	session.Send(proto.RuntimeAddBinding{Name: reportBinding, ExecutionContextName: worldName})
}

// ResumeReports follows a top document that has been written anew.
func (p *Page) ResumeReports(ctx context.Context) error { return p.top().call(ctx, "followTitle", nil) }

// Drawn returns once the page has drawn what its scripts have asked for so far.
func (p *Page) Drawn(ctx context.Context) error { return p.top().call(ctx, "drawn", nil) }

// ReadLocal returns, as a data URL, the content of a blob URL that the page has
// made. It is empty if there is no such blob, or one of more than limit bytes.
func (p *Page) ReadLocal(ctx context.Context, address string, limit int) (dataURL string, err error) {
	err = p.current().call(ctx, "readLocal", &dataURL, address, limit)
	return dataURL, err
}
