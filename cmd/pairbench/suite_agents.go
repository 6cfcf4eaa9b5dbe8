package main

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

const crowdSize = 8

// agentRows run isolated agents side by side, one tool at a time.
func agentRows(l *lab) []row {
	return []row{{"eight", func(ctx context.Context, s *sheet) error {
		l.dismiss()
		var results standings
		for _, c := range l.field(true) {
			if c.tool == playwright {
				c.via = viaMCPHTTP
			}
			r, err := l.crowdOf(ctx, c)
			r.contender, r.err = c, err
			results = append(results, r)
		}
		s.record(results)
		s.judge(results.against(results.peers(), throughput, 2, "2x the commands a second"),
			results.against(results.peers(), footprint, 2, "half the memory"))
		if own, measured := results.subject(); measured {
			s.judge(atLeast("slowest agent", 100*own.fairness, 70, "% of the fastest"))
		}
		return nil
	}}}
}

func (l *lab) crowdOf(ctx context.Context, c contender) (result, error) {
	t, err := l.newTool(c.tool)
	if err != nil {
		return result{}, err
	}
	defer t.stop()
	agents := &crowd{lab: l, tool: t, via: c.via}
	if _, err := agents.grow(ctx, crowdSize); err != nil {
		return result{}, err
	}
	return agents.measure(ctx)
}

// crowd is agents of one tool, each with the form open.
type crowd struct {
	lab     *lab
	tool    tool
	via     string
	workers []*worker
}

// grow adds agents until there are that many, and says how long each took to its first page.
func (c *crowd) grow(ctx context.Context, size int) (joins samples, err error) {
	for len(c.workers) < size {
		began := time.Now()
		d, err := c.lab.warmAgent(ctx, c.tool, c.via)
		if err != nil {
			return nil, err
		}
		joins, c.workers = append(joins, time.Since(began)), append(c.workers, &worker{driver: d})
	}
	return joins, nil
}

// measure warms up, has all work for the window, and then weighs the tool.
func (c *crowd) measure(ctx context.Context) (result, error) {
	awaitQuiet(ctx)
	if _, err := c.work(ctx, c.lab.window/6); err != nil {
		return result{}, err
	}
	r, err := c.work(ctx, c.lab.window)
	if err == nil {
		r.memory, err = megabytes(c.tool.processes(), "Pss")
	}
	return r, err
}

func (c *crowd) work(ctx context.Context, window time.Duration) (r result, err error) {
	times, failures := make([]samples, len(c.workers)), make([]error, len(c.workers))
	began := time.Now()
	var group sync.WaitGroup
	for i, w := range c.workers {
		group.Go(func() { times[i], failures[i] = w.loop(ctx, began.Add(window)) })
	}
	group.Wait()
	r.times = slices.Concat(times...)
	r.rate = float64(len(r.times)) / time.Since(began).Seconds()
	slices.SortFunc(times, func(a, b samples) int { return len(a) - len(b) })
	r.fairness = float64(len(times[0])) / float64(len(times[len(times)-1]))
	return r, cmp.Or(failures...)
}

// worker is an agent that counts its clicks, so that it sees one that is lost or lands on another's page.
type worker struct {
	driver
	clicks int
}

// loop repeats snapshot, click and text until the deadline, and times each command.
func (w *worker) loop(ctx context.Context, deadline time.Time) (times samples, err error) {
	var ref string
	commands := []func() error{
		func() error { ref, err = locate(ctx, w, "Count"); return err },
		func() error { w.clicks++; return w.click(ctx, ref) },
		func() error { return expectText(ctx, w, counted(w.clicks)) },
	}
	for time.Now().Before(deadline) {
		for _, command := range commands {
			took, err := timed(command)
			if err != nil {
				return times, err
			}
			times = append(times, took)
		}
	}
	return times, nil
}
