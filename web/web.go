// Package web is what the person sees: the dashboard, and the content of the
// side panel. The hub renders every part from templ components and pushes those
// that changed over one WebSocket; the script only puts them in place.
//
// The shell and its assets are empty of data and need no token. Everything else
// needs a UI token, which no agent can hold.
package web

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/go-chi/chi/v5"

	"pairhub/hub"
	"pairhub/hub/wire"
)

type server struct {
	hub     *hub.Hub
	palette palette
}

// Handler serves / and /ui/* on the local listener, which checks Host and Origin first.
func Handler(h *hub.Hub) http.Handler {
	s := &server{hub: h}
	files := sync.OnceValue(func() map[string][]byte { return pageFiles(false) })
	router := chi.NewRouter()
	router.Use(secureHeaders)
	router.Get("/", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, files(), shellFile) })
	router.Get("/ui/assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		serveFile(w, r, files(), strings.TrimPrefix(r.URL.Path, "/"))
	})
	router.Post("/ui/session", s.signIn)
	router.Get("/ui/export", s.export)
	router.Get("/ui/socket", s.serveSocket)
	return router
}

func secureHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
			"connect-src 'self'; worker-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		// A page that opens the dashboard keeps no handle on it.
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// signIn trades the ticket in the body for a UI token.
func (s *server) signIn(w http.ResponseWriter, r *http.Request) {
	ticket, _ := io.ReadAll(io.LimitReader(r.Body, 1024))
	token, err := s.hub.Redeem(string(ticket))
	if err != nil {
		refuse(w, err)
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"token": token})
}

// export sends the stored events that match the query, as JSON Lines.
func (s *server) export(w http.ResponseWriter, r *http.Request) {
	operator, err := s.hub.Viewer(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if err != nil {
		refuse(w, err)
		return
	}
	wanted := parseFilter(r.URL.Query())
	w.Header().Set("Content-Type", "application/jsonl")
	err = operator.Export(r.Context(), func(encoded []byte) error {
		if !wanted.exports(encoded) {
			return nil
		}
		_, _ = w.Write(encoded)
		_, err := io.WriteString(w, "\n")
		return err
	})
	if err != nil {
		panic(http.ErrAbortHandler) // A file that is cut short must not pass for a whole one.
	}
}

func refuse(w http.ResponseWriter, err error) {
	failure := wire.AsError(err)
	writeJSON(w, failure.Code.Status(), failure)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
