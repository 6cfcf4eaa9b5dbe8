package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"pairhub/hub/events"
	"pairhub/hub/wire"
)

const (
	eventsPerCommand = 2
	eventsPerSecond  = 1000
	commandGap       = time.Second * eventsPerCommand / eventsPerSecond
)

// eventRows measure the log and its fan-out, in the built daemon and over real sockets.
func eventRows(l *lab) []row {
	return l.ownRows([]ownRow{{"latency", l.eventLatency}, {"fanout", l.fanOut}, {"million", l.longLog}})
}

// burst is commands that were sent at a steady pace.
type burst struct {
	sent []time.Time
	took samples
}

func (l *lab) burstSize() int { return int(l.window / commandGap) }

// sendBurst sends commands that need no browser, without waiting for their results.
func (l *lab) sendBurst(ctx context.Context, agent *hubAgent) (burst, error) {
	socket, err := agent.hub.Dial(ctx)
	if err != nil {
		return burst{}, err
	}
	defer socket.Close()
	b := burst{sent: make([]time.Time, l.burstSize()), took: make(samples, l.burstSize())}
	answered := make([]time.Time, len(b.sent))
	inFlight := make(chan struct{}, 128) // The hub refuses an agent that has many more.
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var reading sync.WaitGroup
	reading.Go(func() {
		for range answered {
			message, err := socket.Receive(ctx)
			if err == nil && message.Error != nil {
				err = message.Error
			}
			if err != nil {
				fail(err)
				return
			}
			i, _ := strconv.Atoi(string(message.ID))
			answered[i] = time.Now()
			<-inFlight
		}
	})
	for i, began := 0, time.Now(); i < len(b.sent) && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(began.Add(time.Duration(i) * commandGap)))
		select {
		case inFlight <- struct{}{}:
		case <-ctx.Done():
		}
		b.sent[i] = time.Now()
		if err := socket.Send(ctx, wire.Inbound{ID: json.RawMessage(strconv.Itoa(i)), Request: wire.Request{Command: "inbox"}}); err != nil {
			fail(err)
		}
	}
	reading.Wait()
	for i := range b.took {
		b.took[i] = answered[i].Sub(b.sent[i])
	}
	return b, context.Cause(ctx)
}

// broadcast sends a burst while the subscribers read, and returns once each has all of its events.
func (l *lab) broadcast(ctx context.Context, agent *hubAgent, subscribers []*subscriber) (burst, error) {
	ctx, cancel := context.WithTimeout(ctx, l.window+lapTimeout)
	defer cancel()
	var group sync.WaitGroup
	failures := make([]error, len(subscribers))
	for i, s := range subscribers {
		group.Go(func() { failures[i] = s.readThrough(ctx, s.head+uint64(eventsPerCommand*l.burstSize())) })
	}
	b, err := l.sendBurst(ctx, agent)
	if err != nil {
		cancel()
	}
	group.Wait()
	return b, cmp.Or(err, cmp.Or(failures...))
}

func startSender(ctx context.Context, t *hubTool) (*hubAgent, error) {
	if err := t.start(ctx, withoutBrowser); err != nil {
		return nil, err
	}
	return t.pair(ctx, viaHTTP, wire.PairRequest{})
}

// eventLatency times the way from sending a command to its first event, at each subscriber.
func (l *lab) eventLatency(ctx context.Context, t *hubTool, s *sheet) error {
	agent, err := startSender(ctx, t)
	if err != nil {
		return err
	}
	subscribers, err := t.subscribe(ctx, 100, nil)
	if err != nil {
		return err
	}
	b, err := l.broadcast(ctx, agent, subscribers)
	if err != nil {
		return err
	}
	r := result{contender: contender{pairhub, viaWS}}
	for _, reader := range subscribers {
		if len(reader.starts) != len(b.sent) {
			return fmt.Errorf("a subscriber saw %d of %d commands start", len(reader.starts), len(b.sent))
		}
		for i, seen := range reader.starts {
			r.times = append(r.times, seen.Sub(b.sent[i]))
		}
	}
	rate := float64(eventsPerCommand*len(b.sent)) / (b.sent[len(b.sent)-1].Sub(b.sent[0]) + commandGap).Seconds()
	p99 := ms(r.times.percentile(99))
	s.record(standings{r})
	s.judge(judge("p99 under 5 ms, with 100 subscribers and 1,000 events a second", p99 < 5 && rate >= 0.95*eventsPerSecond,
		"%s ms at %s events/s", figure(p99), figure(rate)))
	return nil
}

// fanOut feeds 1,000 subscribers. Ten ask for a backlog larger than a socket's
// buffers and read nothing until the end, so the daemon's writes to them block.
func (l *lab) fanOut(ctx context.Context, t *hubTool, s *sheet) (err error) {
	const total, stalledCount, backlog = 1000, 10, 100_000
	var agent *hubAgent
	var quiet, loud burst
	var stalled, reading []*subscriber
	if err := inOrder(
		func() error { return t.fillLog(backlog) },
		func() error { agent, err = startSender(ctx, t); return err },
		func() error { quiet, err = l.sendBurst(ctx, agent); return err },
		func() error { stalled, err = t.subscribe(ctx, stalledCount, new(uint64(0))); return err },
		func() error { reading, err = t.subscribe(ctx, total-stalledCount, nil); return err },
		func() error { awaitQuiet(ctx); loud, err = l.broadcast(ctx, agent, reading); return err },
	); err != nil {
		return err
	}
	rate := float64(len(reading)*eventsPerCommand*len(loud.sent)) / time.Since(loud.sent[0]).Seconds()
	for _, reader := range stalled {
		if err := reader.readThrough(ctx, reading[0].last); err != nil {
			return fmt.Errorf("a stalled subscriber: %w", err)
		}
	}
	faults := 0
	for _, reader := range slices.Concat(stalled, reading) {
		faults += reader.faults
	}
	deliveries := atLeast("deliveries", rate, 500_000, "a second")
	deliveries.measured += fmt.Sprintf(", of %d offered", len(reading)*eventsPerSecond)
	s.judge(deliveries, judge("nothing lost or out of order", faults == 0, "%d breaks in the order", faults),
		steady("commands not slowed: median", ms(quiet.took.median()), ms(loud.took.median()), "ms"))
	return nil
}

// fillLog writes that many events into the log of a daemon that has not started.
func (t *hubTool) fillLog(count int) error {
	if err := os.MkdirAll(t.paths.DataDir(), 0o700); err != nil {
		return err
	}
	// Closing waits for the disk, which keeps what is in memory small.
	const batch = 50_000
	for ; count > 0; count -= batch {
		log, err := events.Open(t.paths.EventsFile(), events.Options{})
		if err != nil {
			return err
		}
		for range min(count, batch) {
			log.Append(wire.Event{
				Type: wire.CommandFinished, Agent: "earlier", TabID: 1, Command: "click", Args: []string{"@e1"}, Status: 200,
			})
		}
		if err := log.Close(); err != nil {
			return err
		}
	}
	return nil
}

// longLog compares a start, and a resume from the middle, on a short log and a long one.
func (l *lab) longLog(ctx context.Context, long *hubTool, s *sheet) error {
	h, err := l.newHome()
	if err != nil {
		return err
	}
	defer h.stop()
	tools, sizes := [2]*hubTool{newHubTool(l, h), long}, [2]int{10_000, 1_000_000}
	if err := errors.Join(tools[0].fillLog(sizes[0]), tools[1].fillLog(sizes[1])); err != nil {
		return err
	}
	var starts, resumes [2]samples
	for range cmp.Or(l.reps, 9) {
		for i, t := range tools {
			start, resume, err := t.startAndResume(ctx, uint64(sizes[i]/2))
			if err != nil {
				return err
			}
			starts[i], resumes[i] = append(starts[i], start), append(resumes[i], resume)
		}
	}
	s.judge(steady("a million events against 10,000: start", ms(starts[0].median()), ms(starts[1].median()), "ms"),
		steady("a million events against 10,000: resume", ms(resumes[0].median()), ms(resumes[1].median()), "ms"))
	return nil
}

func (t *hubTool) startAndResume(ctx context.Context, after uint64) (start, resume time.Duration, err error) {
	if start, err = timed(func() error { return t.start(ctx, withoutBrowser) }); err != nil {
		return 0, 0, err
	}
	resume, err = timed(func() error {
		readers, err := t.subscribe(ctx, 1, &after)
		if err != nil {
			return err
		}
		defer readers[0].close()
		if err := readers[0].readThrough(ctx, after+1); err != nil || readers[0].faults == 0 {
			return err
		}
		return errors.New("the replay began in the wrong place")
	})
	t.root = nil
	return start, resume, errors.Join(err, errorOf(t.output(ctx, nil, t.program, "stop")))
}
