package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// hubRows measure what agents cost the hub, and each other.
func hubRows(l *lab) []row {
	return l.ownRows([]ownRow{
		{"dispatch", dispatchCost},
		{"beside/snapshot", l.besideSnapshots},
		{"beside/hang", l.besideHang},
		{"idle", l.idleCost},
		{"fifty", l.fiftyAgents},
	})
}

// ownRow is a row with no rival. It gets a pairhub that has not started, alone on the machine.
type ownRow struct {
	name string
	run  func(ctx context.Context, t *hubTool, s *sheet) error
}

func (l *lab) ownRows(own []ownRow) (rows []row) {
	if !slices.Contains(l.tools, pairhub) {
		return nil
	}
	for _, r := range own {
		rows = append(rows, row{r.name, func(ctx context.Context, s *sheet) error {
			l.dismiss()
			h, err := l.newHome()
			if err != nil {
				return err
			}
			defer h.stop()
			return r.run(ctx, newHubTool(l, h), s)
		}})
	}
	return rows
}

// beside times one agent's commands while another, on that page, repeats disturb.
func (l *lab) beside(ctx context.Context, t *hubTool, s *sheet, page string, disturb func(context.Context, driver) error) error {
	bystander := &crowd{lab: l, tool: t, via: l.ways()[0]}
	other, err := t.join(ctx, viaHTTP)
	if err != nil {
		return err
	}
	var alone, disturbed result
	if err := inOrder(
		func() error { return other.open(ctx, l.site.fresh(page)) },
		func() error { return errorOf(bystander.grow(ctx, 1)) },
		func() error { awaitQuiet(ctx); alone, err = bystander.work(ctx, l.window/3); return err },
	); err != nil {
		return err
	}
	disturbing, stop := context.WithCancel(ctx)
	var group sync.WaitGroup
	var failure error
	group.Go(func() {
		for failure == nil {
			failure = disturb(disturbing, other)
		}
		if disturbing.Err() != nil {
			failure = nil
		}
	})
	disturbed, err = bystander.work(ctx, l.window)
	stop()
	group.Wait()
	if err := errors.Join(err, failure); err != nil {
		return err
	}
	disturbed.contender = contender{pairhub, bystander.via}
	s.record(standings{disturbed})
	v := under("another agent's p99", ms(disturbed.times.percentile(99)), 20, "ms")
	v.measured += fmt.Sprintf(" (%s undisturbed)", figure(ms(alone.times.percentile(99))))
	s.judge(v)
	return nil
}

func (l *lab) besideSnapshots(ctx context.Context, t *hubTool, s *sheet) error {
	return l.beside(ctx, t, s, hugePage, func(ctx context.Context, d driver) error {
		snapshot, err := d.snapshot(ctx, false)
		if err != nil {
			return err
		}
		return expect(snapshot, lastLink)
	})
}

func (l *lab) besideHang(ctx context.Context, t *hubTool, s *sheet) error {
	return l.beside(ctx, t, s, scenePage, func(ctx context.Context, d driver) error {
		ref, err := locate(ctx, d, "Hang")
		if err != nil {
			return err
		}
		began := time.Now()
		if err := d.click(ctx, ref); time.Since(began) < time.Second {
			return errors.Join(errors.New("the page did not hang"), err)
		}
		return nil
	})
}

// idleCost weighs a daemon whose eight agents have worked, and then watches it do nothing.
func (l *lab) idleCost(ctx context.Context, t *hubTool, s *sheet) error {
	agents := &crowd{lab: l, tool: t, via: l.ways()[0]}
	if err := inOrder(
		func() error { return errorOf(agents.grow(ctx, crowdSize)) },
		func() error { return errorOf(agents.work(ctx, l.window/3)) },
	); err != nil {
		return err
	}
	private, err := megabytes([]int{t.pid}, "Private_Clean", "Private_Dirty")
	anonymous, other := megabytes([]int{t.pid}, "Anonymous")
	if err := errors.Join(err, other); err != nil {
		return err
	}
	memory := under("daemon's private memory", private, 40, "MB")
	memory.measured += fmt.Sprintf(" (%s of it not the program's file)", figure(anonymous))

	pause(ctx, l.window)
	window := 2 * l.window // CPU time comes in ticks, of which there should be few.
	all, daemon := cpuMeter(t.processes()), cpuMeter([]int{t.pid})
	pause(ctx, window)
	cpu := under("idle CPU with Chromium", 100*all().Seconds()/window.Seconds(), 2, "% of a core")
	cpu.measured += fmt.Sprintf(" (the daemon %s)", figure(100*daemon().Seconds()/window.Seconds()))
	s.judge(memory, cpu)
	return ctx.Err()
}

// fiftyAgents compares what each agent and each command costs among eight and among fifty.
func (l *lab) fiftyAgents(ctx context.Context, t *hubTool, s *sheet) error {
	agents := &crowd{lab: l, tool: t, via: l.ways()[0]}
	var join, command, memory [2]float64
	for i, size := range []int{crowdSize, 50} {
		joins, err := agents.grow(ctx, size)
		if err != nil {
			return err
		}
		r, err := agents.measure(ctx)
		if err != nil {
			return err
		}
		join[i], command[i], memory[i] = ms(joins[len(joins)-crowdSize:].median()), 1000/r.rate, r.memory/float64(size)
	}
	s.judge(steady("50 agents against 8: time to join", join[0], join[1], "ms"),
		steady("50 agents against 8: time per command", command[0], command[1], "ms"),
		steady("50 agents against 8: PSS per agent", memory[0], memory[1], "MB"))
	return nil
}
