// Package page does everything that looks inside a tab's documents: it finds
// elements, acts on them with real input, and reads them.
//
// Each document gets the files of script/ in an isolated world, which shares
// the page's DOM and nothing else, so a page can neither see nor disturb them.
package page

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// Options say how to attach to a tab.
type Options struct {
	// LastRef is the highest ref number that an earlier life of the tab used.
	LastRef int
	// UploadDir holds the files that upload gives to pages. Chromium reads them
	// when the page does, so the caller removes it only after the tab has closed.
	UploadDir string
}

// Page is the inside of one tab. It is safe for concurrent use.
type Page struct {
	session   *chromium.Session
	target    *chromium.Call // Its reply names the top frame.
	uploadDir string
	// turn admits one script call at a time, because each may hand out refs.
	turn         chan struct{}
	heardOfInput atomic.Bool

	mu       sync.Mutex
	sessions []*chromium.Session
	topID    proto.PageFrameID
	selected proto.PageFrameID // empty for the top frame
	worlds   map[proto.PageFrameID]*world
	// pageWorlds holds the id of the page's own world in each frame.
	pageWorlds map[proto.PageFrameID]string
	owners     map[proto.PageFrameID]frameOwner
	refs       refLedger
	chooser    chooserWatch
	dragged    chan json.RawMessage
	clipboard  string
	seen       snapshotMemory
}

// Handler performs one command.
type Handler func(p *Page, ctx context.Context, job wire.Job) (wire.Outcome, error)

// HandlerFor returns the handler of a command, or nil if it is not this package's.
func HandlerFor(command string) Handler {
	handler := actions[command]
	if handler == nil {
		handler = readers[command]
	}
	if handler == nil {
		return nil
	}
	return func(p *Page, ctx context.Context, job wire.Job) (wire.Outcome, error) {
		outcome, err := handler(p, ctx, job)
		if wire.HasCode(err, wire.CodeNotFound) {
			err = p.pointIntoFrames(ctx, job.Args.Text("selector"), err)
		}
		return outcome, err
	}
}

// Attach starts following a tab. It waits for nothing, so an event handler may
// call it on a paused target. Page.enable and Runtime.enable must come after it.
func Attach(session *chromium.Session, options Options) *Page {
	p := &Page{
		session:    session,
		target:     session.Send(proto.TargetGetTargetInfo{}),
		uploadDir:  options.UploadDir,
		turn:       make(chan struct{}, 1),
		worlds:     map[proto.PageFrameID]*world{},
		pageWorlds: map[proto.PageFrameID]string{},
		owners:     map[proto.PageFrameID]frameOwner{},
		chooser:    chooserWatch{opened: make(chan chooser, 1), sessions: map[*chromium.Session]bool{}},
		refs:       refLedger{last: options.LastRef},
	}
	p.AttachFrame(session)
	return p
}

// AttachFrame does what Attach does for a frame that runs in another process.
func (p *Page) AttachFrame(session *chromium.Session) {
	p.mu.Lock()
	p.sessions = append(slices.DeleteFunc(slices.Clone(p.sessions), hasEnded), session)
	p.mu.Unlock()
	p.followWorlds(session)
	p.followChoosers(session)
	session.Send(proto.PageAddScriptToEvaluateOnNewDocument{Source: bundle(), WorldName: worldName, RunImmediately: true})
}

func hasEnded(session *chromium.Session) bool {
	select {
	case <-session.Done():
		return true
	default:
		return false
	}
}

// liveSessions returns the tab's own session and then those of its frames.
func (p *Page) liveSessions() []*chromium.Session {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.sessions), hasEnded)
}

// LastRef is the highest ref number that the tab has handed out.
func (p *Page) LastRef() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.refs.last
}

// InFrame reports whether `frame` has selected a child frame.
func (p *Page) InFrame() bool { return !p.current().isTop() }

// HeardOfInput reports, once, that the top document has told how it took the
// latest input. Whatever that input made it send has then been handled too.
func (p *Page) HeardOfInput() bool { return p.heardOfInput.Swap(false) }
