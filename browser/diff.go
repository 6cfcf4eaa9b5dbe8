package browser

import (
	"context"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"pairhub/hub/wire"
)

func (t *turn) diff(ctx context.Context) (wire.Outcome, error) {
	var lines [2][]string
	addresses := [2]string{t.job.Args.Text("url1"), t.job.Args.Text("url2")}
	for i, address := range addresses {
		if err := t.open(ctx, address); err != nil {
			return wire.Outcome{}, err
		}
		if locked(t.browser, func() bool { return len(t.downloads) > 0 && t.latest != t.document }) {
			return wire.Outcome{}, wire.Fail(wire.CodeNavigation, showURL(address)+" is a download, not a page", "Compare pages.")
		}
		text, err := t.borrow(ctx, "text")
		if err != nil {
			return wire.Outcome{}, err
		}
		if text.Content != "" {
			lines[i] = strings.Split(text.Content, "\n")
		}
	}
	header := "--- " + showURL(addresses[0]) + "\n+++ " + showURL(addresses[1]) + "\n"
	return wire.Outcome{Content: header + compareLines(lines[0], lines[1])}, nil
}

func compareLines(before, after []string) string {
	var text strings.Builder
	write := func(mark string, lines []string) {
		for _, line := range lines {
			text.WriteString("\n" + mark + line)
		}
	}
	done := 0
	for _, edit := range lcs.DiffLines(before, after) {
		write("  ", before[done:edit.Start])
		write("- ", before[edit.Start:edit.End])
		write("+ ", after[edit.ReplStart:edit.ReplEnd])
		done = edit.End
	}
	write("  ", before[done:])
	return text.String()
}
