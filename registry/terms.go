package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

const (
	defaultRate = 10
	maxKind     = 40
	maxLife     = 10 * 365 * 24 * time.Hour
)

// pairingTerms is what an agent gets when nothing else is said.
func pairingTerms() terms {
	return terms{Life: tokenLife, Grant: wire.Grant{
		Scopes: slices.Clone(wire.DefaultScopes), TabPolicy: wire.OwnTabs, RateLimit: defaultRate,
	}}
}

// Check reports what is wrong with a request for a pairing, whatever is paired already.
func Check(request wire.PairRequest) error {
	_, err := pairingTerms().with(request)
	if err == nil && request.ClientID != "" {
		_, err = parseName(request.ClientID)
	}
	return err
}

// with returns t with every field that the request sets, checked and normalised.
func (t terms) with(request wire.PairRequest) (terms, error) {
	for _, set := range []func(wire.PairRequest) error{t.setScopes, t.setLimits, t.setSites, t.setLife, t.setOpen} {
		if err := set(request); err != nil {
			return terms{}, err
		}
	}
	t.Kind = cmp.Or(wire.OneLine(request.Kind, maxKind), t.Kind)
	return t, checkGrant(t.Grant)
}

func (t *terms) setScopes(request wire.PairRequest) (err error) {
	scopes := t.Grant.Scopes
	if request.Scopes != nil {
		if scopes, err = parseWords("scope", request.Scopes, wire.AllScopes); err != nil {
			return err
		}
		if len(scopes) == 0 {
			return wire.Usage("The list of scopes is empty", "Name at least one, such as read, or leave the list out.")
		}
	}
	t.Grant.Scopes = slices.DeleteFunc(slices.Clone(wire.AllScopes), func(scope wire.Scope) bool {
		flagged := scope == wire.ScopeAdmin && (request.Admin || request.Control) ||
			scope == wire.ScopeControl && request.Control
		return !flagged && !scopes.Has(scope)
	})
	return nil
}

func (t *terms) setLimits(request wire.PairRequest) (err error) {
	if request.RateLimit != nil {
		if t.Grant.RateLimit = *request.RateLimit; t.Grant.RateLimit < 0 {
			return wire.Usage("rateLimit must be >= 0", "It is in requests a second; 0 is unlimited.")
		}
	}
	switch policy := wire.TabPolicy(strings.ToLower(trim(string(request.TabPolicy)))); policy {
	case "":
	case wire.OwnTabs, wire.SharedTabs:
		t.Grant.TabPolicy = policy
	default:
		return wire.Usage("Invalid tabPolicy: "+shown(string(policy))+". Valid: own-only, shared", "Leave it out for own-only.")
	}
	if request.Ask != nil {
		t.Grant.Ask, err = parseWords("ask action", request.Ask, wire.AllActions)
	}
	return err
}

func (t *terms) setSites(request wire.PairRequest) (err error) {
	if len(request.Domains) > 0 {
		if t.Grant.Domains, err = parseDomains(request.Domains); err != nil {
			return err
		}
	}
	if len(request.ShareLogins) > 0 {
		t.Grant.ShareLogins, err = ParseSites(request.ShareLogins)
	}
	return err
}

func (t *terms) setLife(request wire.PairRequest) error {
	if len(request.ExpiresSeconds) == 0 {
		return nil
	}
	var seconds *float64
	if err := json.Unmarshal(request.ExpiresSeconds, &seconds); err != nil ||
		seconds != nil && (*seconds < time.Millisecond.Seconds() || *seconds > maxLife.Seconds()) {
		return wire.Usage("expiresSeconds must be a number above 0, and at most ten years",
			"Leave it out for 24 hours, or send null for a token that never expires.")
	}
	t.Life = 0
	if seconds != nil {
		t.Life = time.Duration(*seconds * float64(time.Second)).Round(time.Millisecond)
	}
	return nil
}

func (t *terms) setOpen(request wire.PairRequest) (err error) {
	if trim(request.Open) == "" {
		return nil
	}
	if t.Open, err = command.NormalizeURL(trim(request.Open)); err != nil || t.Open == "about:blank" {
		return err
	}
	scheme, host, _ := command.SchemeAndHost(t.Open)
	switch {
	case scheme != "http" && scheme != "https":
		return wire.Usage("An agent cannot open "+shown(t.Open), "Give --open an http or https URL.")
	case !t.Grant.Domains.Allows(host):
		return wire.Usage("The URL to open is outside the agent's domains", "Add "+shown(host)+" to --domain.")
	}
	return nil
}

// parseWords picks from valid, in its order, the words that were typed.
func parseWords[S ~[]W, W ~string](what string, typed, valid S) (S, error) {
	var picked S
	for _, item := range typed {
		for word := range strings.SplitSeq(string(item), ",") {
			known := W(strings.ToLower(trim(word)))
			if slices.Contains(valid, known) {
				picked = appendNew(picked, known)
			} else if known != "" {
				choices := strings.ReplaceAll(strings.Trim(fmt.Sprint(valid), "[]"), " ", ", ")
				return nil, wire.Usage(fmt.Sprintf("Invalid %s: %s. Valid: %s", what, shown(word), choices),
					"Separate several with commas.")
			}
		}
	}
	slices.SortFunc(picked, func(a, b W) int { return slices.Index(valid, a) - slices.Index(valid, b) })
	return picked, nil
}

// checkGrant refuses parts that contradict each other.
func checkGrant(grant wire.Grant) error {
	const hint = "Shared tabs are the operator's own profile. Use tabPolicy own-only."
	switch shared := grant.TabPolicy == wire.SharedTabs; {
	case shared && len(grant.Domains) > 0:
		return wire.Usage("tabPolicy shared cannot be combined with domains", hint)
	case shared && len(grant.ShareLogins) > 0:
		return wire.Usage("tabPolicy shared cannot be combined with lent logins", hint)
	}
	for _, site := range grant.ShareLogins {
		if !reaches(grant.Domains, site) {
			return wire.Usage("The login for "+site+" is outside the agent's domains",
				"Add "+site+" to --domain, or leave it out of --share-logins.")
		}
	}
	return nil
}

// exceeds names something that grant allows and limit does not, or is empty.
// Lent logins are not compared.
func exceeds(grant, limit wire.Grant) string {
	for _, scope := range grant.Scopes {
		if !limit.Scopes.Has(scope) {
			return "the " + string(scope) + " scope"
		}
	}
	for _, pattern := range grant.Domains {
		if len(limit.Domains) > 0 && !covers(limit.Domains, pattern) {
			return pattern
		}
	}
	for _, action := range limit.Ask {
		if !slices.Contains(grant.Ask, action) {
			return string(action) + " without asking"
		}
	}
	switch {
	case len(grant.Domains) == 0 && len(limit.Domains) > 0:
		return "any domain"
	case limit.RateLimit > 0 && (grant.RateLimit == 0 || grant.RateLimit > limit.RateLimit):
		return "a higher rate"
	case grant.TabPolicy == wire.SharedTabs && limit.TabPolicy != wire.SharedTabs:
		return "shared tabs"
	}
	return ""
}

// narrows reports whether t takes anything from the session. In doubt, it does.
func (t terms) narrows(s *session, now time.Time) bool {
	next, end := t.Grant, s.expiresAt()
	// Lifting a domain limit covers the hosts that were let through it. Under no
	// limit a host was allowed for its private address, and only naming it covers that.
	lifted := len(next.Domains) == 0 && len(s.Grant.Domains) > 0
	return exceeds(s.Grant, next) != "" ||
		s.Grant.TabPolicy != next.TabPolicy ||
		slices.ContainsFunc(s.Allowed, func(host string) bool { return !lifted && !covers(next.Domains, host) }) ||
		slices.ContainsFunc(s.Grant.ShareLogins, func(site string) bool { return !within(site, next.ShareLogins...) }) ||
		t.Life > 0 && (end.IsZero() || now.Add(t.Life).Before(end))
}
