package browser

import (
	"slices"
	"strings"
	"time"

	"pairhub/hub/wire"
)

// A tab keeps the last maxLogLines of each log, cut to maxLineLength.
const (
	maxLogLines   = 1000
	maxLineLength = 2000
)

// logs is what a tab remembers.
type logs struct {
	console ring[consoleLine]
	network ring[*request]
	dialogs ring[string]
	capture capture
}

// ring keeps the last maxLogLines items.
type ring[T any] struct {
	items  []T
	oldest int
}

func (r *ring[T]) add(item T) {
	if len(r.items) < maxLogLines {
		r.items = append(r.items, item)
		return
	}
	r.items[r.oldest] = item
	r.oldest = (r.oldest + 1) % maxLogLines
}

// all returns a copy, oldest first.
func (r *ring[T]) all() []T { return slices.Concat(r.items[r.oldest:], r.items[:r.oldest]) }

func (r *ring[T]) clear() { *r = ring[T]{} }

func stamped(line string) string { return "[" + wire.At(time.Now()).String() + "] " + line }

// clip bounds what a page wrote before any work is spent on it.
func clip(text string) string {
	if len(text) <= maxLineLength {
		return text
	}
	return strings.ToValidUTF8(text[:maxLineLength], "") + "…"
}

// listing shows lines that a page wrote, or says that there are none.
func listing(lines []string, none string) (wire.Outcome, error) {
	if len(lines) == 0 {
		return said(none)
	}
	return wire.Outcome{Content: strings.Join(lines, "\n")}, nil
}
