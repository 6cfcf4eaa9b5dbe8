package api

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"pairhub/hub/events"
	"pairhub/hub/wire"
)

// stream runs work until the returned function is called or the socket ends.
// That function waits, so that two streams of one kind never interleave.
func (s *socket) stream(work func(ctx context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(s.life)
	done := make(chan struct{})
	s.work.Go(func() {
		defer close(done)
		work(ctx)
	})
	return func() {
		cancel()
		<-done
	}
}

// subscribe replaces the socket's subscription.
func (s *socket) subscribe(message wire.Inbound) error {
	s.unsubscribe()
	linesLife, stopLines := context.WithCancel(s.life)
	s.unsubscribe = stopLines
	if err := s.relayLines(linesLife, message); err != nil {
		return err
	}
	subscription, head := s.caller.Subscribe(message.After, message.Agent)
	if message.After == nil && message.Last > 0 {
		subscription, _ = s.caller.Subscribe(new(head-min(head, message.Last)), message.Agent)
	}
	stopEvents := s.stream(func(ctx context.Context) {
		s.write(wire.Outbound{Type: wire.MessageSubscribed, ID: message.ID, Seq: &head})
		s.relayEvents(ctx, subscription, message.Once)
	})
	s.unsubscribe = func() {
		stopLines()
		stopEvents()
	}
	return nil
}

// subscribers counts those of the whole process, since they share its cores.
var subscribers atomic.Int64

// catchingUp is the size of a batch that is worth a message however many subscribe.
const catchingUp = 256

// gatheringTime is how long a subscriber lets events gather after a message. A
// message costs the same for one event as for a hundred, so a crowd that got
// each at once would leave commands no time. It is nothing for a few
// subscribers, half a millisecond for 100, and about 50 ms for 1,000.
func gatheringTime() time.Duration {
	crowd := time.Duration(subscribers.Load())
	if crowd < 32 {
		return 0
	}
	mean := min(crowd*crowd*50*time.Nanosecond, 100*time.Millisecond)
	return mean/2 + rand.N(mean) // Spread, so that they do not all wake together.
}

// relayEvents writes at the client's pace. One that falls behind catches up from the log.
func (s *socket) relayEvents(ctx context.Context, subscription *events.Subscription, once bool) {
	subscribers.Add(1)
	defer subscribers.Add(-1)
	var packet []byte
	for {
		batch, found, err := subscription.Poll(ctx)
		if !found && err == nil {
			if once {
				s.write(wire.Outbound{Type: wire.MessageReplayed})
				return
			}
			batch, err = subscription.Next(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			closeFor(s.conn, err)
			return
		case batch.Gap != nil:
			s.write(wire.Outbound{Type: wire.MessageGap, From: batch.Gap.From, To: batch.Gap.To})
			continue
		}
		// Events are already encoded, and a batch goes out as one message.
		packet = append(packet[:0], `{"type":"`+wire.MessageEvents+`","events":[`...)
		for _, event := range batch.Events {
			packet = append(append(packet, event...), ',')
		}
		packet = append(packet[:len(packet)-1], "]}"...)
		if s.conn.Write(context.Background(), websocket.MessageText, packet) != nil {
			return
		}
		if len(batch.Events) < catchingUp {
			time.Sleep(gatheringTime())
		}
	}
}

func (s *socket) relayLines(ctx context.Context, message wire.Inbound) error {
	var logs []wire.EventType
	if message.Console {
		logs = append(logs, wire.ConsoleLine)
	}
	if message.Network {
		logs = append(logs, wire.NetworkLine)
	}
	if logs == nil {
		return nil
	}
	lines, err := s.caller.Lines(ctx, logs...)
	if err != nil {
		return err
	}
	s.work.Go(func() {
		for line := range lines {
			s.write(wire.Outbound{Type: wire.MessageLine, Line: &line})
		}
	})
	return nil
}

// watch replaces the socket's watch. Frames carry no tab id, so there is one at a time.
func (s *socket) watch(message wire.Inbound) {
	s.unwatch()
	s.unwatch = s.stream(func(ctx context.Context) {
		err := s.caller.Watch(ctx, message.TabID, func(frame wire.Frame) {
			_ = s.conn.Write(context.Background(), websocket.MessageBinary, frame.JPEG)
		})
		if err == nil {
			err = wire.Fail(wire.CodeTabGone, "The watched tab is closed", "Watch another.")
		}
		if ctx.Err() == nil {
			s.send(failed(wire.MessageError, message.ID, err))
		}
	})
}
