package page

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// A page may open a file chooser for this long after an input. Later ones are
// the person's own, and have to open.
const activationTime = 6 * time.Second

type chooser struct {
	BackendNodeID proto.DOMBackendNodeID
	Mode          string

	session *chromium.Session
}

// chooserWatch keeps file choosers from opening while an agent is acting.
type chooserWatch struct {
	opened chan chooser
	// sessions are the ones that intercept, until the timer fires.
	sessions map[*chromium.Session]bool
	timer    *time.Timer
}

func (p *Page) followChoosers(session *chromium.Session) {
	chromium.On(session, "Page.fileChooserOpened", func(event *chooser) {
		event.session = session
		offer(p.chooser.opened, *event)
	})
}

// interceptChoosers comes before the script call that precedes an input, so it takes effect first.
func (p *Page) interceptChoosers() {
	p.mu.Lock()
	defer p.mu.Unlock()
	watch := &p.chooser
	if watch.timer == nil {
		watch.timer = time.AfterFunc(activationTime, p.releaseChoosers)
	}
	watch.timer.Reset(activationTime)
	for _, session := range p.sessions {
		if !watch.sessions[session] {
			watch.sessions[session] = true
			session.Send(proto.PageSetInterceptFileChooserDialog{Enabled: true})
		}
	}
}

func (p *Page) releaseChoosers() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for session := range p.chooser.sessions {
		session.Send(proto.PageSetInterceptFileChooserDialog{})
	}
	clear(p.chooser.sessions)
}

// nextChooser gives the first chooser that the page asks for from now on.
func (p *Page) nextChooser() <-chan chooser {
	drain(p.chooser.opened)
	return p.chooser.opened
}

func (a *action) mentionChooser(opened <-chan chooser) {
	if drain(opened) {
		a.outcome.Footer = "The page asked for a file. Give it one with 'upload <the same element> <file>'."
	}
}

func (p *Page) upload(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	var plan struct {
		Ref, InputRef int
		Target        wire.Target
		TakesMany     bool
	}
	w, err := a.prepare(ctx, job.Args.Text("selector"), "beginUpload", &plan)
	if err != nil {
		return a.end("", err)
	}
	a.setTarget(ctx, w, plan.Target)
	if err := os.MkdirAll(p.uploadDir, 0o700); err != nil {
		return a.end("", err)
	}
	dir, err := os.MkdirTemp(p.uploadDir, "")
	if err != nil {
		return a.end("", err)
	}
	paths, err := stage(dir, job.Files)
	if err == nil && plan.InputRef != 0 {
		err = giveToInput(ctx, w, plan.InputRef, paths, plan.TakesMany)
	} else if err == nil {
		err = a.giveToWidget(ctx, refSelector(plan.Ref), paths)
	}
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	names := make([]string, len(job.Files))
	for i, file := range job.Files {
		names[i] = fmt.Sprintf("%s (%dB)", filepath.Base(file.Name), len(file.Data))
	}
	return a.end("Uploaded: "+strings.Join(names, ", "), err)
}

// stage writes files where Chromium can read them, each in its own folder because names may repeat.
func stage(dir string, files []wire.File) ([]string, error) {
	paths := make([]string, len(files))
	for i, file := range files {
		own, err := os.MkdirTemp(dir, "")
		if err != nil {
			return nil, err
		}
		name := filepath.Base(file.Name)
		if !filepath.IsLocal(name) || name == "." {
			return nil, wire.Usage("That is not a file's name", "Give a name such as notes.txt.")
		}
		paths[i] = filepath.Join(own, name)
		if err := os.WriteFile(paths[i], file.Data, 0o600); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func giveToInput(ctx context.Context, w *world, ref int, paths []string, takesMany bool) error {
	object, err := w.object(ctx, ref)
	if err != nil {
		return err
	}
	defer w.release(object)
	return setFiles(ctx, w.session, proto.DOMSetFileInputFiles{Files: paths, ObjectID: object}, takesMany)
}

func setFiles(ctx context.Context, session *chromium.Session, request proto.DOMSetFileInputFiles, takesMany bool) error {
	if len(request.Files) > 1 && !takesMany {
		return wire.Fail(wire.CodePageRefused, "The field takes one file at a time", "Upload the files one by one.")
	}
	return unlessReaction(session.Do(ctx, request, nil))
}

// giveToWidget answers the chooser that a click opens, or else drops the files on the element.
func (a *action) giveToWidget(ctx context.Context, selector string, paths []string) error {
	opened := a.page.nextChooser()
	if err := a.leftClick(ctx, selector); err != nil {
		return err
	}
	select {
	case asked := <-opened:
		if asked.BackendNodeID == 0 {
			return wire.Fail(wire.CodePageRefused, "The page asks for direct access to files, which cannot be given",
				"Look for a file input or a place to drop files.")
		}
		request := proto.DOMSetFileInputFiles{Files: paths, BackendNodeID: asked.BackendNodeID}
		return setFiles(ctx, asked.session, request, asked.Mode == "selectMultiple")
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(reactionTime / 2):
	}
	zone, err := a.aim(ctx, selector, intent{})
	if err == nil {
		const copyOperation = 1
		err = a.drop(ctx, zone, zone.Point, proto.InputDragData{
			Items: []*proto.InputDragDataItem{}, Files: paths, DragOperationsMask: copyOperation,
		})
	}
	if wire.HasCode(err, wire.CodePageRefused) {
		return wire.Fail(wire.CodePageRefused, "Element "+selector+" was clicked, but opens no file chooser and takes no dropped files",
			"Name the file input, or the button that asks for a file.")
	}
	return err
}
