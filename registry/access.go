package registry

import (
	"crypto/subtle"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"pairhub/hub/wire"
)

const connectsPerMinute = 300

// Identity is who holds a token. Exactly one field is set.
type Identity struct {
	Root, UI bool
	Agent    *Agent
}

// Authenticate says who holds a bearer token. It waits for the disk only the
// first time that an agent comes by the tunnel, which makes it remote for good.
func (r *Registry) Authenticate(token string, onTunnel bool) (Identity, error) {
	current, now, hashed := r.state.Load(), r.now(), hash(token)
	if subtle.ConstantTimeCompare([]byte(hashed), []byte(current.root)) == 1 {
		if onTunnel {
			return Identity{}, wire.Fail(wire.CodeTunnel, "Root token rejected on tunnel surface",
				"Remote agents use a token of their own: exchange a setup key at POST /connect.")
		}
		return Identity{Root: true}, nil
	}
	s := current.byToken[hashed]
	switch {
	case s.live(now) && onTunnel && !s.Remote:
		return r.enterByTunnel(s)
	case s.live(now):
		return Identity{Agent: s.snapshot()}, nil
	case s != nil || current.expired[hashed]:
		return Identity{}, errExpired()
	}
	if v := current.viewers[hashed]; v != nil && !onTunnel && now.Before(v.Until) {
		return Identity{UI: true}, nil
	}
	return Identity{}, errUnauthorized()
}

func (r *Registry) enterByTunnel(seen *session) (Identity, error) {
	var s *session
	err := r.change(func(d *draft) (err error) {
		if s = d.sessions[seen.Name]; s == nil || s.TokenHash != seen.TokenHash {
			return errUnauthorized()
		}
		s, err = d.makeRemote(s)
		return err
	})
	if err != nil {
		return Identity{}, err
	}
	return Identity{Agent: s.snapshot()}, nil
}

func (d *draft) makeRemote(s *session) (*session, error) {
	if s.Grant.TabPolicy == wire.SharedTabs {
		return nil, errSharedOnTunnel()
	}
	if !s.Remote {
		s = d.amend(s)
		s.Remote = true
	}
	return s, nil
}

// Admit counts a command against the agent's rate. It waits for the disk only
// for a session's first command, after which its key yields the token no more.
func (r *Registry) Admit(id string) error {
	s, now := r.state.Load().byID[id], r.now()
	switch {
	case s == nil:
		return errUnauthorized()
	case !s.live(now):
		return errExpired()
	}
	if wait := take(s.usage.limiter, r.clock); wait > 0 {
		return errRate("Rate limit exceeded",
			fmt.Sprintf("Max %d requests/second. Retry after %dms.", s.Grant.RateLimit, wait.Milliseconds()), wait)
	}
	if s.repeatable(now) {
		if err := r.endRepeats(s); err != nil {
			return err
		}
	}
	s.usage.commands.Add(1)
	s.touch(now)
	return nil
}

func (r *Registry) endRepeats(seen *session) error {
	return r.change(func(d *draft) error {
		s := d.sessions[seen.Name]
		if s == nil || s.ID != seen.ID {
			return errUnauthorized()
		}
		if s.TokenHash == seen.TokenHash && s.Spent.Salt != "" {
			d.amend(s).Spent.Salt = ""
		}
		return nil
	})
}

// Flush writes the command counts, and when local agents were last used.
func (r *Registry) Flush() error {
	return r.change(func(d *draft) error {
		for _, s := range d.sessions {
			commands, expiresAt := s.usage.commands.Load(), s.expiresAt()
			if commands != s.Commands || !expiresAt.Equal(s.ExpiresAt) {
				s = d.amend(s)
				s.Commands, s.ExpiresAt = commands, expiresAt
			}
		}
		return nil
	})
}

func newFloodLimiter() *rate.Limiter {
	return rate.NewLimiter(rate.Every(time.Minute/connectsPerMinute), connectsPerMinute)
}

// AdmitConnect counts a call of /connect against its listener's flood limit.
func (r *Registry) AdmitConnect(onTunnel bool) error {
	limiter := r.localFlood
	if onTunnel {
		limiter = r.tunneledFlood
	}
	if take(limiter, r.clock) > 0 {
		return errRate("Too many connection attempts. Wait 1 minute.", "A valid setup key is accepted meanwhile.", time.Minute)
	}
	return nil
}

// take spends one token of limiter, or says how long it is until there is one.
func take(limiter *rate.Limiter, clock func() time.Time) time.Duration {
	if limiter == nil {
		return 0
	}
	now := clock()
	if limiter.AllowN(now, 1) {
		return 0
	}
	seconds := max(0, 1-limiter.TokensAt(now)) / float64(limiter.Limit())
	return time.Duration(seconds*float64(time.Second)).Truncate(time.Millisecond) + time.Millisecond
}
