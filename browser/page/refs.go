package page

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pairhub/hub/wire"
)

// refLedger remembers which world handed out which ref numbers.
type refLedger struct {
	last int
	runs []refRun // in rising order
}

type refRun struct {
	first, last int
	worldID     string
}

// Runs outlive their worlds up to this many, because going back can revive a document.
const keptRuns = 1024

// record notes that a world has handed out the numbers up to last.
func (l *refLedger) record(worldID string, last int, isLive func(worldID string) bool) {
	if last <= l.last {
		return
	}
	if n := len(l.runs); n > 0 && l.runs[n-1].worldID == worldID {
		l.runs[n-1].last = last
	} else {
		if n%keptRuns == 0 {
			l.runs = slices.DeleteFunc(l.runs, func(run refRun) bool { return !isLive(run.worldID) })
		}
		l.runs = append(l.runs, refRun{first: l.last + 1, last: last, worldID: worldID})
	}
	l.last = last
}

// owner returns the id of the world that handed out ref, or "".
func (l *refLedger) owner(ref int) string {
	i, _ := slices.BinarySearchFunc(l.runs, ref, func(run refRun, ref int) int { return cmp.Compare(run.last, ref) })
	if i == len(l.runs) || ref < l.runs[i].first {
		return ""
	}
	return l.runs[i].worldID
}

// lastOf returns the highest number that a world is known to have handed out.
func (l *refLedger) lastOf(worldID string) int {
	for _, run := range slices.Backward(l.runs) {
		if run.worldID == worldID {
			return run.last
		}
	}
	return 0
}

// leadingRef returns the number of the ref with which a selector starts.
func leadingRef(selector string) (int, bool) {
	word, _, _ := strings.Cut(selector, ">>")
	word = strings.ToLower(strings.TrimSpace(word))
	if !strings.HasPrefix(word, "@e") && !strings.HasPrefix(word, "@c") {
		return 0, false
	}
	ref, err := strconv.ParseUint(word[2:], 10, 62)
	return int(ref), err == nil
}

func refSelector(ref int) string { return "@e" + strconv.Itoa(ref) }

// frameFor returns the frame in which to look for selector: a ref's own frame,
// or else the selected one. A ref whose document has gone is an error.
func (p *Page) frameFor(selector string) (*frame, error) {
	ref, isRef := leadingRef(selector)
	if !isRef {
		return p.current(), nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.worldByID(p.refs.owner(ref)); w != nil {
		return p.frameOf(w.frameID), nil
	}
	const hint = "Run 'snapshot' to get fresh refs."
	if ref == 0 || ref > p.refs.last {
		return nil, wire.Fail(wire.CodeStaleRef, "Ref "+refSelector(ref)+" not found in this tab", hint)
	}
	return nil, wire.Fail(wire.CodeStaleRef, "Ref "+refSelector(ref)+" is stale: its page is no longer shown", hint)
}
