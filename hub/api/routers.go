// Package api serves the hub over HTTP and WebSocket. The local listener and
// the tunnel each have their own router, so a route that is not listed for the
// tunnel does not exist there.
package api

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"

	"pairhub/hub"
	"pairhub/hub/wire"
)

// MCPHandler serves one MCP request from an authenticated caller.
type MCPHandler func(w http.ResponseWriter, r *http.Request, caller *hub.Caller)

// server holds what the handlers of one listener share.
type server struct {
	hub    *hub.Hub
	tunnel bool
}

// Tunnel is the router for remote agents.
func Tunnel(h *hub.Hub, mcp MCPHandler) chi.Router {
	s := server{hub: h, tunnel: true}
	router := chi.NewRouter()
	router.Use(s.guard(checkOrigin))
	s.agentRoutes(router, mcp)
	notFound := s.open(func(_ http.ResponseWriter, r *http.Request) error {
		err := wire.Fail(wire.CodeMissing, "Not found", "The tunnel serves /connect, /command, /ws, /mcp and /files/.")
		h.RecordStranger(s.origin(r), err)
		return err
	})
	router.NotFound(notFound)
	router.MethodNotAllowed(notFound)
	return router
}

// Local is the router for this machine. ui serves the dashboard, and checks its own tokens.
func Local(h *hub.Hub, mcp MCPHandler, ui http.Handler) chi.Router {
	s := server{hub: h}
	router := chi.NewRouter()
	router.Use(s.guard(checkHost), s.guard(checkLocalOrigin))
	s.agentRoutes(router, mcp)
	router.Get("/health", s.open(func(w http.ResponseWriter, _ *http.Request) error { return writeJSON(w, h.Health()) }))
	router.Post("/batch", s.authenticated(batch))
	s.operatorRoutes(router)
	router.Get("/", ui.ServeHTTP)
	router.Handle("/ui/*", ui)
	notFound := s.authenticated(func(w http.ResponseWriter, r *http.Request, caller *hub.Caller) error {
		if !caller.IsOperator() {
			return wire.Fail(wire.CodeUnauthorized, "Unauthorized", "Agents use /command, /batch, /ws, /mcp and /files/.")
		}
		http.NotFound(w, r)
		return nil
	})
	router.NotFound(notFound)
	router.MethodNotAllowed(notFound)
	return router
}

func (s server) agentRoutes(router chi.Router, mcp MCPHandler) {
	router.Get("/connect", s.open(s.alive))
	router.Post("/connect", s.open(s.connect))
	router.Post("/command", s.authenticated(runCommand))
	router.Get("/ws", s.open(s.socket))
	router.Get("/files/*", s.authenticated(getFile))
	router.Put("/files/*", s.authenticated(putFile))
	router.Post("/files/*", s.authenticated(putFile))
	router.Delete("/files/*", s.authenticated(deleteFile))
	router.Handle("/mcp", s.authenticated(func(w http.ResponseWriter, r *http.Request, caller *hub.Caller) error {
		r.Body = http.MaxBytesReader(w, r.Body, wire.MaxRequestBytes)
		mcp(w, r, caller)
		return nil
	}))
}

func (s server) guard(check func(*http.Request) error) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return s.open(func(w http.ResponseWriter, r *http.Request) error {
			err := check(r)
			if err != nil {
				s.hub.RecordStranger(s.origin(r), err)
			} else {
				next.ServeHTTP(w, r)
			}
			return err
		})
	}
}

// checkHost stops DNS rebinding. Any port passes, for the sake of port forwarding.
func checkHost(r *http.Request) error {
	switch strings.ToLower((&url.URL{Host: r.Host}).Hostname()) {
	case "127.0.0.1", "localhost", "::1":
		return nil
	}
	return wire.Fail(wire.CodeForbidden, "Forbidden: unknown Host", "Use 127.0.0.1. Other machines come in through the tunnel.")
}

// checkOrigin stops other sites' pages from calling the hub.
func checkOrigin(r *http.Request) error {
	origin := r.Header.Get("Origin")
	if origin == "" || strings.EqualFold(origin, "http://"+r.Host) || strings.EqualFold(origin, "https://"+r.Host) {
		return nil
	}
	return wire.Fail(wire.CodeForbidden, "Forbidden: foreign Origin", "Web pages cannot call the hub. Send no Origin header.")
}

// checkLocalOrigin leaves it to the UI to know its own extension.
func checkLocalOrigin(r *http.Request) error {
	if strings.HasPrefix(r.URL.Path, "/ui/") && strings.HasPrefix(r.Header.Get("Origin"), "chrome-extension://") {
		return nil
	}
	return checkOrigin(r)
}

func (s server) origin(r *http.Request) hub.Origin {
	address, _, err := net.SplitHostPort(r.RemoteAddr)
	if err != nil {
		address = r.RemoteAddr
	}
	return hub.Origin{Address: address, Tunnel: s.tunnel}
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(strings.TrimSpace(r.Header.Get("Authorization")), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func (s server) authenticate(r *http.Request, token string) (*hub.Caller, error) {
	header := func(name string) string {
		value := r.Header.Get(name)
		if plain, err := url.PathUnescape(value); err == nil {
			return plain
		}
		return value
	}
	return s.hub.Authenticate(hub.Credentials{
		Token: token, Origin: s.origin(r),
		Agent: header(wire.AgentHeader), Workspace: header(wire.WorkspaceHeader), Dir: header(wire.DirHeader),
	})
}

// open serves a route that needs no token.
func (s server) open(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			writeError(w, err)
		}
	}
}

// authenticated serves a route to the operator and to agents.
func (s server) authenticated(handle func(http.ResponseWriter, *http.Request, *hub.Caller) error) http.HandlerFunc {
	return s.open(func(w http.ResponseWriter, r *http.Request) error {
		caller, err := s.authenticate(r, bearer(r))
		if err != nil {
			return err
		}
		return handle(w, r, caller)
	})
}
