package mcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"pairhub/hub"
	"pairhub/hub/wire"
)

const (
	// pageBytes holds one of a snapshot's own 40 KB pages whole.
	pageBytes = 42 << 10
	// An agent's newest long replies are kept, as far as these allow.
	keptFor     = 15 * time.Minute
	keptReplies = 16
	keptBytes   = wire.MaxResultBytes
)

// shelf keeps long replies, so that reading on runs no command again.
type shelf struct {
	mu    sync.Mutex
	books []*book
}

type book struct {
	// owner is its agent's life, which tells it from a later agent of the same name.
	owner   context.Context
	id      string
	pages   []string
	size    int
	discard context.CancelFunc
}

// firstPage returns text, or its start if it is long.
func (s *shelf) firstPage(owner context.Context, text string) string {
	if len(text) <= pageBytes {
		return text
	}
	kept, discard := context.WithTimeout(owner, keptFor)
	b := &book{owner: owner, id: strings.ToLower(rand.Text()[:8]), pages: paginate(text), size: len(text), discard: discard}
	s.mu.Lock()
	defer s.mu.Unlock()
	count, size := 1, b.size
	for _, older := range slices.Backward(s.books) {
		if older.owner != owner {
			continue
		}
		if count, size = count+1, size+older.size; count > keptReplies || size > keptBytes {
			older.discard()
		}
	}
	s.books = append(s.books, b)
	context.AfterFunc(kept, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.books = slices.DeleteFunc(s.books, func(other *book) bool { return other == b })
	})
	return b.page(1)
}

func (s *shelf) turnTo(owner context.Context, cursor string) (string, error) {
	id, digits, _ := strings.Cut(strings.TrimSpace(cursor), "-")
	number, _ := strconv.Atoi(digits)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.books {
		if b.owner == owner && b.id == id && number >= 1 && number <= len(b.pages) {
			return b.page(number), nil
		}
	}
	return "", wire.Fail(wire.CodeMissing, "No page is kept under that cursor",
		"Only your latest long replies are kept, for 15 minutes. Read the page again; do not repeat an action.")
}

func (b *book) page(number int) string {
	footer := fmt.Sprintf("[Page %d of %d.", number, len(b.pages))
	if number < len(b.pages) {
		footer += fmt.Sprintf(` For the next, call more with cursor "%s-%d".`, b.id, number+1)
	}
	return b.pages[number-1] + "\n" + footer + "]"
}

// paginate closes an envelope that a page ends in, and opens it again on the next.
func paginate(text string) []string {
	var pages []string
	for opening := ""; text != ""; {
		var page string
		page, text = cutPage(text)
		page, opening = opening+page, ""
		if begin, end := hub.OpenEnvelope(page); begin != "" {
			page, opening = page+"\n"+end, begin+"\n"
		}
		pages = append(pages, page)
	}
	return pages
}

// cutPage cuts between lines, unless a line is longer than half a page. No
// marker's line is, so a marker is never cut.
func cutPage(text string) (page, rest string) {
	if len(text) <= pageBytes {
		return text, ""
	}
	if end := strings.LastIndexByte(text[:pageBytes], '\n'); end > pageBytes/2 {
		return text[:end], text[end+1:]
	}
	end := pageBytes
	for end > pageBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], text[end:]
}
