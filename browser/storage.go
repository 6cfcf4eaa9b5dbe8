package browser

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/net/publicsuffix"

	"pairhub/browser/chromium"
	"pairhub/hub/command"
	"pairhub/hub/wire"
)

const (
	// maxOrigins bounds the origins that wait to be read.
	maxOrigins = 2000
	// liveReadLimit is how long an open page may take to give its localStorage.
	liveReadLimit = 200 * time.Millisecond
	// hiddenReadLimit is the same for a hidden page, which has a process to start.
	hiddenReadLimit = 10 * time.Second
)

// originStorage is what is known of an origin's localStorage. Chromium gives it
// out only through a page of that origin, so that of one that no tab shows is
// read once, in a hidden page, and remembered.
type originStorage struct {
	items map[string]string // replaced, never changed
	// touches counts the times that a page may have written, and read is the
	// count that items is good for.
	touches, read int
	// asking is a call that an open page has not answered yet.
	asking *chromium.Call
}

// enterFrame notes the document that a frame shows. The storage of one from
// another site is partitioned, and is no part of that site's login.
func (t *tab) enterFrame(id proto.PageFrameID, origin string) {
	t.leaveFrame(id)
	if !strings.HasPrefix(origin, "http") || id != t.frameID() && !sameSite(origin, t.frames[t.frameID()]) {
		origin = ""
	}
	t.frames[id] = origin
	t.profile.touchOrigin(origin)
}

func (t *tab) leaveFrame(id proto.PageFrameID) {
	t.profile.touchOrigin(t.frames[id])
	delete(t.frames, id)
}

func sameSite(origin, other string) bool {
	site := func(origin string) string {
		_, host, _ := command.SchemeAndHost(origin)
		if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
			return site
		}
		return host
	}
	return origin == other || site(origin) == site(other)
}

// touchOrigin notes that an origin's localStorage may have changed. It needs the lock.
func (p *profile) touchOrigin(origin string) {
	if origin == "" {
		return
	}
	if p.origins[origin] == nil {
		for other, known := range p.origins {
			if len(p.origins) < maxOrigins {
				break
			} else if len(known.items) == 0 {
				delete(p.origins, other)
			}
		}
		p.origins[origin] = &originStorage{}
		if p.originList != nil {
			_, _ = p.originList.WriteString(origin + "\n") // Without it, a later run lends only cookies.
		}
	}
	p.origins[origin].touches++
}

func storageID(origin string) *proto.DOMStorageStorageID {
	return &proto.DOMStorageStorageID{StorageKey: proto.DOMStorageSerializedStorageKey(origin + "/"), IsLocalStorage: true}
}

func askForItems(session *chromium.Session, origin string) *chromium.Call {
	return session.Send(proto.DOMStorageGetDOMStorageItems{StorageID: storageID(origin)})
}

func itemsOf(ctx context.Context, call *chromium.Call) (map[string]string, error) {
	var reply struct{ Entries [][2]string }
	err := call.Wait(ctx, &reply)
	items := make(map[string]string, len(reply.Entries))
	for _, entry := range reply.Entries {
		items[entry[0]] = entry[1]
	}
	return items, err
}

// storage returns the localStorage of the origins that wanted accepts.
func (p *profile) storage(ctx context.Context, wanted func(origin string) bool) (map[string]map[string]string, error) {
	b := p.browser
	fresh := p.readOpenOrigins(ctx, wanted)
	stale := map[string]int{}
	b.update(func() {
		for origin, known := range p.origins {
			if known.read != known.touches && !fresh[origin] && wanted(origin) {
				stale[origin] = known.touches
			}
		}
	})
	err := visitOrigins(ctx, p, stale, func(ctx context.Context, session *chromium.Session, origin string) error {
		items, err := itemsOf(ctx, askForItems(session, origin))
		if _, refused := errors.AsType[*chromium.Error](err); err != nil && !refused {
			return err
		}
		b.update(func() {
			if known := p.origins[origin]; known != nil {
				if known.read = stale[origin]; err == nil {
					known.items = items
				}
			}
		})
		return nil // An origin that the browser will not show stays as it was last seen.
	})
	if err != nil {
		return nil, err
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	var all map[string]map[string]string
	open := p.openOrigins()
	for origin, known := range p.origins {
		switch {
		case len(known.items) == 0 && known.read == known.touches && open[origin] == nil:
			delete(p.origins, origin)
		case len(known.items) > 0 && wanted(origin):
			if all == nil {
				all = map[string]map[string]string{}
			}
			all[origin] = maps.Clone(known.items)
		}
	}
	return all, nil
}

// openOrigins returns, for each origin that tabs show, the one most likely to answer.
func (p *profile) openOrigins() map[string]*tab {
	open := map[string]*tab{}
	for t := range p.tabs {
		for _, origin := range t.frames {
			if origin != "" && (open[origin] == nil || !open[origin].canAnswer()) {
				open[origin] = t
			}
		}
	}
	return open
}

func (t *tab) canAnswer() bool { return !t.crashed && t.dialog == nil && t.next == nil }

// readOpenOrigins asks open pages, and returns the origins whose pages answered.
func (p *profile) readOpenOrigins(ctx context.Context, wanted func(string) bool) map[string]bool {
	asked := map[string]*chromium.Call{}
	p.browser.update(func() {
		for origin, t := range p.openOrigins() {
			known := p.origins[origin]
			if known != nil && t.canAnswer() && wanted(origin) && (known.asking == nil || isClosed(known.asking.Done())) {
				known.asking = askForItems(t.session, origin)
				asked[origin] = known.asking
			}
		}
	})
	deadline := time.Now().Add(liveReadLimit)
	fresh := map[string]bool{}
	for origin, call := range asked {
		if !isClosed(call.Done()) && !answers(ctx, time.Until(deadline), call) {
			continue
		}
		items, err := itemsOf(ctx, call)
		p.browser.update(func() {
			if known := p.origins[origin]; known != nil {
				known.asking = nil
				known.touches++ // The page is still there, and may write again.
				if err == nil {
					known.items, fresh[origin] = items, true
				}
			}
		})
	}
	return fresh
}

func (p *profile) addStorage(ctx context.Context, storage map[string]map[string]string) error {
	byOrigin := map[string]map[string]string{}
	for given, items := range storage {
		scheme, host, port := command.SchemeAndHost(given)
		if scheme != "http" && scheme != "https" {
			return wire.Usage("localStorage cannot be set for "+showURL(given), "Write the origin as https://example.com.")
		}
		if len(items) > 0 {
			byOrigin[strings.TrimSuffix(scheme+"://"+host+":"+port, ":")] = items
		}
	}
	var refusal error // One origin's does not cost the others theirs.
	err := visitOrigins(ctx, p, byOrigin, func(ctx context.Context, session *chromium.Session, origin string) error {
		var calls []*chromium.Call
		for key, value := range byOrigin[origin] {
			item := proto.DOMStorageSetDOMStorageItem{StorageID: storageID(origin), Key: key, Value: value}
			calls = append(calls, session.Send(item))
		}
		items, err := itemsOf(ctx, askForItems(session, origin))
		for _, call := range calls {
			err = errors.Join(err, call.Wait(ctx, nil))
		}
		if _, refused := errors.AsType[*chromium.Error](err); refused {
			refusal = wire.Fail(wire.CodePageRefused, "The browser refused localStorage for "+origin,
				"An origin holds 5 MB at most.")
			return nil
		} else if err != nil {
			return err
		}
		p.browser.update(func() {
			p.touchOrigin(origin)
			known := p.origins[origin]
			known.items, known.read = items, known.touches
		})
		return nil
	})
	return cmp.Or(err, refusal)
}

// visitOrigins shows a hidden page an empty document of each origin that is a
// key of origins. The document comes from us, so no site is contacted.
func visitOrigins[V any](ctx context.Context, p *profile, origins map[string]V,
	visit func(ctx context.Context, session *chromium.Session, origin string) error,
) error {
	if len(origins) == 0 {
		return nil
	}
	return p.withHiddenPage(ctx, func(session *chromium.Session) error {
		chromium.On(session, "Fetch.requestPaused", func(event *pausedEvent) {
			session.Send(proto.FetchFulfillRequest{
				RequestID: event.RequestID, ResponseCode: 200, Body: []byte("<!doctype html>"),
				ResponseHeaders: []*proto.FetchHeaderEntry{
					{Name: "Content-Type", Value: "text/html"}, {Name: "Content-Security-Policy", Value: "default-src 'none'"},
				},
			})
		})
		session.Send(proto.NetworkEnable{})
		session.Send(proto.NetworkSetBypassServiceWorker{Bypass: true})
		if err := session.Do(ctx, proto.FetchEnable{}, nil); err != nil {
			return err
		}
		for origin := range origins {
			limited, cancel := context.WithTimeout(ctx, hiddenReadLimit)
			err := session.Do(limited, proto.PageNavigate{URL: origin + "/"}, nil)
			if err == nil {
				err = visit(limited, session, origin)
			}
			cancel()
			if err != nil {
				return err
			}
		}
		return nil
	})
}
