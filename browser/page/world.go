package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

const worldName = "pairhub"

// world is our isolated world in one document. It dies with the document.
type world struct {
	page    *Page
	session *chromium.Session
	frameID proto.PageFrameID
	id      string // unique across processes
}

// errWorldGone says that a document went away before or during a call.
var errWorldGone = wire.Fail(wire.CodeNotReady, "The page navigated away meanwhile", "Take a snapshot and try again.")

// errWorldWasGone is the errWorldGone of a call that never began.
var errWorldWasGone = fmt.Errorf("%w", errWorldGone)

type contextCreated struct {
	Context struct {
		UniqueID string
		Name     string
		AuxData  struct {
			FrameID   proto.PageFrameID
			IsDefault bool
		}
	}
}

func (p *Page) followWorlds(session *chromium.Session) {
	chromium.On(session, "Runtime.executionContextCreated", func(event *contextCreated) {
		p.mu.Lock()
		defer p.mu.Unlock()
		created, frameID := event.Context, event.Context.AuxData.FrameID
		if created.AuxData.IsDefault {
			p.pageWorlds[frameID] = created.UniqueID
		} else if created.Name == worldName {
			p.worlds[frameID] = &world{page: p, session: session, frameID: frameID, id: created.UniqueID}
		}
	})
	chromium.On(session, "Runtime.executionContextDestroyed", func(event *struct{ ExecutionContextUniqueID string }) {
		p.dropWorlds(func(w *world) bool { return w.id == event.ExecutionContextUniqueID })
	})
	chromium.On(session, "Runtime.executionContextsCleared", func(*struct{}) {
		p.dropWorlds(func(w *world) bool { return w.session == session || hasEnded(w.session) })
	})
	chromium.On(session, "Page.frameNavigated", func(event *struct{ Frame struct{ ParentID string } }) {
		if event.Frame.ParentID == "" && session == p.session {
			p.selectFrame(p.top())
		}
	})
}

func (p *Page) dropWorlds(isGone func(*world) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.worlds, func(_ proto.PageFrameID, w *world) bool { return isGone(w) })
	if len(p.pageWorlds) > keptRuns {
		maps.DeleteFunc(p.pageWorlds, func(id proto.PageFrameID, _ string) bool { return p.worlds[id] == nil })
	}
}

// worldByID needs p.mu. It returns nil for a world that has gone.
func (p *Page) worldByID(id string) *world {
	for _, w := range p.worlds {
		if w.id == id && !hasEnded(w.session) {
			return w
		}
	}
	return nil
}

// call runs a function of the script's api in this very document and decodes
// what it returns into result, which may be nil.
func (w *world) call(ctx context.Context, name string, result any, args ...any) error {
	p := w.page
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	p.mu.Lock()
	lastInTab, lastHere := p.refs.last, p.refs.lastOf(w.id)
	p.mu.Unlock()

	var reply struct {
		Value   json.RawMessage
		Failure *wire.Error
		LastRef int
	}
	if _, err := w.run(ctx, &reply, "enter", name, args, lastInTab, lastHere); err != nil {
		return err
	}
	p.mu.Lock()
	p.refs.record(w.id, reply.LastRef, func(id string) bool { return p.worldByID(id) != nil })
	p.mu.Unlock()
	if reply.Failure != nil {
		return reply.Failure
	}
	if result == nil || reply.Value == nil {
		return nil
	}
	return json.Unmarshal(reply.Value, result)
}

// object returns a handle to the element with that ref, for the DOM domain. The
// caller releases it.
func (w *world) object(ctx context.Context, ref int) (proto.RuntimeRemoteObjectID, error) {
	id, err := w.run(ctx, nil, "liveElement", ref)
	if err == nil && id == "" {
		err = errWorldGone
	}
	return id, err
}

func (w *world) release(object proto.RuntimeRemoteObjectID) {
	w.session.Send(proto.RuntimeReleaseObject{ObjectID: object})
}

// run calls one of the bundle's entrances. With no value to decode into, it returns a handle.
func (w *world) run(ctx context.Context, value any, entrance string, args ...any) (proto.RuntimeRemoteObjectID, error) {
	object, err := w.await(ctx, w.start(value != nil, entrance, args...), value)
	if errors.Is(err, errNoScript) {
		// Chromium runs no script by itself in a document that may not have any.
		w.session.Send(proto.RuntimeEvaluate{Expression: bundle(), UniqueContextID: w.id})
		return w.await(ctx, w.start(value != nil, entrance, args...), value)
	}
	return object, err
}

var errNoScript = errors.New("the page script is not installed")

// start spells the call as one expression. Runtime.callFunctionOn would compile
// the function and each argument as scripts of their own.
func (w *world) start(byValue bool, entrance string, args ...any) *chromium.Call {
	encoded, _ := json.Marshal(append([]any{}, args...)) // The arguments are plain data.
	return w.session.Send(proto.RuntimeEvaluate{
		Expression:      `globalThis[Symbol.for("pairhub")]?.` + entrance + "(..." + string(encoded) + ")",
		UniqueContextID: w.id, ReturnByValue: byValue, AwaitPromise: true,
	})
}

func (w *world) await(ctx context.Context, call *chromium.Call, value any) (proto.RuntimeRemoteObjectID, error) {
	var reply evaluation
	reply.Result.Value = value
	switch err := call.Wait(ctx, &reply); {
	case err != nil:
		return "", w.classify(err)
	case reply.ExceptionDetails != nil:
		return "", wire.Fail(wire.CodePageRefused, "The page could not be examined", "Try again, or reload the page.").
			Quoting(reply.ExceptionDetails.Exception.Description)
	case reply.Result.Type == "undefined":
		return "", errNoScript
	}
	return reply.Result.ObjectID, nil
}

// evaluation is the reply to a script.
type evaluation struct {
	Result           remoteValue
	ExceptionDetails *struct{ Exception remoteValue }
}

type remoteValue struct {
	Type        string
	Value       any
	Description string
	ObjectID    proto.RuntimeRemoteObjectID
}

// classify turns the many ways in which Chromium says that a document has gone into errWorldGone.
func (w *world) classify(err error) error {
	if errors.Is(err, chromium.ErrGone) && w.session != w.page.session {
		return errWorldGone
	}
	refusal, ok := errors.AsType[*chromium.Error](err)
	if !ok {
		return err
	}
	if strings.Contains(refusal.Message, "uniqueContextId not found") {
		return errWorldWasGone
	}
	for _, words := range []string{"context", "navigated or closed", "promise was collected", "active page"} {
		if strings.Contains(strings.ToLower(refusal.Message), words) {
			return errWorldGone
		}
	}
	return err
}
