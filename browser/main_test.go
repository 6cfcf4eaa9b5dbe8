package browser_test

import (
	"context"
	"io"
	"net/http"
	"testing"
	"time"

	"pairhub/browser"
	bt "pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

func TestMain(m *testing.M) { bt.Main(m) }

func TestLocalKeepsTheContract(t *testing.T) { contract(t, browser.Options{}) }

func TestHeadlessShellKeepsTheContract(t *testing.T) {
	contract(t, browser.Options{Path: "chromium-headless-shell"})
}

func contract(t *testing.T, options browser.Options) {
	bt.Contract(t, func(t *testing.T, host wire.Host) wire.Browser {
		options.DataDir = t.TempDir()
		local := browser.New(options, host)
		t.Cleanup(local.Close)
		return local
	})
}

func never(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the browser has gone.
	<-r.Context().Done()
}

// slowly stands for a server that takes its time, which a reply has to wait for.
func slowly(handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(200 * time.Millisecond)
		handler.ServeHTTP(w, r)
	}
}

func redirectTo(address string) http.HandlerFunc {
	return http.RedirectHandler(address, http.StatusSeeOther).ServeHTTP
}

func attachment(name, content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
		_, _ = w.Write([]byte(content))
	}
}

func visit(t *testing.T, content any) (*bt.Tab, *bt.Site) {
	t.Helper()
	site, tab := bt.Serve(t, content), bt.OpenTab(t)
	tab.Must("goto", site.URL)
	return tab, site
}

// timesOut runs a command that cannot finish.
func timesOut(t *testing.T, tab *bt.Tab, name string, words ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if _, err := tab.RunContext(ctx, name, words...); !wire.HasCode(err, wire.CodeTimeout) {
		t.Fatalf("%s: got %v, want a timeout", name, err)
	}
}
