package hub

import (
	"sync/atomic"
	"time"
)

type counters struct {
	succeeded, failed, refused, strangers, nanoseconds atomic.Int64
}

func (c *counters) observe(took time.Duration, err error) {
	c.nanoseconds.Add(int64(took))
	if err != nil {
		c.failed.Add(1)
	} else {
		c.succeeded.Add(1)
	}
}

// Metrics are the hub's counts since it started, and its size now.
type Metrics struct {
	Succeeded, Failed, Refused, Strangers int64
	CommandTime                           time.Duration
	Agents, Tabs, Sockets, Needs          int
	LastSeq                               uint64
}

// Metrics reads the counts.
func (o *Operator) Metrics() Metrics {
	h, c := o.hub, &o.hub.counters
	h.mu.Lock()
	defer h.mu.Unlock()
	return Metrics{
		Succeeded: c.succeeded.Load(), Failed: c.failed.Load(), Refused: c.refused.Load(), Strangers: c.strangers.Load(),
		CommandTime: time.Duration(c.nanoseconds.Load()),
		Agents:      len(h.members) - 1, Tabs: len(h.tabs), Sockets: h.sockets, Needs: len(h.needs) + len(h.requests),
		LastSeq: h.log.Head(),
	}
}
