package hub

import (
	"context"
	"slices"

	"pairhub/hub/events"
	"pairhub/hub/wire"
)

// Subscribe follows the events that the caller may see: after a seq, or from
// now if after is nil. It also returns the seq of the newest event so far.
func (c *Caller) Subscribe(after *uint64, agent string) (*events.Subscription, uint64) {
	filter := events.Filter{Agent: agent}
	if !c.IsOperator() {
		filter.Audience = c.member.id
	}
	head := c.hub.log.Head()
	if after == nil {
		after = &head
	}
	return c.hub.log.Subscribe(*after, filter), head
}

// History returns up to limit encoded events from below seq, newest first. A seq
// of 0 starts at the newest, and a nil keep takes all.
func (o *Operator) History(ctx context.Context, seq uint64, limit int, keep func([]byte) bool) ([][]byte, error) {
	return o.hub.log.Before(ctx, seq, limit, keep)
}

// Export visits every stored event, oldest first.
func (o *Operator) Export(ctx context.Context, visit func(encoded []byte) error) error {
	return o.hub.log.Each(ctx, visit)
}

// lineReader is one socket's wish for console or network lines.
type lineReader struct {
	member *member
	logs   []wire.EventType
	lines  chan wire.Line
	missed int // guarded by Hub.mu
}

// Lines streams the console or network lines of the caller's tabs until ctx ends.
func (c *Caller) Lines(ctx context.Context, logs ...wire.EventType) (<-chan wire.Line, error) {
	if err := c.checkMayRead(); err != nil {
		return nil, err
	}
	h, reader := c.hub, &lineReader{member: c.member, logs: logs, lines: make(chan wire.Line, 256)}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lineReaders[reader] = struct{}{}
	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.lineReaders, reader)
		close(reader.lines)
	})
	return reader.lines, nil
}

func (c *Caller) checkMayRead() error {
	if c.IsOperator() || c.member.grant().Scopes.Has(wire.ScopeRead) {
		return nil
	}
	return wire.Fail(wire.CodeScope, `That requires the "read" scope`, c.scopeHint())
}

// publishLine needs h.mu.
func (h *Hub) publishLine(t *tab, notice wire.Notice) {
	for reader := range h.lineReaders {
		if !slices.Contains(reader.logs, notice.Type) || !reader.member.mayUse(t) || reader.member.pausedBy(t) != nil {
			continue
		}
		line := wire.Line{Log: notice.Type, TabID: t.id, Text: t.profile.secrets.scrub(notice.Title), Skipped: reader.missed}
		select {
		case reader.lines <- line:
			reader.missed = 0
		default:
			reader.missed++
		}
	}
}

// Watch shows a tab's live picture until ctx ends or the tab closes. An agent
// sees nothing while it is paused or the person has taken over. A tabID of 0 is
// the caller's current tab.
func (c *Caller) Watch(ctx context.Context, tabID int, show func(wire.Frame)) error {
	h, m := c.hub, c.member
	if err := c.checkMayRead(); err != nil {
		return err
	}
	h.mu.Lock()
	if tabID == 0 {
		tabID = m.current[c.workspace]
	}
	t, err := h.tabFor(m, tabID)
	h.mu.Unlock()
	if err == nil {
		err = h.openTab(ctx, t, true)
	}
	if err != nil {
		return err
	}
	return h.browser.Watch(ctx, tabID, func(frame wire.Frame) {
		h.mu.Lock()
		visible := c.IsOperator() || m.mayUse(t) && m.pausedBy(t) == nil
		h.mu.Unlock()
		if visible {
			show(frame)
		}
	})
}
