package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pairhub/hub"
	"pairhub/hub/command"
	"pairhub/hub/wire"
)

const sessionHeader = "Mcp-Session-Id"

// endpoint serves /mcp. It keeps no session, so each request needs a live token.
type endpoint struct {
	toolbox
	transport http.Handler

	mu sync.Mutex
	// servers holds one for each set of commands that a caller has had.
	servers map[string]*sdk.Server
	running []*exchange
}

// exchange is one HTTP request, and the Agent of the calls in it.
type exchange struct {
	*hub.Caller
	server *sdk.Server
	key    callKey
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// callKey is how a later request names a call that it cancels.
type callKey struct {
	owner       context.Context
	session, id string
}

type exchangeKey struct{}

func exchangeIn(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// Do ends with the HTTP request, which the SDK's context does not.
func (x *exchange) Do(_ context.Context, request wire.Request) (wire.Reply, error) {
	return x.Caller.Do(x.ctx, request)
}

// Handler serves /mcp to authenticated callers.
func Handler(version string) func(http.ResponseWriter, *http.Request, *hub.Caller) {
	e := &endpoint{servers: map[string]*sdk.Server{}}
	e.version = version
	e.agentOf = func(ctx context.Context, _ *sdk.CallToolRequest) Agent { return exchangeIn(ctx) }
	e.transport = sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server { return exchangeIn(r.Context()).server },
		// The routers check Host and Origin. The SDK's check would refuse a proxy on loopback.
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true})
	return e.serve
}

func (e *endpoint) serve(w http.ResponseWriter, r *http.Request, caller *hub.Caller) {
	body, err := io.ReadAll(r.Body)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		http.Error(w, "Request body too large. Send large content with PUT /files/<name>.", http.StatusRequestEntityTooLarge)
		return
	}
	var message struct {
		ID     json.RawMessage
		Method string
		Params struct{ RequestID json.RawMessage }
	}
	_ = json.Unmarshal(body, &message) // The SDK explains a body that is cut short or malformed.

	x := &exchange{Caller: caller, server: e.serverFor(caller)}
	x.key = callKey{owner: caller.Life(), session: r.Header.Get(sessionHeader), id: string(message.ID)}
	x.ctx, x.cancel = context.WithCancelCause(r.Context())
	defer x.cancel(nil)
	switch message.Method {
	case "initialize":
		// Nothing is kept under this id. It tells apart the calls of two clients with one token.
		w.Header().Set(sessionHeader, rand.Text())
	case "tools/call":
		defer e.track(x)()
	case "notifications/cancelled":
		x.key.id = string(message.Params.RequestID)
		e.cancel(x.key)
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
	r.Body = io.NopCloser(bytes.NewReader(body))
	e.transport.ServeHTTP(w, r)
}

func (e *endpoint) serverFor(caller *hub.Caller) *sdk.Server {
	all := command.All()
	allowed := make([]byte, len(all))
	for i, spec := range all {
		if caller.May(spec) {
			allowed[i] = 1
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	server := e.servers[string(allowed)]
	if server == nil {
		server = e.newServer(func(spec *command.Spec) bool { return allowed[slices.Index(all, spec)] == 1 })
		e.servers[string(allowed)] = server
	}
	return server
}

func (e *endpoint) track(x *exchange) (done func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running = append(e.running, x)
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.running = slices.DeleteFunc(e.running, func(other *exchange) bool { return other == x })
	}
}

// cancel ends a call of an earlier request, which a stateless SDK server cannot find.
func (e *endpoint) cancel(key callKey) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, x := range e.running {
		if x.key == key {
			x.cancel(hub.ErrCancelled)
		}
	}
}
