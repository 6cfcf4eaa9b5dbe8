package main

import (
	"context"
	"time"
)

// coldRows time the way from no process and an empty home to an open page.
func coldRows(l *lab) []row {
	return []row{{"start", func(ctx context.Context, s *sheet) error {
		l.dismiss()
		contenders := l.only(contender{floor, viaCDP}, contender{pairhub, viaCLI},
			contender{agentBrowser, viaCLI}, contender{playwright, viaMCP})
		results := l.race(ctx, contenders, plan{3, 9, 8 * time.Second}, func(ctx context.Context, this *lap) error {
			t, err := l.newTool(this.tool)
			if err != nil {
				return err
			}
			defer t.stop()
			url := l.site.fresh(smallPage)
			if err := this.time(func() error { return t.firstPage(ctx, url) }); err != nil {
				return err
			}
			return l.site.expectVisit(url)
		})
		s.record(results)
		s.judge(results.faster(1.5))
		return nil
	}}}
}
