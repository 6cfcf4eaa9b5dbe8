package page

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestPagesAreBoundedAndLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for _, length := range rapid.SliceOfN(rapid.IntRange(0, pageBytes), 1, 8).Draw(t, "lengths") {
			lines = append(lines, "@e1 "+strings.Repeat("é", length))
		}
		text := strings.Join(lines, "\n")
		var joined strings.Builder
		for _, page := range paginate(text) {
			if len(page) > pageBytes || !utf8.ValidString(page) {
				t.Fatalf("a page of %d bytes, valid: %v", len(page), utf8.ValidString(page))
			}
			rest, continues := strings.CutPrefix(page, "…")
			if !continues {
				joined.WriteString("\n")
			}
			joined.WriteString(rest)
		}
		if joined.String() != "\n"+text {
			t.Fatal("the pages do not add up to the text")
		}
	})
}

func TestALongComparisonKeepsOnlyWhatIsNearAChange(t *testing.T) {
	before := make([]line, 5000)
	for i := range before {
		before[i] = line{plainLine, 0, "[text]: the same"}
	}
	after := append(slices.Clone(before), line{controlLine, 0, `@e1 [button] "New"`})
	got := compareSnapshots(before, after, true)
	if len(got) > 300 || !strings.Contains(got, "… 4996 unchanged lines") || !strings.HasSuffix(got, `+ @e1 [button] "New"`) {
		t.Errorf("got %.400s", got)
	}
}
