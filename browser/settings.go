package browser

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/net/http/httpguts"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

const (
	maxHeaders     = 100
	maxHeaderBytes = 16 << 10
)

// settings is what commands have set for all of a profile's tabs.
type settings struct {
	mu        sync.Mutex
	headers   map[string]string // replaced, never changed
	userAgent string
	standing  *answer
}

func (l *Local) settingsOf(profileID string) *settings {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.settings[profileID] == nil {
		l.settings[profileID] = &settings{}
	}
	return l.settings[profileID]
}

func (l *Local) forgetSettings(profileID string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.settings, profileID)
}

func (s *settings) standingAnswer() *answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.standing
}

func (s *settings) setStandingAnswer(given answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.standing = &given
}

// apply gives a target the headers and the user agent.
func (s *settings) apply(session *chromium.Session) (calls []*chromium.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.headers != nil {
		calls = append(calls, session.Send(chromium.Raw{
			Method: "Network.setExtraHTTPHeaders", Params: map[string]any{"headers": s.headers},
		}))
	}
	if s.userAgent != "" {
		calls = append(calls, session.Send(proto.NetworkSetUserAgentOverride{UserAgent: s.userAgent}))
	}
	return calls
}

// changeSettings changes the profile's settings, and every target that is open.
func (t *turn) changeSettings(ctx context.Context, change func(*settings) error) error {
	s := t.profile.settings
	s.mu.Lock()
	err := change(s)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	var own, others []*chromium.Call
	t.update(func() {
		for other := range t.profile.tabs {
			for _, session := range other.sessions() {
				if calls := s.apply(session); session == t.session {
					own = calls
				} else {
					others = append(others, calls...)
				}
			}
		}
	})
	for _, call := range own {
		if err := call.Wait(ctx, nil); err != nil {
			return err
		}
	}
	answers(ctx, startLimit, others...) // A page that is busy gets them before it goes on.
	return nil
}

func (t *turn) setHeader(ctx context.Context) (wire.Outcome, error) {
	name, value, found := strings.Cut(t.job.Args.Text("header"), ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	key := http.CanonicalHeaderKey(name)
	switch {
	case !found || !httpguts.ValidHeaderFieldName(name) || !isHeaderValue(name+value):
		return wire.Outcome{}, wire.Usage("That is not a header. Usage: header <name>:<value>",
			"Write it on one line, in at most 16 KB. An empty value removes the header.")
	case isBrowsersHeader(key):
		return wire.Outcome{}, wire.Usage("The browser sets "+key+" itself", "For cookies, use `cookie`.")
	}
	err := t.changeSettings(ctx, func(s *settings) error {
		headers := map[string]string{}
		maps.Copy(headers, s.headers)
		if headers[key] = value; value == "" {
			delete(headers, key)
		}
		if len(headers) > maxHeaders {
			return wire.Fail(wire.CodeLimit, "A profile has at most 100 headers", "Remove one by giving it an empty value.")
		}
		s.headers = headers
		return nil
	})
	switch {
	case err != nil:
		return wire.Outcome{}, err
	case value == "":
		return said("Header removed: " + name)
	case wire.IsSecretName(name) || looksSecret(value):
		value = "****"
	}
	return said("Header set: " + name + ": " + wire.Printable(value))
}

// isBrowsersHeader reports whether Chromium fails or ignores a request's own value for a header.
func isBrowsersHeader(key string) bool {
	switch key {
	case "Host", "Content-Length", "Connection", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
		"Cookie", "Cookie2", "Set-Cookie":
		return true
	}
	return strings.HasPrefix(key, "Proxy-")
}

func isHeaderValue(value string) bool {
	return len(value) <= maxHeaderBytes && httpguts.ValidHeaderFieldValue(value)
}

func (t *turn) setUserAgent(ctx context.Context) (wire.Outcome, error) {
	value := t.job.Args.Text("value")
	if !isHeaderValue(value) {
		return wire.Outcome{}, wire.Usage("That is not a user agent", "Write it on one line, in at most 16 KB.")
	}
	if err := t.changeSettings(ctx, func(s *settings) error { s.userAgent = value; return nil }); err != nil {
		return wire.Outcome{}, err
	}
	return said("User agent set: " + wire.Printable(value))
}
