package main

import (
	"embed"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
)

//go:embed pages
var pages embed.FS

const (
	formPage   = "/pages/form.html"
	smallPage  = "/python/library/concurrent.html"
	mediumPage = "/python/library/json.html"
	largePage  = "/python/library/stdtypes.html"
	hugePage   = "/python/genindex-all.html"
	// lastLink is in the footer of each Python page, so a reply that holds it is whole.
	lastLink = "Please donate"
)

// site serves the pages on loopback.
type site struct {
	*httptest.Server
	visits atomic.Int64
	served sync.Map
}

func serveSite(pythonDocs, gitDocs string) *site {
	mux := http.NewServeMux()
	mux.Handle("/pages/", http.FileServerFS(pages))
	mux.Handle("/python/", http.StripPrefix("/python", http.FileServer(http.Dir(pythonDocs))))
	mux.Handle("/git/", http.StripPrefix("/git", http.FileServer(http.Dir(gitDocs))))
	mux.HandleFunc("/favicon.ico", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.served.Store("http://"+r.Host+r.RequestURI, true)
		mux.ServeHTTP(w, r)
	}))
	return s
}

// fresh is an address of the page that no cache has seen.
func (s *site) fresh(page string) string {
	return fmt.Sprintf("%s%s?visit=%d", s.URL, page, s.visits.Add(1))
}

func (s *site) expectVisit(url string) error {
	if _, served := s.served.Load(url); !served {
		return fmt.Errorf("%s was never fetched", url)
	}
	return nil
}

func script(name string) string {
	source, _ := pages.ReadFile("pages/" + name)
	return string(source)
}
