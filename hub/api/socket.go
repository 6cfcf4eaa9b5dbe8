package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/semaphore"

	"pairhub/hub"
	"pairhub/hub/wire"
)

const (
	authTimeout  = 10 * time.Second
	maxAuthBytes = 4 << 10
	pingInterval = 20 * time.Second
	pongTimeout  = time.Minute
	// maxUnsent bounds the messages that a socket has read and not yet answered.
	// Past it the socket is not read until the client reads.
	maxUnsent = 512
	// maxUnsentBytes bounds their results. Past it a tab waits until the client reads.
	maxUnsentBytes = wire.MaxResultBytes
	maxIDBytes     = 200
)

// socket is one authenticated WebSocket.
type socket struct {
	conn   *websocket.Conn
	caller *hub.Caller
	life   context.Context
	work   sync.WaitGroup
	// outbox keeps results in order without making a tab wait for the network.
	outbox chan wire.Outbound
	room   chan struct{}
	unsent *semaphore.Weighted

	mu      sync.Mutex
	running map[string]context.CancelCauseFunc

	// These end the socket's one subscription and one watch. Only the reader uses them.
	unsubscribe, unwatch func()
}

func (s server) socket(w http.ResponseWriter, r *http.Request) error {
	var caller *hub.Caller
	var err error
	if r.Header.Get("Authorization") != "" || r.Header.Get("Upgrade") == "" {
		if caller, err = s.authenticate(r, bearer(r)); err != nil {
			return err
		}
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil //nolint:nilerr // Accept has answered.
	}
	defer conn.CloseNow() //nolint:errcheck // The peer may be gone.
	if caller == nil {
		caller, err = s.authenticateByMessage(conn, r)
	}
	var detach func()
	if err == nil {
		detach, err = caller.Attach()
	}
	if err != nil {
		turnAway(conn, wire.AsError(err))
		return nil
	}
	defer detach()
	serve(conn, caller)
	return nil
}

func (s server) authenticateByMessage(conn *websocket.Conn, r *http.Request) (*hub.Caller, error) {
	ctx, cancel := context.WithTimeout(r.Context(), authTimeout)
	defer cancel()
	conn.SetReadLimit(maxAuthBytes)
	var message wire.Inbound
	if _, data, err := conn.Read(ctx); err != nil || decode(data, &message) != nil || message.Type != wire.MessageAuth {
		message.Token = ""
	}
	return s.authenticate(r, message.Token)
}

func turnAway(conn *websocket.Conn, failure *wire.Error) {
	ctx, cancel := context.WithTimeout(context.Background(), authTimeout)
	defer cancel()
	if data, err := encode(failed(wire.MessageError, nil, failure)); err == nil {
		_ = conn.Write(ctx, websocket.MessageText, data)
	}
	closeFor(conn, failure)
}

// closeFor closes with the code that tells the client whether to come back.
func closeFor(conn *websocket.Conn, cause error) {
	if status := wire.AsError(cause).Code.Status(); status == http.StatusUnauthorized || status == http.StatusForbidden {
		_ = conn.Close(wire.CloseUnauthorized, "unauthorized")
		return
	}
	_ = conn.Close(wire.CloseResume, "reconnect, and subscribe after your last seq")
}

func serve(conn *websocket.Conn, caller *hub.Caller) {
	conn.SetReadLimit(wire.MaxRequestBytes)
	life, end := context.WithCancelCause(caller.Life())
	s := &socket{
		conn: conn, caller: caller, life: life, running: map[string]context.CancelCauseFunc{},
		outbox: make(chan wire.Outbound, maxUnsent), room: make(chan struct{}, maxUnsent),
		unsent: semaphore.NewWeighted(maxUnsentBytes), unsubscribe: func() {}, unwatch: func() {},
	}
	s.work.Go(s.drainOutbox)
	s.work.Go(func() {
		end(s.keepAlive())
		closeFor(conn, context.Cause(life))
	})
	// A context that ends would close the connection with no code, so none is passed.
	for {
		kind, data, err := conn.Read(context.Background())
		if err != nil {
			break
		}
		s.handle(kind, data)
	}
	end(nil)
	s.work.Wait()
}

// keepAlive returns when the socket ends or its client stops answering.
func (s *socket) keepAlive() error {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.life.Done():
			return nil
		case <-ticker.C:
		}
		ctx, cancel := context.WithTimeout(s.life, pongTimeout)
		err := s.conn.Ping(ctx)
		// The library gives up after 5 s behind a large message, which a slow client may still be reading.
		for errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			err = s.conn.Ping(ctx)
		}
		cancel()
		if err != nil {
			return err
		}
	}
}

func (s *socket) handle(kind websocket.MessageType, data []byte) {
	var message wire.Inbound
	err := decode(data, &message)
	switch {
	case kind != websocket.MessageText:
		err = wire.Usage("Binary messages are not accepted", "Send one JSON object in each text message.")
	case len(message.ID) > maxIDBytes:
		message.ID, err = nil, wire.Usage(fmt.Sprintf(`"id" is over %d bytes`, maxIDBytes), "Use a counter.")
	case err == nil:
		err = s.obey(message)
	}
	switch {
	case err == nil:
	case message.ID != nil && message.Type == "":
		s.send(failed(wire.MessageResult, message.ID, err))
	default:
		s.send(failed(wire.MessageError, message.ID, err))
	}
}

func (s *socket) obey(message wire.Inbound) error {
	switch message.Type {
	case "", "command":
		return s.submit(message)
	case wire.MessageCancel:
		s.cancel(message.ID)
	case wire.MessageSubscribe:
		return s.subscribe(message)
	case wire.MessageWatch:
		s.watch(message)
	case wire.MessageUnwatch:
		s.unwatch()
	case wire.MessagePing:
		s.send(wire.Outbound{Type: wire.MessagePong, ID: message.ID})
	case wire.MessageAuth: // The header has done it already.
	default:
		return wire.Usage("Unknown message type: "+wire.OneLine(message.Type, 40),
			"Send a command, or a type of cancel, subscribe, watch, unwatch or ping.")
	}
	return nil
}

func failed(kind string, id json.RawMessage, err error) wire.Outbound {
	failure := wire.AsError(err)
	return wire.Outbound{Type: kind, ID: id, Status: failure.Code.Status(), Error: failure}
}

func (s *socket) submit(message wire.Inbound) error {
	select {
	case s.room <- struct{}{}:
	case <-s.life.Done():
		return context.Cause(s.life)
	}
	ctx, cancel := context.WithCancelCause(s.life)
	id := string(message.ID)
	s.mu.Lock()
	s.running[id] = cancel
	s.mu.Unlock()

	var answered sync.Once
	answer := func(reply wire.Reply, err error) {
		answered.Do(func() {
			s.mu.Lock()
			delete(s.running, id)
			s.mu.Unlock()
			if err != nil {
				s.send(failed(wire.MessageResult, message.ID, err))
				return
			}
			s.send(wire.Outbound{Type: wire.MessageResult, ID: message.ID, Status: http.StatusOK, Reply: &reply})
		})
	}
	pending := s.caller.Submit(ctx, message.Request, hub.Progress{End: answer, Step: func(step wire.Step) {
		s.send(wire.Outbound{
			Type: wire.MessageStep, ID: message.ID, Index: &step.Index, Command: step.Command,
			Status: step.Status, Reply: step.Reply, Error: step.Error,
		})
	}})
	s.work.Go(func() {
		answer(pending())
		cancel(nil)
		<-s.room
	})
	return nil
}

// cancel does nothing for a command that has ended: its result is on the way.
func (s *socket) cancel(id json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.running[string(id)]; cancel != nil {
		cancel(hub.ErrCancelled)
	}
}

func weightOf(message wire.Outbound) int64 {
	if message.Reply == nil {
		return 0
	}
	return int64(min(len(message.Result), maxUnsentBytes))
}

func (s *socket) send(message wire.Outbound) {
	if s.unsent.Acquire(s.life, weightOf(message)) != nil {
		return
	}
	select {
	case s.outbox <- message:
	case <-s.life.Done():
	}
}

func (s *socket) drainOutbox() {
	for {
		select {
		case message := <-s.outbox:
			s.write(message)
			s.unsent.Release(weightOf(message))
		case <-s.life.Done():
			return
		}
	}
}

// write waits for the network. If that fails the connection closes, which the reader sees.
func (s *socket) write(message wire.Outbound) {
	if data, err := encode(message); err == nil {
		_ = s.conn.Write(context.Background(), websocket.MessageText, data)
	}
}
