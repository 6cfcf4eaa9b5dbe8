package events

import (
	"slices"
	"sort"
)

// entry is one encoded event, with what filters look at. It never changes.
type entry struct {
	seq             uint64
	audience, agent string
	encoded         []byte
}

// entryOverhead is about what an entry takes in memory beside its JSON.
const entryOverhead = 80

func (e *entry) size() int { return len(e.encoded) + entryOverhead }

// window is the newest part of the log: what is not written yet, and a little
// before it. A published window never changes, so readers need no lock.
type window struct {
	entries []*entry
	bytes   int
	head    uint64
}

// floor is the lowest seq that the window answers for. What lies below it is
// on disk, or gone.
func (w *window) floor() uint64 {
	if len(w.entries) == 0 {
		return w.head + 1
	}
	return w.entries[0].seq
}

// split divides the entries into those up to seq and those after it.
func (w *window) split(seq uint64) (upTo, after []*entry) {
	at := sort.Search(len(w.entries), func(i int) bool { return w.entries[i].seq > seq })
	return w.entries[:at], w.entries[at:]
}

// shed drops the oldest entry for as long as drop says so.
func (w *window) shed(drop func(oldest *entry) bool) {
	count := 0
	for ; count < len(w.entries) && drop(w.entries[count]); count++ {
		w.bytes -= w.entries[count].size()
	}
	if count > 0 {
		// A copy lets the collector have the dropped entries.
		w.entries = slices.Clone(w.entries[count:])
	}
}

// leading is the start of entries that fits in count and bytes, and at least one.
func leading(entries []*entry, count, bytes int) []*entry {
	for i, e := range entries {
		if bytes -= e.size(); i == count || bytes < 0 && i > 0 {
			return entries[:i]
		}
	}
	return entries
}
