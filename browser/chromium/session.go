package chromium

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
)

// Session is a conversation with one target: the browser, a tab or a frame.
type Session struct {
	ID string

	conn     *Conn
	handlers map[string][]func(json.RawMessage) // guarded by conn.mu
	done     chan struct{}
}

// Request is a protocol method with its parameters: any of rod's proto request
// types, or a Raw.
type Request interface{ ProtoReq() string }

// Raw is a request that rod's types lack or spell wrongly.
type Raw struct {
	Method string
	Params map[string]any
}

// ProtoReq implements Request.
func (r Raw) ProtoReq() string { return r.Method }

// MarshalJSON implements json.Marshaler.
func (r Raw) MarshalJSON() ([]byte, error) {
	if r.Params == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(r.Params)
}

// Error is Chromium's refusal of a call.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Call is a request that has been sent. Nobody has to wait for it.
type Call struct {
	id      int64
	method  string
	session *Session
	done    chan struct{}
	result  json.RawMessage
	err     error
}

// Send queues a request behind all earlier ones and returns at once. Event
// handlers may call it.
func (s *Session) Send(request Request) *Call {
	call := &Call{method: request.ProtoReq(), session: s, done: make(chan struct{})}
	params, err := json.Marshal(request)

	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sessions[s.ID] != s {
		err = ErrGone
	}
	if err != nil {
		call.settle(nil, err)
		return call
	}
	c.lastID++
	call.id = c.lastID
	c.calls[call.id] = call
	c.outbox = fmt.Appendf(c.outbox, `{"id":%d,"method":%q,"params":%s`, call.id, call.method, params)
	if s.ID != "" {
		c.outbox = fmt.Appendf(c.outbox, `,"sessionId":%q`, s.ID)
	}
	c.outbox = append(c.outbox, '}', 0)
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return call
}

// Do sends a request and waits for its reply.
func (s *Session) Do(ctx context.Context, request Request, result any) error {
	return s.Send(request).Wait(ctx, result)
}

// Wait decodes the reply into result, which may be nil. If ctx ends first it
// returns the cause.
func (c *Call) Wait(ctx context.Context, result any) error {
	select {
	case <-c.done:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	err := c.err
	if err == nil && result != nil {
		err = json.Unmarshal(c.result, result)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.method, err)
	}
	return nil
}

// Done is closed once Wait would not block.
func (c *Call) Done() <-chan struct{} { return c.done }

// settle needs conn.mu.
func (c *Call) settle(result json.RawMessage, err error) {
	delete(c.session.conn.calls, c.id)
	c.result, c.err = result, err
	close(c.done)
}

// On calls handle with each event of that method, decoded into an E that needs
// only the fields which the handler reads. Handlers run one at a time on the
// connection's reader, in Chromium's order: they may Send, and must never wait.
func On[E any](s *Session, method string, handle func(*E)) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.handlers[method] = append(s.handlers[method], func(params json.RawMessage) {
		event := new(E)
		if err := json.Unmarshal(params, event); err != nil {
			slog.Warn("unreadable event from Chromium", "method", method, "error", err)
			return
		}
		handle(event)
	})
}

// Attached returns another session on the same connection.
func (s *Session) Attached(id string) *Session { return s.conn.Session(id) }

// Done is closed when the session has ended.
func (s *Session) Done() <-chan struct{} { return s.done }

// End fails the session's calls with ErrGone and drops its handlers. A session
// ends by itself when Chromium reports that it detached.
func (s *Session) End() {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	if s.conn.sessions[s.ID] == s {
		s.end()
	}
}

func (s *Session) end() {
	delete(s.conn.sessions, s.ID)
	close(s.done)
	for _, call := range s.conn.calls {
		if call.session == s {
			call.settle(nil, ErrGone)
		}
	}
}
