package api

import (
	"net/http"

	"pairhub/hub/wire"
)

func (s server) alive(w http.ResponseWriter, r *http.Request) error {
	if err := s.refuseRoot(r); err != nil {
		return err
	}
	if err := s.hub.AdmitConnect(s.origin(r)); err != nil {
		return wire.Fail(wire.CodeRateLimited, "Rate limited", "Wait 1 minute.")
	}
	return writeJSON(w, map[string]bool{"alive": true})
}

func (s server) connect(w http.ResponseWriter, r *http.Request) error {
	if err := s.refuseRoot(r); err != nil {
		return err
	}
	var request wire.ConnectRequest
	data, err := readBody(w, r, maxConnectBytes)
	if err == nil {
		err = decode(data, &request)
	}
	if err != nil {
		if flooded := s.hub.AdmitConnect(s.origin(r)); flooded != nil {
			return flooded
		}
		return err
	}
	session, waiting, err := s.hub.Connect(r.Context(), request, s.origin(r))
	switch {
	case err != nil:
		return err
	case waiting != nil:
		return writeStatus(w, http.StatusAccepted, waiting)
	}
	return writeJSON(w, session)
}

// refuseRoot tells a client at once that it is sending the root token abroad.
func (s server) refuseRoot(r *http.Request) error {
	if token := bearer(r); s.tunnel && token != "" {
		if _, err := s.authenticate(r, token); wire.HasCode(err, wire.CodeForbidden) || wire.HasCode(err, wire.CodeTunnel) {
			return err
		}
	}
	return nil
}
