package web

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"pairhub/extension"
	"pairhub/hub"
	"pairhub/hub/wire"
)

const (
	// statusSignedOut closes a socket whose token is no good, so that its page stops retrying.
	statusSignedOut websocket.StatusCode = 4401
	greetingLimit                        = 10 * time.Second
	// writeLimit is how long a page may leave its socket unread.
	writeLimit = 30 * time.Second
)

// The surfaces that differ from the dashboard.
const (
	surfacePanel = "panel"
	// surfaceBadge is the extension's worker, which hears only how much waits.
	surfaceBadge = "badge"
)

// request is a message from a page. The first has Token and Surface.
type request struct {
	Type    string `json:"type"`
	Token   string `json:"token"`
	Surface string `json:"surface"`
	// ID numbers an action or a feed, and comes back with what answers it.
	ID     int    `json:"id"`
	Action string `json:"action"`
	// Fields is URL-encoded: a form, the feed's filter, or what the page looks at.
	Fields  string     `json:"fields"`
	Before  uint64     `json:"before"`
	Sources []int      `json:"sources"`
	Source  int        `json:"source"`
	Input   wire.Input `json:"input"`
}

// viewer is one open page.
type viewer struct {
	operator *hub.Operator
	palette  *palette
	conn     *websocket.Conn
	surface  string
	ctx      context.Context
	cancel   context.CancelFunc
	workers  sync.WaitGroup
	// stale asks for a repaint.
	stale chan struct{}
	// hands runs what the person does to a tab, in order.
	hands chan func()

	// feed and pictures belong to the goroutine that reads the socket.
	feed     *feed
	pictures map[int]*picture

	mu      sync.Mutex
	looking url.Values
}

func (s *server) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{extension.Origin}})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	greeting, cancel := context.WithTimeout(r.Context(), greetingLimit)
	defer cancel()
	var hello request
	if wsjson.Read(greeting, conn, &hello) != nil {
		return
	}
	operator, err := s.hub.Viewer(hello.Token)
	if err != nil {
		_ = conn.Close(statusSignedOut, "signed out")
		return
	}
	detach, err := operator.Attach()
	if err != nil {
		_ = conn.Close(websocket.StatusTryAgainLater, err.Error())
		return
	}
	defer detach()
	conn.SetReadLimit(wire.MaxRequestBytes)

	v := &viewer{
		operator: operator, palette: &s.palette, conn: conn, surface: hello.Surface,
		stale: make(chan struct{}, 1), hands: make(chan func(), 1024), pictures: map[int]*picture{},
	}
	v.ctx, v.cancel = context.WithCancel(operator.Life())
	v.looking, _ = url.ParseQuery(hello.Fields)
	v.serve()
}

func (v *viewer) serve() {
	defer v.workers.Wait()
	defer v.cancel()
	v.workers.Go(v.keepPainted)
	v.workers.Go(v.useHands)
	for {
		var message request
		if wsjson.Read(v.ctx, v.conn, &message) != nil {
			return
		}
		v.handle(message)
	}
}

func (v *viewer) handle(message request) {
	fields, _ := url.ParseQuery(message.Fields)
	switch message.Type {
	case "look":
		v.mu.Lock()
		v.looking = fields
		v.mu.Unlock()
		v.repaint()
	case "feed":
		v.startFeed(message.ID, parseFilter(fields))
	case "older":
		if current := v.feed; current != nil {
			v.workers.Go(func() { current.sendStored("older", message.Before) })
		}
	case "watch":
		v.watch(message.Sources)
	case "shown":
		v.acknowledge(message.Source)
	case "input":
		v.queueInput(message.Source, message.Input)
	case "act":
		v.startAction(message.ID, message.Action, fields)
	}
}

// send writes one JSON message, and ends the viewer if it cannot.
func (v *viewer) send(message any) {
	v.write(func(ctx context.Context) error { return wsjson.Write(ctx, v.conn, message) })
}

func (v *viewer) write(to func(context.Context) error) {
	ctx, cancel := context.WithTimeout(v.ctx, writeLimit)
	defer cancel()
	if to(ctx) != nil {
		v.cancel()
	}
}

// rest waits, and reports whether ctx is still alive.
func rest(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
