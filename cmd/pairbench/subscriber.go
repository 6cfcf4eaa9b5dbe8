package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"pairhub/hub/wire"
)

// subscriber follows all events as the operator. It scans messages without
// decoding them, since it shares the machine with the daemon that it measures.
type subscriber struct {
	conn   *websocket.Conn
	buffer bytes.Buffer
	// head was the newest seq when it subscribed, and last is the latest that it has read.
	head, last uint64
	// faults counts the events that did not follow the one before.
	faults int
	// starts holds when each command.started arrived.
	starts []time.Time
}

func (t *hubTool) dial(ctx context.Context, path string, header http.Header) (*websocket.Conn, error) {
	//nolint:bodyclose // The library does.
	conn, _, err := websocket.Dial(ctx, t.root.URL+path, &websocket.DialOptions{HTTPHeader: header})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(wire.MaxResultBytes)
	t.onStop(func() { _ = conn.CloseNow() })
	return conn, nil
}

// subscribe opens that many subscriptions: after a seq, or from now for nil.
func (t *hubTool) subscribe(ctx context.Context, count int, after *uint64) (subscribers []*subscriber, err error) {
	for range count {
		conn, err := t.dial(ctx, "/ws", http.Header{"Authorization": {"Bearer " + t.root.Token}})
		if err != nil {
			return nil, err
		}
		var reply wire.Outbound
		if err := inOrder(
			func() error { return wsjson.Write(ctx, conn, wire.Inbound{Type: wire.MessageSubscribe, After: after}) },
			func() error { return wsjson.Read(ctx, conn, &reply) },
		); err != nil {
			return nil, err
		}
		if reply.Seq == nil {
			return nil, fmt.Errorf("subscribe was answered with %q", reply.Type)
		}
		s := &subscriber{conn: conn, head: *reply.Seq, last: *reply.Seq}
		if after != nil {
			s.last = *after
		}
		subscribers = append(subscribers, s)
	}
	return subscribers, nil
}

func (s *subscriber) close() { _ = s.conn.CloseNow() }

// readThrough reads until it has the event with that seq.
func (s *subscriber) readThrough(ctx context.Context, seq uint64) error {
	// A context on each read would cost more than the read.
	defer context.AfterFunc(ctx, s.close)()
	for s.last < seq {
		_, message, err := s.conn.Reader(context.Background())
		if s.buffer.Reset(); err == nil {
			_, err = s.buffer.ReadFrom(message)
		}
		if err != nil {
			return fmt.Errorf("at seq %d of %d: %w", s.last, seq, err)
		}
		s.scan(s.buffer.Bytes(), time.Now())
	}
	return nil
}

func (s *subscriber) scan(message []byte, now time.Time) {
	for range bytes.Count(message, []byte(wire.CommandStarted)) {
		s.starts = append(s.starts, now)
	}
	for {
		_, rest, found := bytes.Cut(message, []byte(`"seq":`))
		if !found {
			return
		}
		digits, _, _ := bytes.Cut(rest, []byte(","))
		seq, _ := strconv.ParseUint(string(digits), 10, 64)
		if seq != s.last+1 {
			s.faults++
		}
		s.last, message = seq, rest
	}
}
