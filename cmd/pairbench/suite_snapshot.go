package main

import (
	"context"
	"slices"
	"time"
)

// snapshotRows time the first snapshot after a navigation.
func snapshotRows(l *lab) (rows []row) {
	for _, page := range []struct {
		name, path string
		slow       bool
		plan       plan
	}{
		{"small", smallPage, false, plan{3, 15, 4 * time.Second}},
		{"medium", mediumPage, false, plan{3, 15, 4 * time.Second}},
		{"large", largePage, true, plan{3, 9, 5 * time.Second}},
		{"huge", hugePage, true, plan{2, 5, 8 * time.Second}},
	} {
		for _, kind := range []string{"interactive", "full"} {
			rows = append(rows, row{page.name + "/" + kind, func(ctx context.Context, s *sheet) error {
				interactive := kind == "interactive"
				contenders := slices.DeleteFunc(l.field(page.slow), func(c contender) bool {
					return interactive && c.tool == playwright // It has no such snapshot.
				})
				results := l.raceAgents(ctx, contenders, page.plan, "", func(ctx context.Context, d driver, this *lap) error {
					return l.firstSnapshot(ctx, d, this, page.path, interactive)
				})
				factor := 5.0
				if page.slow {
					factor = 10
				}
				s.record(results)
				s.judge(results.faster(factor), results.against(results.peers(), size, 1, "no more bytes"))
				return nil
			}})
		}
	}
	return rows
}

func (l *lab) firstSnapshot(ctx context.Context, d driver, this *lap, page string, interactive bool) (err error) {
	var snapshot string
	return inOrder(
		func() error { return d.open(ctx, l.site.fresh(page)) },
		func() error { return l.rest(ctx) },
		func() error {
			return this.time(func() error { snapshot, err = d.snapshot(ctx, interactive); return err })
		},
		func() error { this.bytes = len(snapshot); return expect(snapshot, lastLink) },
	)
}
