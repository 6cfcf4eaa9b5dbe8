package registry

import (
	"maps"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"pairhub/hub/wire"
)

// records is everything that is stored. A record is replaced, never changed,
// so comparing pointers tells what has to be written.
type records struct {
	sessions map[string]*session // by name
	offers   map[string]*offer   // by name
	lapses   map[string]*lapse   // by pairing id
	viewers  map[string]*viewer  // by the hash of a UI token
}

func (r records) clone() records {
	return records{maps.Clone(r.sessions), maps.Clone(r.offers), maps.Clone(r.lapses), maps.Clone(r.viewers)}
}

// terms is what the operator gives an agent.
type terms struct {
	Grant wire.Grant `json:"grant"`
	// Life is how long the token lasts; 0 is for ever.
	Life time.Duration `json:"life"`
	Kind string        `json:"kind,omitempty"`
	Open string        `json:"open,omitempty"`
}

// pass is a short-lived secret: a setup key, or the id of a request.
type pass struct {
	Hash  string    `json:"hash"`
	Until time.Time `json:"until"`
}

func (p pass) live(now time.Time) bool { return now.Before(p.Until) }

// claim is what can be traded for a token at /connect.
type claim struct {
	Key     pass `json:"key,omitzero"`
	Request pass `json:"request,omitzero"`
	// Origin is where the request came from.
	Origin Origin `json:"origin,omitzero"`
	// Salt and a pass's secret together yield the token. Setup keys are pasted
	// into chats, so a key alone must never be enough to work the token out.
	Salt string `json:"salt,omitempty"`
}

// status says how far an offer is from being a session.
type status string

const (
	ready    status = "ready"    // presenting its pass yields the token
	guarded  status = "guarded"  // presenting its key starts a request
	awaiting status = "awaiting" // the operator has not decided
	denied   status = "denied"
)

// offer is a session to come: a setup key or a pairing request.
type offer struct {
	claim
	Terms  terms  `json:"terms"`
	Status status `json:"status"`
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Widens is the id of the pairing that the session will continue.
	Widens    string    `json:"widens,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
}

func (o *offer) expiresAt() time.Time {
	if o.Request.Hash != "" {
		return o.Request.Until
	}
	return o.Key.Until
}

// open reports whether the offer can still become a session.
func (o *offer) open(now time.Time) bool {
	return o != nil && o.Status != denied && now.Before(o.expiresAt())
}

// session is a paired agent.
type session struct {
	Agent
	// TokenHash is empty for a local agent, which has no token.
	TokenHash string `json:"tokenHash,omitempty"`
	// Spent is the claim that made the session. Its salt goes with the first command.
	Spent claim `json:"spent,omitzero"`
	// Commands, and a local agent's ExpiresAt, are as of the last flush.
	Commands int64 `json:"commands,omitempty"`

	usage *usage
}

// usage is what changes with every command. Copies of a session share it.
type usage struct {
	limiter  *rate.Limiter // nil is unlimited
	commands atomic.Int64
	// idleAt is when a local agent ends, in Unix milliseconds.
	idleAt atomic.Int64
}

func newUsage(s *session) *usage {
	u := &usage{}
	if perSecond := s.Grant.RateLimit; perSecond > 0 {
		u.limiter = rate.NewLimiter(rate.Limit(perSecond), perSecond)
	}
	u.commands.Store(s.Commands)
	u.idleAt.Store(s.ExpiresAt.UnixMilli())
	return u
}

func (s *session) local() bool { return s.TokenHash == "" }

// touch puts off the end of a local agent.
func (s *session) touch(now time.Time) {
	if s.local() {
		s.usage.idleAt.Store(now.Add(tokenLife).UnixMilli())
	}
}

func (s *session) expiresAt() time.Time {
	if s.local() {
		return time.UnixMilli(s.usage.idleAt.Load()).UTC()
	}
	return s.ExpiresAt
}

func (s *session) live(now time.Time) bool {
	return s != nil && (s.ExpiresAt.IsZero() || now.Before(s.expiresAt()))
}

// repeatable reports whether the spent claim still yields the token.
func (s *session) repeatable(now time.Time) bool {
	return s.Spent.Salt != "" && (s.Spent.Key.live(now) || s.Spent.Request.live(now))
}

func (s *session) snapshot() *Agent {
	if !s.local() {
		return &s.Agent
	}
	agent := s.Agent
	agent.ExpiresAt = s.expiresAt()
	return &agent
}

func (s *session) ifLive(now time.Time) *Agent {
	if !s.live(now) {
		return nil
	}
	return s.snapshot()
}

// tokens counts the session's token and its spent key.
func (s *session) tokens(now time.Time) int {
	switch {
	case s.local():
		return 0
	case s.Spent.Key.live(now):
		return 2
	}
	return 1
}

// lapse is a pairing that ended with no caller to tell. It waits for Expire to
// report it, and then stays a while so that its token is known as expired.
type lapse struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
	// TokenHash is empty if the token was revoked.
	TokenHash string    `json:"tokenHash,omitempty"`
	At        time.Time `json:"at"`
	Reported  bool      `json:"reported,omitempty"`
}

// viewer is a signed-in dashboard.
type viewer struct {
	Until time.Time `json:"until"`
}
