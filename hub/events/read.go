package events

import (
	"context"
	"slices"
)

// A page is what one step of a reader takes from memory or disk.
const (
	pageCount = 512
	pageBytes = 256 << 10
)

// Filter selects events. An empty field matches all.
type Filter struct {
	// Audience is the id of a pairing, and Agent a name.
	Audience, Agent string
}

func (f Filter) matches(e *entry) bool {
	return (f.Audience == "" || f.Audience == e.audience) && (f.Agent == "" || f.Agent == e.agent)
}

// Gap is a range of seqs, both ends included, that was pruned or lost.
type Gap struct{ From, To uint64 }

// Batch is either a gap, or events in order. The events' bytes are shared
// between readers and must not be changed.
type Batch struct {
	Events [][]byte
	Gap    *Gap
}

// Subscription is a place in the log, for one goroutine at a time. The log
// knows nothing of it, so it needs no closing.
type Subscription struct {
	log    *Log
	filter Filter
	after  uint64
}

// Subscribe starts after that seq, or at the head if that is lower.
func (l *Log) Subscribe(after uint64, filter Filter) *Subscription {
	return &Subscription{log: l, filter: filter, after: min(after, l.Head())}
}

// Next waits for matching events or a gap. A gap is reported whatever the
// filter, since nobody knows what it held. After an error the place is kept.
func (s *Subscription) Next(ctx context.Context) (Batch, error) {
	for {
		// Taken before looking, so that no append falls between looking and waiting.
		changed := *s.log.changed.Load()
		if batch, found, err := s.Poll(ctx); found || err != nil {
			return batch, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-s.log.closed:
		}
	}
}

// Poll is Next without the waiting: found is false once the reader has caught up.
func (s *Subscription) Poll(ctx context.Context) (batch Batch, found bool, err error) {
	for {
		current := s.log.window.Load()
		page, err := s.log.pageAfter(ctx, current, s.after)
		if err != nil || s.after == current.head {
			return Batch{}, false, err
		}
		resume := current.head + 1
		if len(page) > 0 {
			resume = page[0].seq
		}
		if resume > s.after+1 {
			gap := &Gap{From: s.after + 1, To: resume - 1}
			s.after = gap.To
			return Batch{Gap: gap}, true, nil
		}
		if events := s.take(page); len(events) > 0 {
			return Batch{Events: events}, true, nil
		}
	}
}

// take moves over page as far as its first gap, and returns what matches.
func (s *Subscription) take(page []*entry) (events [][]byte) {
	for i, e := range page {
		if e.seq != s.after+1 {
			break
		}
		if s.after = e.seq; !s.filter.matches(e) {
			continue
		}
		if events == nil {
			events = make([][]byte, 0, len(page)-i)
		}
		events = append(events, e.encoded)
	}
	return events
}

// Before returns up to limit events from below seq, newest first, that keep
// accepts. A seq of 0 starts at the head, and a nil keep accepts all.
func (l *Log) Before(ctx context.Context, seq uint64, limit int, keep func(encoded []byte) bool) ([][]byte, error) {
	current := l.window.Load()
	if seq == 0 {
		seq = current.head + 1
	}
	var found [][]byte
	for len(found) < limit {
		page, err := l.pageBefore(ctx, current, seq)
		if err != nil || len(page) == 0 {
			return found, err
		}
		for _, e := range page {
			if seq = e.seq; len(found) < limit && (keep == nil || keep(e.encoded)) {
				found = append(found, e.encoded)
			}
		}
	}
	return found, nil
}

// Each visits every event that the log holds now, oldest first, and stops at
// the first error. A slow visit holds up nothing else.
func (l *Log) Each(ctx context.Context, visit func(encoded []byte) error) error {
	current := l.window.Load()
	for after := uint64(0); ; {
		page, err := l.pageAfter(ctx, current, after)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, e := range page {
			if err := visit(e.encoded); err != nil {
				return err
			}
			after = e.seq
		}
	}
}

// pageAfter returns the entries that follow seq, as far as current's head.
func (l *Log) pageAfter(ctx context.Context, current *window, seq uint64) ([]*entry, error) {
	if err := l.readable(ctx); err != nil {
		return nil, err
	}
	if seq+1 < current.floor() {
		if page, err := l.disk.between(seq, current.floor(), false); err != nil || len(page) > 0 {
			return leading(page, pageCount, pageBytes), err
		}
	}
	_, after := current.split(seq)
	return leading(after, pageCount, pageBytes), nil
}

// pageBefore returns the entries that precede seq, newest first.
func (l *Log) pageBefore(ctx context.Context, current *window, seq uint64) ([]*entry, error) {
	if err := l.readable(ctx); err != nil {
		return nil, err
	}
	before, _ := current.split(seq - 1)
	if len(before) == 0 {
		return l.disk.between(0, min(seq, current.floor()), true)
	}
	page := slices.Clone(before[max(0, len(before)-pageCount):])
	slices.Reverse(page)
	return page, nil
}

func (l *Log) readable(ctx context.Context) error {
	select {
	case <-l.closed:
		return ErrClosed
	default:
		return ctx.Err()
	}
}
