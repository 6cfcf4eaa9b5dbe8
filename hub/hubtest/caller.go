package hubtest

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"pairhub/hub/client"
	"pairhub/hub/wire"
)

// Caller is a client that fails its test where it does not get what it expects.
type Caller struct {
	*client.Client
	Name string

	t testing.TB
}

// NewCaller wraps a client.
func NewCaller(t testing.TB, hub *client.Client) *Caller { return &Caller{Client: hub, t: t} }

// PairAt has the operator make a key, and trades it at the listener with that URL.
func (c *Caller) PairAt(url string, request wire.PairRequest) *Caller {
	c.t.Helper()
	if request.RateLimit == nil {
		request.RateLimit = new(0)
	}
	pairing, err := c.Pair(Context(c.t), request)
	if err != nil {
		c.t.Fatalf("pairing %q: %v", request.ClientID, err)
	}
	agent := NewCaller(c.t, &client.Client{URL: url})
	session, err := agent.Connect(Context(c.t), wire.ConnectRequest{SetupKey: pairing.SetupKey}, nil)
	if err != nil {
		c.t.Fatalf("connecting %q: %v", request.ClientID, err)
	}
	agent.Name, agent.Token = session.Agent, session.Token
	return agent
}

// Run runs a command in the caller's current tab.
func (c *Caller) Run(name string, words ...string) (wire.Reply, error) {
	return c.Do(Context(c.t), wire.Request{Command: name, Args: words})
}

// Reply runs a command that has to succeed.
func (c *Caller) Reply(name string, words ...string) wire.Reply {
	c.t.Helper()
	reply, err := c.Run(name, words...)
	if err != nil {
		c.t.Fatalf("%s %q: %v\n%s", name, words, err, wire.AsError(err).Hint)
	}
	return reply
}

// Must runs a command that has to succeed, and returns its text.
func (c *Caller) Must(name string, words ...string) string {
	c.t.Helper()
	return c.Reply(name, words...).Result
}

// Fails runs a command that has to fail with code.
func (c *Caller) Fails(code wire.Code, name string, words ...string) *wire.Error {
	c.t.Helper()
	reply, err := c.Run(name, words...)
	if !wire.HasCode(err, code) {
		c.t.Fatalf("%s %q: want %s, got error %#v and result %q", name, words, code, err, reply.Result)
	}
	return wire.AsError(err)
}

// Ref finds the ref on the first line of a snapshot that holds text.
func Ref(t testing.TB, snapshot, text string) string {
	t.Helper()
	for line := range strings.Lines(snapshot) {
		if ref := regexp.MustCompile(`@[ec]\d+`).FindString(line); ref != "" && strings.Contains(line, text) {
			return ref
		}
	}
	t.Fatalf("no ref for %q in:\n%s", text, snapshot)
	return ""
}

// Contains fails the test unless text holds every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// Lacks fails the test if text holds any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("do not want %q in:\n%s", part, text)
		}
	}
}

// Socket is a WebSocket that lasts as long as its test.
type Socket struct {
	*client.Socket
	// Events holds all that have come so far.
	Events []wire.Event

	t testing.TB
	// awaited counts the events that Await has passed.
	awaited int
}

// Socket opens a WebSocket.
func (c *Caller) Socket() *Socket {
	c.t.Helper()
	socket, err := c.Dial(Context(c.t))
	if err != nil {
		c.t.Fatalf("dialling: %v", err)
	}
	c.t.Cleanup(socket.Close)
	return &Socket{Socket: socket, t: c.t}
}

// Follow opens a WebSocket that gets all of the caller's events, from the first.
func (c *Caller) Follow() *Socket {
	c.t.Helper()
	socket := c.Socket()
	socket.Say(wire.Inbound{Type: wire.MessageSubscribe, After: new(uint64)})
	socket.Until(wire.MessageSubscribed)
	return socket
}

// Log returns all of the caller's events so far.
func (c *Caller) Log() []wire.Event {
	c.t.Helper()
	socket := c.Socket()
	defer socket.Close()
	socket.Say(wire.Inbound{Type: wire.MessageSubscribe, After: new(uint64), Once: true})
	socket.Until(wire.MessageReplayed)
	return socket.Events
}

// Say sends a message.
func (s *Socket) Say(message wire.Inbound) {
	s.t.Helper()
	if err := s.Send(Context(s.t), message); err != nil {
		s.t.Fatalf("sending: %v", err)
	}
}

// Next waits for a message, and keeps the events in it.
func (s *Socket) Next() client.Message {
	s.t.Helper()
	message, err := s.Receive(Context(s.t))
	if err != nil {
		s.t.Fatalf("receiving: %v", err)
	}
	for _, encoded := range message.Events {
		var event wire.Event
		if err := json.Unmarshal(encoded, &event); err != nil {
			s.t.Fatalf("decoding %s: %v", encoded, err)
		}
		s.Events = append(s.Events, event)
	}
	return message
}

// Until waits for a message of one type.
func (s *Socket) Until(kind string) client.Message {
	s.t.Helper()
	for {
		if message := s.Next(); message.Type == kind {
			return message
		}
	}
}

// Await returns the next event of one type that meets every condition.
func (s *Socket) Await(kind wire.EventType, conditions ...func(wire.Event) bool) wire.Event {
	s.t.Helper()
	for {
		for s.awaited == len(s.Events) {
			s.Next()
		}
		event, meets := s.Events[s.awaited], true
		s.awaited++
		for _, condition := range conditions {
			meets = meets && condition(event)
		}
		if event.Type == kind && meets {
			return event
		}
	}
}
