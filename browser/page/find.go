package page

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// A row or list item of up to this many lines is shown whole around a match.
	recordLines = 40
	// With no such record, the controls among this many neighbours are shown.
	neighbourLines = 4
	// A line of more bytes than excerptFrom keeps its ends and its first matches,
	// with excerptMargin bytes around each.
	excerptFrom    = 300
	excerptMargin  = 60
	excerptMatches = 3
)

// findLines keeps the lines that hold text, in any letter case, with what it
// takes to act on them: the lines that they are inside, and the rest of their
// row or the controls beside them. With onlyControls, other context is dropped.
func findLines(lines []line, text string, onlyControls bool) []line {
	plain, quoted := spellings(text)
	keep := make([]bool, len(lines))
	show := func(from, to int) {
		for i := from; i < to; i++ {
			keep[i] = keep[i] || !onlyControls || lines[i].isInteractive()
		}
	}
	var path []int // the present line, and those that it is inside
	for i, l := range lines {
		for len(path) > 0 && lines[path[len(path)-1]].depth >= l.depth {
			path = path[:len(path)-1]
		}
		path = append(path, i)
		_, words := l.split()
		if words = strings.ToLower(words); !strings.Contains(words, plain) && !strings.Contains(words, quoted) {
			continue
		}
		for _, at := range path {
			keep[at] = true
		}
		if from, to, ok := recordAround(lines, path); ok {
			show(from, to)
			continue
		}
		end, small := smallSubtree(lines, i)
		if small {
			show(i, end)
		}
		if small && !l.isInteractive() {
			keepControlsFrom(lines, end, l.depth, keep)
		}
	}
	found := make([]line, 0, len(path))
	for i, l := range lines {
		if keep[i] {
			found = append(found, l)
		}
	}
	return found
}

// recordAround returns the bounds of the nearest row, list item, article or
// clickable card on the path, if that is small.
func recordAround(lines []line, path []int) (from, to int, ok bool) {
	for i, at := range slices.Backward(path) {
		l := lines[at]
		if l.kind == recordLine || l.kind == clickableLine && i < len(path)-1 && !strings.Contains(l.text, "[cell]") {
			to, ok = smallSubtree(lines, at)
			return at, to, ok
		}
	}
	return 0, 0, false
}

// smallSubtree returns the end of what is inside lines[i], and whether that is short enough to show.
func smallSubtree(lines []line, i int) (int, bool) {
	end := subtreeEnd(lines[:min(len(lines), i+recordLines+1)], i)
	return end, end-i <= recordLines
}

// keepControlsFrom keeps the first run of controls that starts among the
// siblings at start, and the text on the way there. Rows made of plain boxes
// have their buttons in that place.
func keepControlsFrom(lines []line, start, depth int, keep []bool) {
	isSibling := func(i int) bool { return i < len(lines) && lines[i].depth == depth }
	first := start
	for isSibling(first) && !lines[first].isInteractive() && first-start < neighbourLines {
		first++
	}
	end := first
	for isSibling(end) && lines[end].isInteractive() && end-first < neighbourLines {
		end++
	}
	for i := start; i < end && end > first; i++ {
		keep[i] = true
	}
}

// spellings returns text in lower case, as a line's value and as its name would hold it.
func spellings(text string) (plain, quoted string) {
	plain = strings.ToLower(strings.Join(strings.Fields(text), " "))
	return plain, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(plain)
}

// excerpts shortens the long lines among those that findLines kept.
func excerpts(lines []line, text string) []line {
	plain, quoted := spellings(text)
	wanted, err := regexp.Compile("(?i)" + regexp.QuoteMeta(plain) + "|" + regexp.QuoteMeta(quoted))
	for i, l := range lines {
		if err == nil && len(l.text) > excerptFrom {
			lines[i].text = excerpt(l.text, wanted.FindAllStringIndex(l.text, excerptMatches))
		}
	}
	return lines
}

func excerpt(text string, matches [][]int) string {
	boundary := func(at int) int {
		at = max(0, min(at, len(text)))
		for at < len(text) && !utf8.RuneStart(text[at]) {
			at++
		}
		return at
	}
	var short strings.Builder
	done := 0
	for _, span := range slices.Concat([][]int{{0, 0}}, matches, [][]int{{len(text), len(text)}}) {
		from, to := max(done, boundary(span[0]-excerptMargin)), boundary(span[1]+excerptMargin)
		if from > done {
			short.WriteString("…")
		}
		short.WriteString(text[from:to])
		done = to
	}
	return short.String()
}
