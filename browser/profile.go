package browser

import (
	"context"
	"os"
	"path/filepath"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/egress"
	"pairhub/hub/wire"
)

// maxBlockedHosts bounds the hosts that are reported from one command to the next.
const maxBlockedHosts = 64

// profile is a browser context: the operator's persistent one, or a private one.
type profile struct {
	browser *instance
	id      string
	context proto.BrowserBrowserContextID // empty for the operator's
	proxy   *egress.Proxy                 // nil for the operator's, unless there is an upstream proxy
	dir     string

	settings *settings
	closed   bool
	// hasKeeper says that a blank page holds a window open.
	hasKeeper bool
	tabs      map[*tab]struct{}
	// busiest is the tab that ran the latest command.
	busiest *tab
	// creating counts the targets that we have asked for and not yet claimed.
	creating    int
	downloading int
	blocked     map[string]bool
	origins     map[string]*originStorage
	// originList is nil for a private profile.
	originList *os.File
}

var errNoProfile = wire.Fail(wire.CodeUnavailable, "The browser profile is not open", "Try again.")

func (b *instance) newProfile(id string) (*profile, error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return nil, err
	}
	return &profile{
		browser: b, id: id, dir: dir, settings: b.local.settingsOf(id),
		tabs: map[*tab]struct{}{}, blocked: map[string]bool{}, origins: map[string]*originStorage{},
	}, nil
}

// OpenProfile implements wire.Browser.
func (l *Local) OpenProfile(ctx context.Context, wanted wire.Profile) error {
	b, err := l.instance(ctx)
	if err != nil || wanted.ID == wire.Operator {
		return err
	}
	b.opening.Lock()
	defer b.opening.Unlock()
	if p := locked(b, func() *profile { return b.profiles[wanted.ID] }); p != nil {
		p.proxy.SetRules(wanted.Rules)
		return nil
	}
	p, err := b.newProfile(wanted.ID)
	if err == nil {
		if err = p.open(ctx, wanted.Rules); err != nil {
			p.release()
		}
	}
	return b.explain(err)
}

func (p *profile) open(ctx context.Context, rules wire.Rules) (err error) {
	b := p.browser
	p.proxy, err = egress.Start(egress.Options{Rules: rules, Upstream: b.local.options.Proxy, OnBlocked: p.onBlocked})
	if err != nil {
		return err
	}
	var created proto.TargetCreateBrowserContextResult
	call := b.session.Send(proto.TargetCreateBrowserContext{ProxyServer: p.proxy.URL(), ProxyBypassList: "<-loopback>"})
	if err := call.Wait(ctx, &created); err != nil {
		go func() {
			var late proto.TargetCreateBrowserContextResult
			if call.Wait(b.life, &late) == nil {
				b.session.Send(proto.TargetDisposeBrowserContext(late))
			}
		}()
		return err
	}
	p.context = created.BrowserContextID
	p.routeDownloads()

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.life.Err() != nil {
		return errNoProfile
	}
	b.profiles[p.id] = p
	return nil
}

// CloseProfile implements wire.Browser. It sends no notices about the tabs.
func (l *Local) CloseProfile(ctx context.Context, profileID string) error {
	if profileID == wire.Operator {
		return wire.Usage("The operator's profile cannot be closed", "Close its tabs instead.")
	}
	l.forgetSettings(profileID)
	b := l.running.Load()
	if b == nil {
		return nil
	}
	b.opening.Lock()
	p := locked(b, func() *profile { return b.profiles[profileID] })
	if p != nil {
		b.update(func() {
			delete(b.profiles, profileID)
			p.closed = true
			for t := range p.tabs {
				t.end(errTabGone)
			}
		})
	}
	b.opening.Unlock()
	if p == nil {
		return nil
	}
	// Nothing that the pages send as they close gets out.
	p.proxy.SetRules(wire.Rules{Domains: wire.Domains{"closed.invalid"}})
	disposal := b.session.Send(proto.TargetDisposeBrowserContext{BrowserContextID: p.context})
	// The proxy keeps its port while the context lives, or another could take it.
	released := make(chan struct{})
	go func() {
		<-disposal.Done()
		p.release()
		close(released)
	}()
	select {
	case <-released:
		return nil
	case <-ctx.Done():
		return wire.AsError(context.Cause(ctx))
	}
}

// release frees what the profile holds outside the browser.
func (p *profile) release() {
	if p.proxy != nil {
		p.proxy.Close()
	}
	if p.originList != nil {
		p.originList.Close()
	}
	_ = os.RemoveAll(p.dir) // What stays goes at the next launch.
}

// profile returns an open profile.
func (l *Local) profile(ctx context.Context, id string) (*profile, error) {
	b, err := l.instance(ctx)
	if err != nil {
		return nil, err
	}
	if p := locked(b, func() *profile { return b.profiles[id] }); p != nil {
		return p, nil
	}
	return nil, errNoProfile
}

// keepWindow comes before a tab is closed. With its last window, the persistent
// profile would lose its session cookies, so a blank page that is no tab stays.
func (p *profile) keepWindow(ctx context.Context) error {
	if p.id != wire.Operator || p.isPersons() || locked(p.browser, func() bool { return p.hasKeeper || len(p.tabs) > 1 }) {
		return nil
	}
	return p.createTarget(ctx, map[string]any{"background": true}, func(id proto.TargetTargetID) error {
		if s := p.browser.strays[id]; s != nil {
			s.session.Send(proto.RuntimeRunIfWaitingForDebugger{})
		}
		p.hasKeeper = true
		return nil
	})
}

// isPersons reports whether the person may be using the profile's windows.
func (p *profile) isPersons() bool { return p.id == wire.Operator && p.browser.headed() }

func (p *profile) downloadDir() string { return filepath.Join(p.dir, "downloads") }

// notify needs the lock, which keeps notices in order.
func (p *profile) notify(notice wire.Notice) {
	if l := p.browser.local; !p.closed && l.life.Err() == nil {
		notice.ProfileID = p.id
		l.host.Notify(notice)
	}
}

func (p *profile) onBlocked(blocked egress.Blocked) {
	p.browser.update(func() {
		if p.blocked[blocked.Host] || len(p.blocked) >= maxBlockedHosts {
			return
		}
		p.blocked[blocked.Host] = true
		notice := wire.Notice{Type: wire.HostBlocked, Host: blocked.Host, Reason: blocked.Reason, Allowable: blocked.Allowable}
		// A connection names no tab, so this is the likeliest one.
		if p.busiest != nil {
			notice.TabID = p.busiest.id
		}
		p.notify(notice)
	})
}
