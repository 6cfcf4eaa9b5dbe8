package registry

import (
	"sync"
	"time"

	"pairhub/hub/wire"
)

const (
	ticketLife  = 5 * time.Minute
	uiTokenLife = 30 * 24 * time.Hour
	// Past these counts the oldest gives way, so signing in always works.
	maxTickets  = 100
	maxUITokens = 100
)

// tickets holds when each unused ticket ends, by its hash.
type tickets struct {
	mu    sync.Mutex
	until map[string]time.Time
}

func (t *tickets) add(hashed string, until time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.until == nil {
		t.until = map[string]time.Time{}
	}
	for _, oldest := range oldestBeyond(t.until, maxTickets-1, func(until time.Time) time.Time { return until }) {
		delete(t.until, oldest)
	}
	t.until[hashed] = until
}

// take removes a ticket and returns its end, which is zero for an unknown one.
func (t *tickets) take(hashed string) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	until := t.until[hashed]
	delete(t.until, hashed)
	return until
}

func (t *tickets) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.until)
}

// NewTicket makes a secret that signs one dashboard in, within five minutes.
func (r *Registry) NewTicket() string {
	ticket := newSecret(ticketPrefix)
	r.tickets.add(hash(ticket), r.now().Add(ticketLife))
	return ticket
}

// Redeem trades a ticket for a UI token.
func (r *Registry) Redeem(ticket string) (uiToken string, err error) {
	// The ticket is taken within the change, so that none slips past a Rotate.
	return r.signIn(func(now time.Time) bool { return now.Before(r.tickets.take(hash(trim(ticket)))) })
}

// NewUIToken makes a token for a dashboard. It lasts 30 days, and is never good on the tunnel.
func (r *Registry) NewUIToken() (string, error) {
	return r.signIn(func(time.Time) bool { return true })
}

func (r *Registry) signIn(entitled func(now time.Time) bool) (string, error) {
	token := newSecret(uiPrefix)
	err := r.change(func(d *draft) error {
		if !entitled(d.now) {
			return wire.Fail(wire.CodeUnauthorized, "This sign-in link has expired or was already used",
				"Run `pairhub dashboard` for a new one.")
		}
		for _, oldest := range oldestBeyond(d.viewers, maxUITokens-1, func(v *viewer) time.Time { return v.Until }) {
			delete(d.viewers, oldest)
		}
		d.viewers[hash(token)] = &viewer{Until: d.now.Add(uiTokenLife)}
		return nil
	})
	if err != nil {
		return "", err
	}
	return token, nil
}
