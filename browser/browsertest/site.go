package browsertest

import (
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
)

// Pages is a site that is a map of path to content. A path's extension gives
// its type; with none it is HTML.
type Pages map[string]string

// ServeHTTP implements http.Handler.
func (p Pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, found := p[r.URL.Path]
	if !found && r.URL.Path == "/favicon.ico" {
		w.WriteHeader(http.StatusNoContent)
		return
	} else if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if byExtension := mime.TypeByExtension(path.Ext(r.URL.Path)); byExtension != "" {
		w.Header().Set("Content-Type", byExtension)
	}
	_, _ = io.WriteString(w, content)
}

// With returns a site that has a handler for one more pattern.
func (p Pages) With(pattern string, handler http.HandlerFunc) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/", p)
	mux.Handle(pattern, handler)
	return mux
}

// Site is a server on loopback that lasts as long as its test.
type Site struct {
	// URL is its address by number, with no final slash.
	URL string

	connections atomic.Int64
}

// Serve starts a site from an http.Handler, Pages or a plain map[string]string.
func Serve(t testing.TB, content any) *Site {
	t.Helper()
	var handler http.Handler
	switch content := content.(type) {
	case http.Handler:
		handler = content
	case map[string]string:
		handler = Pages(content)
	default:
		t.Fatalf("cannot serve a %T", content)
	}
	site := &Site{}
	server := httptest.NewUnstartedServer(handler)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			site.connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(func() {
		// Close alone waits for the requests that a page has left open.
		_ = server.Config.Close()
		server.Close()
	})
	site.URL = server.URL
	return site
}

// At is the site's address under a name such as "a.localhost", which makes it
// another site to the browser.
func (s *Site) At(host string) string { return strings.Replace(s.URL, "127.0.0.1", host, 1) }

// Connections counts those that the site has accepted.
func (s *Site) Connections() int { return int(s.connections.Load()) }
