// Package chromium finds and starts a Chromium and speaks the DevTools protocol
// to it over a pipe, so no debugging port is ever open.
//
// Messages use rod's generated types. The client is our own because actions
// depend on two orderings that rod's does not give: calls go out in the order
// of Send without waiting for each other, and every event that Chromium sent
// before a reply is handled before that reply is returned.
package chromium

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"

	"pairhub/hub/wire"
)

// Conn is one connection to a browser. It is safe for concurrent use.
type Conn struct {
	// Browser is the session of the browser itself.
	Browser *Session

	mu       sync.Mutex
	lastID   int64
	calls    map[int64]*Call
	sessions map[string]*Session
	outbox   []byte
	wake     chan struct{}
}

// ErrGone ends the calls of a session whose target or browser has gone.
var ErrGone = errors.New("the browser target is gone")

// NewConn starts speaking over a pair of pipes. It stops when in ends.
func NewConn(in io.Reader, out io.Writer) *Conn {
	c := &Conn{calls: map[int64]*Call{}, sessions: map[string]*Session{}, wake: make(chan struct{}, 1)}
	c.Browser = c.Session("")
	go c.read(in)
	go c.write(out)
	return c
}

// Session returns the session with that id, as a Target event or reply gave it.
func (c *Conn) Session(id string) *Session {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.sessions[id]
	if s == nil {
		s = &Session{ID: id, conn: c, handlers: map[string][]func(json.RawMessage){}, done: make(chan struct{})}
		if c.sessions == nil {
			close(s.done)
			return s
		}
		c.sessions[id] = s
	}
	return s
}

// write drains the outbox, so that Send never blocks on a full pipe.
func (c *Conn) write(out io.Writer) {
	for {
		select {
		case <-c.Browser.done:
			return
		case <-c.wake:
		}
		c.mu.Lock()
		batch := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		if _, err := out.Write(batch); err != nil {
			return // The reader sees the same end and fails the calls.
		}
	}
}

type message struct {
	ID        int64           `json:"id"`
	SessionID string          `json:"sessionId"`
	Method    string          `json:"method"`
	Params    json.RawMessage `json:"params"`
	Result    json.RawMessage `json:"result"`
	Error     *Error          `json:"error"`
}

func (c *Conn) read(in io.Reader) {
	defer c.endAll()
	lines := bufio.NewReaderSize(in, 256<<10)
	for {
		line, whole, err := readMessage(lines)
		if err != nil {
			return
		}
		if !whole {
			var id int64 // It stays 0 for an event, which is dropped.
			_, _ = fmt.Sscanf(string(line), `{"id":%d`, &id)
			c.finish(id, nil, errTooLarge)
			continue
		}
		var m message
		if err := json.Unmarshal(line[:len(line)-1], &m); err != nil {
			slog.Warn("unreadable message from Chromium", "error", err)
			continue
		}
		if m.Method != "" {
			c.dispatch(m)
			continue
		}
		if m.Error != nil {
			c.finish(m.ID, nil, m.Error)
		} else {
			c.finish(m.ID, m.Result, nil)
		}
	}
}

// maxMessageBytes has room for the largest file in base64. A page decides how
// much a result or a console line holds, and so must not decide our memory.
const maxMessageBytes = wire.MaxFileBytes * 7 / 5

var errTooLarge = wire.Fail(wire.CodeTooLarge, "The command ran, but the page's answer is over the limit of 140 MB", "Ask for less.")

// readMessage keeps only the start of a message that is over the limit.
func readMessage(in *bufio.Reader) (line []byte, whole bool, err error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := in.ReadSlice(0)
		size += len(part)
		if whole = size <= maxMessageBytes; !whole {
			parts, part = [][]byte{parts[0]}, nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return slices.Concat(append(parts, part)...), whole, err
		}
		parts = append(parts, slices.Clone(part))
	}
}

func (c *Conn) dispatch(event message) {
	var handlers []func(json.RawMessage)
	c.mu.Lock()
	if s := c.sessions[event.SessionID]; s != nil {
		handlers = s.handlers[event.Method]
	}
	c.mu.Unlock()
	for _, handle := range handlers {
		handle(event.Params)
	}
	if event.Method == "Target.detachedFromTarget" {
		var detached message
		if json.Unmarshal(event.Params, &detached) == nil && detached.SessionID != "" {
			c.Session(detached.SessionID).End()
		}
	}
}

func (c *Conn) finish(id int64, result json.RawMessage, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call := c.calls[id]; call != nil {
		call.settle(result, err)
	}
}

func (c *Conn) endAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	// It ends first, so that whoever gets ErrGone can tell a dead browser from a closed tab.
	c.Browser.end()
	for _, s := range c.sessions {
		s.end()
	}
	c.sessions = nil
}
