package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

const blankURL = "about:blank"

// maxProfileTabs stops a page that opens windows without end. It is above the
// hub's own limit on an agent's tabs.
const maxProfileTabs = 200

type targetInfo struct {
	TargetID         proto.TargetTargetID
	Type, URL, Title string
	OpenerID         proto.TargetTargetID
	BrowserContextID proto.BrowserBrowserContextID
}

type attachedEvent struct {
	SessionID  string
	TargetInfo targetInfo
}

// stray is a page that Chromium has announced, before we know whose it is: one
// that we asked for, a tab of the person's, or a part of the browser.
type stray struct {
	info    targetInfo
	session *chromium.Session
	profile *profile
}

func targetTypes(types ...string) []map[string]string {
	filter := make([]map[string]string, len(types))
	for i, name := range types {
		filter[i] = map[string]string{"type": name}
	}
	return filter
}

// autoAttach holds each new target of those types until it has been set up.
func autoAttach(types ...string) chromium.Request {
	return chromium.Raw{Method: "Target.setAutoAttach", Params: map[string]any{
		"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": targetTypes(types...),
	}}
}

func (b *instance) followTargets() {
	onBrowser(b, "Target.attachedToTarget", b.onAttached)
	onBrowser(b, "Target.targetInfoChanged", func(event *attachedEvent) {
		if s := b.strays[event.TargetInfo.TargetID]; s != nil {
			s.info = event.TargetInfo
			b.place(s)
		}
	})
	onBrowser(b, "Target.detachedFromTarget", func(event *proto.TargetDetachedFromTarget) {
		id := event.TargetID
		if t := b.targets[id]; t != nil && t.session.ID == string(event.SessionID) {
			t.notify(wire.Notice{Type: wire.TabClosed})
			t.end(errTabGone)
		} else if s := b.strays[id]; s != nil && s.session.ID == string(event.SessionID) {
			delete(b.strays, id)
		}
	})
	b.session.Send(chromium.Raw{
		Method: "Target.setDiscoverTargets", Params: map[string]any{"discover": true, "filter": targetTypes("page")},
	})
	b.session.Send(autoAttach("page"))
}

func (b *instance) onAttached(event *attachedEvent) {
	info := event.TargetInfo
	if info.Type != "page" || b.targets[info.TargetID] != nil || b.strays[info.TargetID] != nil {
		return // Someone has attached by hand.
	}
	s := &stray{info: info, session: b.session.Attached(event.SessionID), profile: b.profiles[wire.Operator]}
	for _, p := range b.profiles {
		if p.context == info.BrowserContextID {
			s.profile = p
		}
	}
	if s.profile != nil {
		b.strays[info.TargetID] = s
		b.place(s)
	}
}

// place makes a tab of a stray as soon as it is known to be one that we did not
// ask for.
func (b *instance) place(s *stray) {
	p, opener := s.profile, b.targets[s.info.OpenerID]
	switch {
	case opener != nil:
	case p.creating > 0:
		return
	case p.id == wire.Operator && (s.info.URL == "" || isBrowserPart(s.info.URL)):
		s.session.Send(proto.RuntimeRunIfWaitingForDebugger{})
		return
	case p.id != wire.Operator:
		opener = p.busiest // A link that was opened with the middle button names none.
	}
	delete(b.strays, s.info.TargetID)
	id, err := p.numberTab()
	if err != nil {
		slog.Warn("closing a new tab", "profile", p.id, "error", err)
		s.session.Send(proto.RuntimeRunIfWaitingForDebugger{})
		b.session.Send(proto.TargetCloseTarget{TargetID: s.info.TargetID})
		return
	}
	t := p.adopt(s, wire.NewTab{TabID: id})
	t.announce(s.info, opener)
}

func (p *profile) numberTab() (int, error) {
	if p.id != wire.Operator && len(p.tabs) >= maxProfileTabs {
		return 0, errors.New("the profile has too many tabs")
	}
	return p.browser.local.host.NextTabID()
}

func isBrowserPart(address string) bool {
	return strings.HasPrefix(address, "chrome-extension://") || strings.HasPrefix(address, "devtools://") ||
		strings.HasPrefix(address, "chrome://") && strings.Contains(address, ".top-chrome")
}

// OpenTab implements wire.Browser.
func (l *Local) OpenTab(ctx context.Context, wanted wire.NewTab) error {
	p, err := l.profile(ctx, wanted.ProfileID)
	if err != nil {
		return err
	}
	_, err = p.openTab(ctx, func(s *stray) (*tab, error) {
		if p.browser.tabs[wanted.TabID] != nil {
			return nil, wire.Fail(wire.CodeConflict, fmt.Sprintf("Tab %d is already open", wanted.TabID), "Use another id.")
		}
		return p.adopt(s, wanted), nil
	})
	return err
}

// openTab makes a blank page, and has adopt make a tab of it under the lock.
func (p *profile) openTab(ctx context.Context, adopt func(*stray) (*tab, error)) (t *tab, err error) {
	params := map[string]any{"background": true}
	if !p.browser.headed() && locked(p.browser, func() bool { return len(p.tabs) == 0 }) {
		// Even a headless browser draws its toolbar, unless the window is minimized.
		params["newWindow"], params["windowState"] = true, "minimized"
	}
	err = p.createTarget(ctx, params, func(id proto.TargetTargetID) error {
		s := p.browser.strays[id]
		if s == nil {
			return errTabGone
		}
		if t, err = adopt(s); err == nil {
			t.keepAwake()
		}
		return err
	})
	return t, err
}

// createTarget opens a blank page and calls claim under the lock. It closes the
// page if claim fails, or if ctx ends first.
func (p *profile) createTarget(ctx context.Context, params map[string]any, claim func(proto.TargetTargetID) error) error {
	b := p.browser
	params["url"] = blankURL
	if p.context != "" {
		params["browserContextId"] = p.context
	}
	b.update(func() { p.creating++ })
	call := b.session.Send(chromium.Raw{Method: "Target.createTarget", Params: params})
	finish := func(wanted bool) error {
		var created proto.TargetCreateTargetResult
		err := call.Wait(context.Background(), &created)
		b.mu.Lock()
		defer b.mu.Unlock()
		if p.closed && err == nil {
			err = errNoProfile
		}
		if wanted && err == nil {
			err = claim(created.TargetID)
		}
		if created.TargetID != "" && (!wanted || err != nil) {
			b.session.Send(proto.TargetCloseTarget(created))
		}
		delete(b.strays, created.TargetID)
		p.creating--
		for _, s := range b.strays {
			if s.profile == p && !p.closed {
				b.place(s)
			}
		}
		return err
	}
	select {
	case <-call.Done():
		return b.explain(finish(true))
	case <-ctx.Done():
		go func() { _ = finish(false) }()
		return wire.AsError(context.Cause(ctx))
	}
}

// withHiddenPage lends use a blank page of the profile that is nobody's tab.
func (p *profile) withHiddenPage(ctx context.Context, use func(*chromium.Session) error) error {
	b := p.browser
	var target proto.TargetTargetID
	var session *chromium.Session
	claim := func(id proto.TargetTargetID) error {
		if target = id; b.strays[id] != nil {
			session = b.strays[id].session
		}
		return nil
	}
	err := p.createTarget(ctx, map[string]any{"background": true, "hidden": true}, claim)
	if wire.HasCode(err, wire.CodeInternal) {
		// Chromium makes no hidden page while it has no other.
		err = p.createTarget(ctx, map[string]any{"background": true}, claim)
	}
	if err != nil {
		return err
	}
	defer b.session.Send(proto.TargetCloseTarget{TargetID: target})
	if session == nil {
		var attached attachedEvent
		if err := b.session.Do(ctx, proto.TargetAttachToTarget{TargetID: target, Flatten: true}, &attached); err != nil {
			return err
		}
		session = b.session.Attached(attached.SessionID)
	}
	session.Send(proto.RuntimeRunIfWaitingForDebugger{})
	if err := session.Do(ctx, ping, nil); err != nil {
		return err
	}
	return use(session)
}
