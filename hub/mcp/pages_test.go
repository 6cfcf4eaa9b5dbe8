package mcp

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

func TestOneLongLineIsCutBetweenCharactersAndEachPartIsEnveloped(t *testing.T) {
	content := strings.Repeat("茶", 50_000)
	for begin, end := range map[string]string{
		"═══ BEGIN UNTRUSTED WEB CONTENT ═══\n":                              "\n═══ END UNTRUSTED WEB CONTENT ═══",
		"--- BEGIN UNTRUSTED EXTERNAL CONTENT (source: http://a.test) ---\n": "\n--- END UNTRUSTED EXTERNAL CONTENT ---",
	} {
		var whole strings.Builder
		for i, page := range paginate(begin + content + end) {
			inner, opens := strings.CutPrefix(page, begin)
			inner, closes := strings.CutSuffix(inner, end)
			if !opens || !closes || !utf8.ValidString(inner) || len(inner) > pageBytes {
				t.Errorf("page %d: opens %v, closes %v, %d bytes", i+1, opens, closes, len(inner))
			}
			whole.WriteString(inner)
		}
		if whole.String() != content {
			t.Error("the pages do not add up to the text")
		}
	}
}

func TestLongRepliesGoWithTimeWithTheirAgentAndForNewerOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pages shelf
		keep := func(owner context.Context) (isKept func() bool) {
			first := pages.firstPage(owner, strings.Repeat("line\n", pageBytes/4))
			cursor := regexp.MustCompile(`cursor "(.*)"`).FindStringSubmatch(first)[1]
			return func() bool {
				synctest.Wait()
				_, err := pages.turnTo(owner, cursor)
				return err == nil
			}
		}
		quiet := keep(t.Context())
		busy, revoke := context.WithCancel(t.Context())
		oldest, second := keep(busy), keep(busy)
		for range keptReplies - 1 {
			keep(busy)
		}
		if oldest() || !second() || !quiet() {
			t.Errorf("kept: the oldest %v, the second %v, another agent's %v", oldest(), second(), quiet())
		}
		if revoke(); second() {
			t.Error("a reply outlives its agent")
		}
		if time.Sleep(keptFor); quiet() || len(pages.books) > 0 {
			t.Error("a reply is kept for ever")
		}
	})
}
