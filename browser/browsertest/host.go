package browsertest

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pairhub/hub/wire"
)

// Patience is how long a test waits for what is bound to happen.
const Patience = time.Minute

// Host is a wire.Host that numbers tabs and keeps every notice.
type Host struct {
	lastTab atomic.Int64

	mu      sync.Mutex
	notices []wire.Notice
	changed chan struct{}
}

// NextTabID implements wire.Host.
func (h *Host) NextTabID() (int, error) { return int(h.lastTab.Add(1)), nil }

// Notify implements wire.Host.
func (h *Host) Notify(notice wire.Notice) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.notices = append(h.notices, notice)
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

// Notices returns the notices so far that keep accepts.
func (h *Host) Notices(keep func(wire.Notice) bool) []wire.Notice {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.notices), func(n wire.Notice) bool { return !keep(n) })
}

// Await returns the first notice, past or to come, that matches.
func (h *Host) Await(t testing.TB, matches func(wire.Notice) bool) wire.Notice {
	t.Helper()
	deadline := time.After(Patience)
	for {
		h.mu.Lock()
		if i := slices.IndexFunc(h.notices, matches); i >= 0 {
			defer h.mu.Unlock()
			return h.notices[i]
		}
		if h.changed == nil {
			h.changed = make(chan struct{})
		}
		changed := h.changed
		h.mu.Unlock()
		select {
		case <-changed:
		case <-deadline:
			t.Fatal("the awaited notice did not come")
		}
	}
}
