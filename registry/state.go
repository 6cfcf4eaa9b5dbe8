package registry

import (
	"maps"
	"slices"
	"time"

	"pairhub/hub/wire"
)

// Expired tokens are remembered for a better error, within bounds.
const (
	lapseMemory = 7 * 24 * time.Hour
	maxLapses   = 1000
)

// state is the registry at one moment, indexed. It never changes.
type state struct {
	records
	root          string // a hash
	byID, byToken map[string]*session
	// byPass maps the hash of a key or request id to a name.
	byPass  map[string]string
	expired map[string]bool // by token hash

	// pending says that Expire has work now, and due when it will next have some.
	pending bool
	due     time.Time
	// replaced is closed when a newer state is published.
	replaced chan struct{}
}

func newState(d *draft, unsaved bool) *state {
	s := &state{
		records: d.records, root: d.root, pending: unsaved, replaced: make(chan struct{}),
		byID: map[string]*session{}, byToken: map[string]*session{},
		byPass: map[string]string{}, expired: map[string]bool{},
	}
	for name, session := range s.sessions {
		s.byID[session.ID], s.byToken[session.TokenHash] = session, session
		s.byPass[session.Spent.Key.Hash], s.byPass[session.Spent.Request.Hash] = name, name
		s.dueBy(session.expiresAt())
	}
	for name, offer := range s.offers {
		s.byPass[offer.Key.Hash], s.byPass[offer.Request.Hash] = name, name
		s.dueBy(offer.expiresAt())
	}
	for _, lapse := range s.lapses {
		s.expired[lapse.TokenHash] = true
		s.pending = s.pending || !lapse.Reported
	}
	return s
}

func (s *state) dueBy(t time.Time) {
	if !t.IsZero() && (s.due.IsZero() || t.Before(s.due)) {
		s.due = t
	}
}

// draft is a private copy of the records, from which all that has expired is gone.
type draft struct {
	records
	root string
	now  time.Time
	// revoked says that the draft takes someone's access away.
	revoked bool
}

// change publishes what edit makes of a draft, once that is on disk. If edit
// or the disk fails, nothing changes.
func (r *Registry) change(edit func(*draft) error) error { return r.commit(edit, false) }

// enforce is change for what must hold even if the disk fails. The write is
// then tried again with every later change, and by Expire.
func (r *Registry) enforce(edit func(*draft) error) error { return r.commit(edit, true) }

func (r *Registry) commit(edit func(*draft) error, enforced bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return wire.Fail(wire.CodeUnavailable, "The hub is stopping", "Try again in a moment.")
	}
	d := r.draft()
	if err := edit(d); err != nil {
		return err
	}
	err := r.disk.save(d.records, d.revoked)
	switch {
	case err == nil || enforced:
		r.publish(d, err != nil)
	case d.revoked:
		r.publish(r.revocationsOf(d), true)
	}
	return err
}

func (r *Registry) draft() *draft {
	current := r.state.Load()
	d := &draft{records: current.clone(), root: current.root, now: r.now()}
	d.sweep()
	return d
}

// revocationsOf keeps, of a draft that could not be saved, only what it took away.
func (r *Registry) revocationsOf(failed *draft) *draft {
	d := r.draft()
	for name, s := range d.sessions {
		if kept := failed.sessions[name]; kept == nil || kept.ID != s.ID {
			d.lapse(s, "")
		}
	}
	maps.DeleteFunc(d.offers, func(name string, o *offer) bool { return failed.offers[name] != o })
	return d
}

func (r *Registry) publish(d *draft, unsaved bool) {
	close(r.state.Swap(newState(d, unsaved)).replaced)
}

func (d *draft) sweep() {
	for _, s := range d.sessions {
		if !s.live(d.now) {
			d.lapse(s, s.TokenHash)
		}
	}
	maps.DeleteFunc(d.offers, func(_ string, o *offer) bool { return !d.now.Before(o.expiresAt()) })
	maps.DeleteFunc(d.viewers, func(_ string, v *viewer) bool { return !d.now.Before(v.Until) })
	maps.DeleteFunc(d.lapses, func(_ string, l *lapse) bool { return l.Reported && d.now.Sub(l.At) > lapseMemory })
	for _, id := range oldestBeyond(d.lapses, maxLapses, func(l *lapse) time.Time { return l.At }) {
		if d.lapses[id].Reported {
			delete(d.lapses, id)
		}
	}
}

// lapse ends a session and leaves it to Expire to say so.
func (d *draft) lapse(s *session, expiredToken string) {
	delete(d.sessions, s.Name)
	d.lapses[s.ID] = &lapse{Name: s.Name, Tokens: s.tokens(d.now), TokenHash: expiredToken, At: d.now}
}

// amend replaces a session with a copy, which the caller may change.
func (d *draft) amend(s *session) *session {
	d.sessions[s.Name] = new(*s)
	return d.sessions[s.Name]
}

// oldestBeyond lists the keys that must go for table to hold at most keep.
func oldestBeyond[T any](table map[string]T, keep int, when func(T) time.Time) []string {
	if len(table) <= keep {
		return nil
	}
	keys := slices.SortedFunc(maps.Keys(table), func(a, b string) int { return when(table[a]).Compare(when(table[b])) })
	return keys[:len(keys)-keep]
}
