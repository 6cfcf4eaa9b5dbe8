package page

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"pairhub/hub/wire"
)

// lineKind says what a line of a snapshot stands for. script/snapshot.js writes it.
type lineKind byte

const (
	controlLine   lineKind = 'e'
	optionLine    lineKind = 'o' // of a native select
	clickableLine lineKind = 'c'
	frameLine     lineKind = 'f'
	recordLine    lineKind = 'r' // a row, a list item or an article
	plainLine     lineKind = 't'
	// An announcement is the whole text of an alert or a status. Only Changes prints it.
	announcementLine lineKind = 'a'
)

// line is one line of a snapshot, without its indentation.
type line struct {
	kind  lineKind
	depth int
	text  string
}

const (
	pageBytes = 40_000
	// A select with more options than this shows the rest only when asked.
	optionsShown     = 25
	clickableHeading = "── cursor-interactive (not in ARIA tree) ──"
)

func (l line) isInteractive() bool {
	return l.kind == controlLine || l.kind == optionLine || l.kind == clickableLine
}

// split returns the line's ref number, or 0, and the rest of its text.
func (l line) split() (int, string) {
	if !strings.HasPrefix(l.text, "@") {
		return 0, l.text
	}
	word, rest, _ := strings.Cut(l.text, " ")
	ref, _ := strconv.Atoi(word[2:])
	return ref, rest
}

// subtreeEnd returns the index of the first line after lines[i] that is not inside it.
func subtreeEnd(lines []line, i int) int {
	end := i + 1
	for end < len(lines) && lines[end].depth > lines[i].depth {
		end++
	}
	return end
}

func keepLines(lines []line, keep func(line) bool) []line {
	kept := make([]line, 0, len(lines))
	for _, l := range lines {
		if keep(l) {
			kept = append(kept, l)
		}
	}
	return kept
}

// foldOptions shortens each long list of options, and says so.
func foldOptions(lines []line) []line {
	kept := make([]line, 0, len(lines))
	run := 0
	for i, l := range lines {
		if run++; l.kind != optionLine {
			run = 0
		}
		isLast := i+1 == len(lines) || lines[i+1].kind != optionLine
		switch {
		case run <= optionsShown || isLast && run == optionsShown+1:
			kept = append(kept, l)
		case isLast:
			note := fmt.Sprintf("… %d more options; --find or --all shows them", run-optionsShown)
			kept = append(kept, line{plainLine, l.depth, note})
		}
	}
	return kept
}

// clickablesLast moves what is clickable without a role to a section of its
// own, unless other lines are inside it.
func clickablesLast(lines []line) []line {
	tree := make([]line, 0, len(lines)+2)
	var section []line
	for i, l := range lines {
		if l.kind == clickableLine && (i+1 == len(lines) || lines[i+1].depth <= l.depth) {
			section = append(section, line{l.kind, 0, l.text})
		} else {
			tree = append(tree, l)
		}
	}
	if len(section) == 0 {
		return lines
	}
	if len(tree) > 0 {
		tree = append(tree, line{kind: plainLine})
	}
	return append(append(tree, line{plainLine, 0, clickableHeading}), section...)
}

func render(lines []line) string {
	size := 0
	for _, l := range lines {
		size += 2*l.depth + len(l.text) + 1
	}
	var text strings.Builder
	text.Grow(size)
	for i, l := range lines {
		if i > 0 {
			text.WriteByte('\n')
		}
		for range l.depth {
			text.WriteString("  ")
		}
		text.WriteString(l.text)
	}
	return text.String()
}

// paginate cuts text into pages between lines. A line that is longer than a page
// goes on after an ellipsis, so that the page's words never start a line.
func paginate(text string) []string {
	const ellipsis = "…"
	var pages []string
	lead := ""
	for len(lead)+len(text) > pageBytes {
		room := pageBytes - len(lead)
		if end := strings.LastIndexByte(text[:room+1], '\n'); end > 0 {
			pages, text, lead = append(pages, lead+text[:end]), text[end+1:], ""
			continue
		}
		for !utf8.RuneStart(text[room]) {
			room--
		}
		pages, text, lead = append(pages, lead+text[:room]), text[room:], ellipsis
	}
	return append(pages, lead+text)
}

// pageOf returns one page of text, counting from 1, with a footer that says what is left.
func pageOf(text string, number int) (wire.Outcome, error) {
	pages := paginate(text)
	if number > len(pages) {
		return wire.Outcome{}, wire.Usage(fmt.Sprintf("There is no page %d: the snapshot has %d", number, len(pages)),
			"Ask for an earlier page.")
	}
	out := wire.Outcome{Content: pages[number-1]}
	lines, size := 0, 0
	for _, page := range pages[number:] {
		lines += strings.Count(page, "\n") + 1
		size += len(page)
	}
	if lines > 0 {
		out.Footer = fmt.Sprintf("Page %d of %d; %d more lines (%d KB) are left. "+
			"Add --page %d for the next, --find <text> to search them all, or --all.",
			number, len(pages), lines, (size+999)/1000, number+1)
	} else if number > 1 {
		out.Footer = fmt.Sprintf("Page %d of %d, the last.", number, number)
	}
	return out, nil
}
