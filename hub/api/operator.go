package api

import (
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"pairhub/hub"
	"pairhub/hub/wire"
)

// operation is one request of the operator's. Its result is sent as JSON.
type operation struct {
	*hub.Operator
	w http.ResponseWriter
	r *http.Request
}

func (s server) operatorRoutes(router chi.Router) {
	route := func(method, pattern string, handle func(operation) (any, error)) {
		router.Method(method, pattern, s.operatorOnly(func(o operation) error {
			result, err := handle(o)
			if err != nil {
				return err
			}
			return writeJSON(o.w, result)
		}))
	}
	route(http.MethodPost, "/pair", withBody(operation.Pair))
	route(http.MethodPost, "/token", withBody(operation.Mint))
	route(http.MethodDelete, "/token/{name}", withName(operation.Revoke))
	route(http.MethodPost, "/rotate", operation.rotate)
	route(http.MethodGet, "/agents", func(o operation) (any, error) { return listOf("agents", o.Agents()), nil })
	route(http.MethodPost, "/agents/{name}/pause", withName(setPaused(true)))
	route(http.MethodPost, "/agents/{name}/resume", withName(setPaused(false)))
	route(http.MethodGet, "/requests", func(o operation) (any, error) { return listOf("requests", o.Requests()), nil })
	route(http.MethodPost, "/requests/open", withBody(operation.openToRequests))
	route(http.MethodPost, "/requests/{name}/approve", withName(operation.approve))
	route(http.MethodPost, "/requests/{name}/deny", withName(operation.Deny))
	route(http.MethodGet, "/tunnel", func(o operation) (any, error) { return o.Tunnel(), nil })
	route(http.MethodPost, "/tunnel/start", withBody(operation.startTunnel))
	route(http.MethodPost, "/tunnel/stop", func(o operation) (any, error) { return o.tunnelAfter(o.StopTunnel()) })
	route(http.MethodPost, "/tunnel/consent", withBody(operation.setConsent))
	route(http.MethodGet, "/nodes", operation.listNodes)
	route(http.MethodPost, "/nodes/{name}/drain", withName(operation.drainNode))
	router.Get("/metrics", s.operatorOnly(writeMetrics))
	route(http.MethodPost, "/dashboard", func(o operation) (any, error) { return wire.Link{URL: o.DashboardURL()}, nil })
}

func (s server) operatorOnly(handle func(operation) error) http.HandlerFunc {
	return s.open(func(w http.ResponseWriter, r *http.Request) error {
		var operator *hub.Operator
		caller, err := s.authenticate(r, bearer(r))
		if err == nil {
			if operator, err = caller.Operator(); err != nil {
				s.hub.RecordStranger(s.origin(r), err)
			}
		}
		switch {
		case err == nil:
			return handle(operation{operator, w, r})
		case r.URL.Path == "/token":
			return wire.Fail(wire.CodeForbidden, "Only the root token can mint sub-tokens", hub.ErrRootRequired.Hint)
		}
		return hub.ErrRootRequired
	})
}

func withBody[Body, Result any](handle func(operation, Body) (Result, error)) func(operation) (any, error) {
	return func(o operation) (any, error) {
		var body Body
		if err := readJSON(o.w, o.r, &body); err != nil {
			return nil, err
		}
		return handle(o, body)
	}
}

func withName[Result any](handle func(operation, string) (Result, error)) func(operation) (any, error) {
	return func(o operation) (any, error) {
		name := chi.URLParam(o.r, "name")
		// chi matches on the encoded path only where decoding it would lose something.
		if o.r.URL.RawPath != "" {
			var err error
			if name, err = url.PathUnescape(name); err != nil {
				return nil, wire.Usage("Malformed client ID encoding", "Percent-encode the name.")
			}
		}
		return handle(o, name)
	}
}

func listOf[T any](key string, items []T) map[string][]T {
	return map[string][]T{key: append([]T{}, items...)}
}

func setPaused(paused bool) func(operation, string) (map[string]any, error) {
	return func(o operation, name string) (map[string]any, error) {
		return map[string]any{"agent": name, "paused": paused}, o.SetPaused(name, paused)
	}
}

func (o operation) rotate() (any, error) {
	ended, err := o.Rotate()
	return wire.Rotated{AgentsRevoked: ended}, err
}

func (o operation) approve(code string) (wire.PairingRequest, error) {
	var narrowed wire.PairRequest
	if err := readJSON(o.w, o.r, &narrowed); err != nil {
		return wire.PairingRequest{}, err
	}
	return o.Approve(code, narrowed)
}

func (o operation) openToRequests(body wire.Switch) (wire.TunnelStatus, error) {
	o.OpenToRequests(body.On)
	return o.Tunnel(), nil
}

func (o operation) startTunnel(request wire.TunnelRequest) (wire.TunnelStatus, error) {
	return o.StartTunnel(o.r.Context(), request)
}

func (o operation) setConsent(body wire.Switch) (wire.TunnelStatus, error) {
	return o.tunnelAfter(o.SetConsent(body.On))
}

func (o operation) tunnelAfter(err error) (wire.TunnelStatus, error) { return o.Tunnel(), err }
