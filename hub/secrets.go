package hub

import (
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"pairhub/hub/wire"
)

const keptSecrets, shortestSecret, longestSecret = 32, 3, 256

// typedSecrets remembers what was lately typed into a profile's secret fields,
// because a form sent by GET puts it in a URL under any name.
type typedSecrets struct {
	mu     sync.Mutex
	values []string
	// keyed is what the person has typed in a takeover, into whatever fields, and
	// withheld are the parameters of addresses that came of it.
	keyed    string
	withheld []string
}

// suspect treats typed values as secrets, until forget clears those that were
// not secrets already.
func (s *typedSecrets) suspect(typed []string) (forget func()) {
	var added []string
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range typed {
		if len(value) >= shortestSecret && len(value) <= longestSecret && !slices.Contains(s.values, value) {
			s.values, added = appendBounded(s.values, value, keptSecrets), append(added, value)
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

// overhear notes what the person types.
func (s *typedSecrets) overhear(input wire.Input) {
	const kept = 1024
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case input.Kind == wire.InsertText:
		s.keyed += input.Text
	case input.Kind == wire.KeyDown && utf8.RuneCountInString(input.Key) == 1:
		s.keyed += input.Key
	}
	s.keyed = s.keyed[max(0, len(s.keyed)-kept):]
}

// learnFrom takes as secret each value in an address that the person has typed.
func (s *typedSecrets) learnFrom(address string) {
	_, query, _ := strings.Cut(address, "?")
	query, _, _ = strings.Cut(query, "#")
	for pair := range strings.SplitSeq(query, "&") {
		_, value, _ := strings.Cut(pair, "=")
		plain, _ := url.QueryUnescape(value)
		s.mu.Lock()
		typed := len(plain) >= shortestSecret && wasKeyed(plain, s.keyed)
		if typed && !slices.Contains(s.withheld, pair) {
			s.withheld = appendBounded(s.withheld, pair, keptSecrets)
		}
		s.mu.Unlock()
		if typed {
			s.suspect([]string{plain})
		}
	}
}

// wasKeyed allows for a few characters in between that were typed and then erased.
func wasKeyed(value, keyed string) bool {
	for start := range keyed {
		if isSubsequence(value, keyed[start:min(len(keyed), start+2*len(value))]) {
			return true
		}
	}
	return false
}

func isSubsequence(part, whole string) bool {
	for _, r := range part {
		var found bool
		if _, whole, found = strings.Cut(whole, string(r)); !found {
			return false
		}
	}
	return true
}

// withhold keeps from a reply what the person typed and a form put in an address.
func (s *typedSecrets) withhold(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pair := range s.withheld {
		name, _, _ := strings.Cut(pair, "=")
		text = strings.ReplaceAll(text, pair, name+"="+wire.Redacted)
	}
	return text
}
