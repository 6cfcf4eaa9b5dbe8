package hub

import (
	"time"

	"golang.org/x/time/rate"

	"pairhub/hub/wire"
)

// A page can navigate, alert, download and open windows in a loop. These bound
// how much of the log one member's pages can fill.
const (
	noisePerSecond = 1
	noiseBurst     = 500
	// noisePerCommand is what each command may set off besides, so that the trail
	// of an agent that works fast stays whole.
	noisePerCommand = 10
	noiseReportWait = 5 * time.Second
)

// noise is a member's allowance for events that pages cause. Hub.mu guards it.
type noise struct {
	steady  *rate.Limiter
	earned  int
	skipped int
}

func (n *noise) earn() { n.earned = min(n.earned+noisePerCommand, noiseBurst) }

// hasRoomForNoise reports whether one more such event may be logged. Those that
// may not are counted, and the count is logged in their place. It needs h.mu.
func (h *Hub) hasRoomForNoise(m *member) bool {
	n := &m.noise
	if n.earned > 0 {
		n.earned--
		return true
	}
	if n.steady.Allow() {
		return true
	}
	if n.skipped++; n.skipped == 1 {
		h.spawn(func() { h.reportNoise(m) })
	}
	return false
}

func (h *Hub) reportNoise(m *member) {
	select {
	case <-time.After(noiseReportWait):
	case <-m.life.Done():
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.record(m, wire.Event{Type: wire.EventsSkipped, Detail: wire.Count(m.noise.skipped, "event")})
	m.noise.skipped = 0
}

// recordNoise is recordInTab for what a page can repeat at will. It needs h.mu.
func (h *Hub) recordNoise(t *tab, event wire.Event) (recorded bool) {
	if recorded = h.hasRoomForNoise(t.owner); recorded {
		h.recordInTab(t, event)
	}
	return recorded
}
