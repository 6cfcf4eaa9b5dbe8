package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

// plan says how often a row repeats, unless --reps does: up to most rounds,
// and past the least only while its budget lasts.
type plan struct {
	least, most int
	budget      time.Duration
}

func (p plan) wantsMore(reps, done int, spent time.Duration) bool {
	if reps > 0 {
		return done < reps
	}
	return done < p.least || done < p.most && spent < p.budget
}

// lap is one repetition by one contender. Only what it passes to time is timed.
type lap struct {
	contender
	// number counts from 1.
	number int
	took   time.Duration
	bytes  int
}

// frame is the period of Chromium's frame clock.
const frame = time.Second / 60

// time waits for a random part of a frame first, since commands that follow
// each other at once lock to the frame clock.
func (l *lap) time(work func() error) (err error) {
	time.Sleep(time.Millisecond + rand.N(frame))
	l.took, err = timed(work)
	return err
}

const lapTimeout = time.Minute

// race gives each contender one lap in each round, in an order that changes, so
// that a drift of the machine falls on all alike. One that fails drops out.
func (l *lab) race(ctx context.Context, contenders []contender, p plan, run func(context.Context, *lap) error) standings {
	results := make(standings, len(contenders))
	for i, c := range contenders {
		results[i].contender = c
	}
	running := func(r result) bool { return r.err == nil }
	began := time.Now()
	for done := 0; p.wantsMore(l.reps, done, time.Since(began)) && slices.ContainsFunc(results, running); done++ {
		for _, i := range rand.Perm(len(results)) {
			if r := &results[i]; running(*r) {
				ctx, cancel := context.WithTimeout(ctx, lapTimeout)
				this := lap{contender: r.contender, number: done + 1}
				r.err = run(ctx, &this)
				r.times, r.bytes = append(r.times, this.took), max(r.bytes, this.bytes)
				cancel()
			}
		}
	}
	return results
}

// raceAgents races the contenders' standing agents, each from the page start if that is set.
func (l *lab) raceAgents(
	ctx context.Context, contenders []contender, p plan, start string, run func(context.Context, driver, *lap) error,
) standings {
	drivers, failures := map[contender]driver{}, map[contender]error{}
	for _, c := range contenders {
		if drivers[c], failures[c] = l.driver(ctx, c); failures[c] == nil && start != "" {
			failures[c] = drivers[c].open(ctx, l.site.fresh(start))
		}
	}
	awaitQuiet(ctx)
	results := l.race(ctx, contenders, p, func(ctx context.Context, this *lap) error {
		if err := failures[this.contender]; err != nil {
			return err
		}
		return run(ctx, drivers[this.contender], this)
	})
	for _, r := range results {
		if r.err != nil {
			l.retire(r.tool)
		}
	}
	return results
}

// rest keeps the end of a page's load out of whatever is timed next. Tools
// return from a navigation at different points of it.
func (l *lab) rest(ctx context.Context) error {
	if l.settle {
		awaitQuiet(ctx)
	}
	return ctx.Err()
}
