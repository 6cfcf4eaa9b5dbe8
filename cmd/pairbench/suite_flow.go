package main

import (
	"context"
	"fmt"
	"time"
)

// flowRows time a whole job: goto, snapshot, fill, fill, click, text.
func flowRows(l *lab) []row {
	return []row{{"form", func(ctx context.Context, s *sheet) error {
		contenders := append(l.field(false), l.only(contender{agentBrowser, viaCLI})...)
		results := l.raceAgents(ctx, contenders, plan{5, 25, 6 * time.Second}, formPage, l.formLap)
		byCLI := results.where(func(r result) bool { return r.via == viaCLI })
		s.record(results)
		s.judge(results.faster(1.5), byCLI.against(byCLI.peers(), latency, 1.2, "1.2x faster by CLI"))
		return nil
	}}}
}

func (l *lab) formLap(ctx context.Context, d driver, this *lap) error {
	name, email := fmt.Sprint("Ada ", this.number), "ada@example.test"
	var snapshot string
	on := func(element string, act func(ref string) error) func() error {
		return func() error {
			ref, err := refOf(snapshot, element)
			if err != nil {
				return err
			}
			return act(ref)
		}
	}
	err := this.time(func() (err error) {
		return inOrder(
			func() error { return d.open(ctx, l.site.fresh(formPage)) },
			func() error { snapshot, err = d.snapshot(ctx, true); return err },
			on("Name", func(ref string) error { return d.fill(ctx, ref, name) }),
			on("Email", func(ref string) error { return d.fill(ctx, ref, email) }),
			on("Send", func(ref string) error { return d.click(ctx, ref) }),
			func() error { return expectText(ctx, d, "Sent for "+name+" to "+email) },
		)
	})
	if err != nil {
		return err
	}
	return l.rest(ctx)
}
