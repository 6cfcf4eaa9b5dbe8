package page

import (
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/go-rod/rod/lib/proto"
)

// snapshotMemory is what the tab's snapshots have shown. Page.mu guards it.
type snapshotMemory struct {
	// outline is the latest walk over the whole page, with which Changes compares.
	outline *outline
	// shown is the latest snapshot, for --diff, and earlier the one before it.
	shown, earlier []line
	count          int
	// restyled is the frame in which style last changed something.
	restyled proto.PageFrameID
}

const (
	// An action's reply has less room than a snapshot, which was asked for.
	changeBytes = 16_000
	// More elements than this that went are counted and not listed.
	goneListed = 8
	// A comparison that is too long keeps this many unchanged lines around each change.
	diffContext = 2
)

// rememberOutline returns the outline that o replaces.
func (p *Page) rememberOutline(o *outline) *outline {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.seen.outline
	p.seen.outline = o
	return before
}

// rememberShown returns the snapshot before this one. A later page belongs to
// the same snapshot as the first.
func (p *Page) rememberShown(lines []line, page int) ([]line, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if page == 1 || p.seen.count == 0 {
		p.seen.earlier = p.seen.shown
		p.seen.count++
	}
	p.seen.shown = lines
	return p.seen.earlier, p.seen.count > 1
}

// Changes lists the interactive elements that appeared (+), changed (~) or went
// (-) since they were last shown, after any new alert or status text. In a new
// document it lists them all.
func (p *Page) Changes(ctx context.Context) (string, error) {
	now, err := p.outline(ctx, outlineOptions{})
	if err != nil {
		return "", err
	}
	var lines []line
	none := "(no change among the interactive elements)"
	if before := p.rememberOutline(now); before != nil && before.worldID == now.worldID {
		lines = append(newAnnouncements(before, now), changedLines(before, now)...)
	} else {
		lines = append(newAnnouncements(&outline{}, now), clickablesLast(foldOptions(now.lines))...)
		none = "(no interactive elements found)"
	}
	if len(lines) == 0 {
		return none, nil
	}
	size := 0
	for i, l := range lines {
		if size += 2*l.depth + len(l.text) + 1; size > changeBytes {
			note := fmt.Sprintf("… %d more lines; run 'snapshot -i', or 'snapshot --find <text>'", len(lines)-i)
			return render(append(lines[:i:i], line{plainLine, 0, note})), nil
		}
	}
	return render(lines), nil
}

func newAnnouncements(before, now *outline) []line {
	known := map[string]bool{}
	for _, l := range before.announcements {
		known[l.text] = true
	}
	// An alert is often inside a live region, and is told once.
	told := map[string]bool{}
	return keepLines(now.announcements, func(l line) bool {
		_, words, _ := strings.Cut(l.text, "]: ")
		isNew := !known[l.text] && !told[words]
		told[words] = true
		return isNew
	})
}

func changedLines(before, now *outline) []line {
	earlier := map[int]string{}
	for _, l := range before.lines {
		if ref, _ := l.split(); l.isInteractive() {
			earlier[ref] = l.text
		}
	}
	var changes []line
	for _, l := range now.lines {
		ref, _ := l.split()
		text, wasThere := earlier[ref]
		delete(earlier, ref)
		switch {
		case !l.isInteractive():
		case !wasThere:
			changes = append(changes, line{l.kind, 0, "+ " + l.text})
		case text != l.text && isComparable(l, before):
			changes = append(changes, line{l.kind, 0, "~ " + l.text})
		}
	}
	changes = foldOptions(changes)
	listed := 0
	for _, l := range before.lines {
		if ref, _ := l.split(); earlier[ref] != "" && listed < goneListed {
			changes = append(changes, line{l.kind, 0, "- " + l.text})
			listed++
		}
	}
	if len(earlier) > listed {
		changes = append(changes, line{plainLine, 0, fmt.Sprintf("- … and %d more", len(earlier)-listed)})
	}
	return changes
}

// isComparable is false for an option, since the select's own line shows its
// value, and for a clickable box, which a full snapshot words differently.
func isComparable(l line, before *outline) bool {
	return l.kind == controlLine || l.kind == clickableLine && (!before.full || strings.Contains(l.text, " [label]"))
}

// compareSnapshots marks what came and went. Refs are left out of the comparison,
// so that a reloaded page does not differ in every line.
func compareSnapshots(before, after []line, capped bool) string {
	withoutRefs := func(lines []line) []string {
		texts := make([]string, len(lines))
		for i, l := range lines {
			_, l.text = l.split()
			texts[i] = render([]line{l})
		}
		return texts
	}
	edits := lcs.DiffLines(withoutRefs(before), withoutRefs(after))
	compare := func(context int) string {
		var text strings.Builder
		text.WriteString("--- previous snapshot\n+++ current snapshot\n")
		write := func(mark string, lines []line) {
			for _, l := range lines {
				text.WriteString("\n" + mark + render([]line{l}))
			}
		}
		writeSame := func(lines []line) {
			if skipped := len(lines) - 2*context; skipped > 1 {
				write("  ", lines[:context])
				fmt.Fprintf(&text, "\n  … %d unchanged lines", skipped)
				lines = lines[len(lines)-context:]
			}
			write("  ", lines)
		}
		done := 0
		for _, edit := range edits {
			writeSame(after[done:edit.ReplStart])
			write("- ", before[edit.Start:edit.End])
			write("+ ", after[edit.ReplStart:edit.ReplEnd])
			done = edit.ReplEnd
		}
		writeSame(after[done:])
		return text.String()
	}
	if whole := compare(len(after)); !capped || len(whole) <= pageBytes {
		return whole
	}
	return compare(diffContext)
}
