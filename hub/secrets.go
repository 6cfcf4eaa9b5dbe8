package hub

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"pairhub/hub/wire"
)

// typedSecrets remembers what was lately typed into a profile's secret fields,
// because a form sent by GET puts it in a URL under any name.
type typedSecrets struct {
	mu     sync.Mutex
	values []string
}

// suspect treats typed values as secrets, until forget clears those that were
// not secrets already.
func (s *typedSecrets) suspect(typed []string) (forget func()) {
	const kept, shortest, longest = 32, 3, 256
	var added []string
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range typed {
		if len(value) >= shortest && len(value) <= longest && !slices.Contains(s.values, value) {
			s.values, added = appendBounded(s.values, value, kept), append(added, value)
		}
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.values = slices.DeleteFunc(s.values, func(value string) bool { return slices.Contains(added, value) })
	}
}

// within lists the secrets that an address holds.
func (s *typedSecrets) within(address string) (held []string) {
	_, query, _ := strings.Cut(address, "?")
	plain, _ := url.QueryUnescape(query)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range s.values {
		if strings.Contains(plain, secret) || strings.Contains(query, secret) {
			held = append(held, secret)
		}
	}
	return held
}

// scrub redacts text. Typed secrets are looked for in query values alone, so
// that an agent cannot hide a host from the log by typing its name.
func (s *typedSecrets) scrub(text string) string {
	address, query, found := strings.Cut(wire.Redact(text), "?")
	if !found {
		return address
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		plain, _ := url.QueryUnescape(value)
		holds := func(secret string) bool { return strings.Contains(plain, secret) || strings.Contains(value, secret) }
		if slices.ContainsFunc(s.values, holds) {
			pairs[i] = name + "=" + wire.Redacted
		}
	}
	return address + "?" + strings.Join(pairs, "&")
}
