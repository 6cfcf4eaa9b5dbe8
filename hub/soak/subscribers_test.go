//go:build soak && unix

package soak

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/crc64"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"pairhub/hub/client"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// audience is the subscribers, who check that each seq comes once and in order,
// or is inside a gap, and that it means the same event to all of them.
type audience struct {
	*world
	positions []atomic.Uint64
	leave     context.CancelFunc
	listening sync.WaitGroup

	mu   sync.Mutex
	seen map[uint64]uint64 // a checksum, by seq
}

func (w *world) subscribe() *audience {
	ctx, leave := context.WithCancel(w.t.Context())
	a := &audience{world: w, leave: leave, positions: make([]atomic.Uint64, *subscribers), seen: map[uint64]uint64{}}
	for i := range a.positions {
		a.listening.Go(func() {
			for ctx.Err() == nil {
				a.follow(ctx, &a.positions[i])
				time.Sleep(rand.N(time.Second)) // Some come back at once, and some have to catch up.
			}
		})
	}
	w.t.Cleanup(a.listening.Wait)
	return a
}

// follow resumes at position, and reads until the connection ends.
func (a *audience) follow(ctx context.Context, position *atomic.Uint64) {
	socket, err := a.root.Dial(ctx)
	if err != nil {
		return
	}
	defer socket.Close()
	err = socket.Send(ctx, wire.Inbound{Type: wire.MessageSubscribe, After: new(position.Load())})
	for err == nil {
		var message client.Message
		if message, err = socket.Receive(ctx); err == nil {
			a.take(message, position)
		}
	}
}

func (a *audience) take(message client.Message, position *atomic.Uint64) {
	advance := func(from, to uint64) {
		if last := position.Swap(to); from != last+1 || to < from {
			a.t.Errorf("after seq %d came %d to %d (%s)", last, from, to, message.Type)
		}
	}
	switch message.Type {
	case wire.MessageSubscribed:
		if a.figures.add("subscriptions"); *message.Seq < position.Load() {
			a.t.Errorf("the log went back from seq %d to %d", position.Load(), *message.Seq)
		}
	case wire.MessageGap:
		a.figures.add("gaps")
		advance(message.From, message.To)
	}
	for _, encoded := range message.Events {
		var event struct{ Seq uint64 }
		_ = json.Unmarshal(encoded, &event)
		a.figures.add("events delivered")
		advance(event.Seq, event.Seq)
		a.compare(event.Seq, crc64.Checksum(encoded, crc64.MakeTable(crc64.ISO)))
	}
}

func (a *audience) compare(seq, checksum uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.seen[seq] = cmp.Or(a.seen[seq], checksum); a.seen[seq] != checksum {
		a.t.Errorf("seq %d was used for two events", seq)
	}
}

// dismiss waits until all have caught up, and holds what they saw against the stored log.
func (a *audience) dismiss() {
	head := uint64(a.root.Metrics()["pairhub_last_seq"])
	for i := range a.positions {
		hubtest.Eventually(a.t, "a subscriber to catch up", func() bool { return a.positions[i].Load() >= head })
	}
	a.leave()
	a.listening.Wait()

	replay, stored := a.root.Socket(), 0
	replay.Say(wire.Inbound{Type: wire.MessageSubscribe, After: new(uint64), Once: true})
	for message := replay.Next(); message.Type != wire.MessageReplayed; message = replay.Next() {
		for i, event := range replay.Events {
			if event.Seq > head {
				break
			}
			if stored++; a.seen[event.Seq] == 0 {
				a.t.Errorf("seq %d is in the log, and subscribers were told that it was lost", event.Seq)
			}
			a.compare(event.Seq, crc64.Checksum(message.Events[i], crc64.MakeTable(crc64.ISO)))
		}
		replay.Events = nil
	}
	a.t.Logf("%d distinct events were seen, and the log holds %d of them", len(a.seen), stored)
}
