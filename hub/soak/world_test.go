//go:build soak && unix

package soak

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"pairhub/browser/browsertest"
	"pairhub/hub/client"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

var (
	duration    = flag.Duration("duration", 10*time.Minute, "how long each run lasts")
	kills       = flag.Int("kills", 50, "how often the daemon or the browser is killed")
	agents      = flag.Int("agents", 8, "agents at work")
	subscribers = flag.Int("subscribers", 20, "sockets that follow the events")
	think       = flag.Duration("think", 200*time.Millisecond, "an agent's mean pause between commands")
	seed        = flag.Uint64("seed", 0, "decides the kills; 0 picks one")
)

// The button tells the site of each click, and holds the click up until the site has answered.
const counterPage = `<!doctype html><title>Counter</title><p>Signed in as %s.</p>
<button onclick="const r = new XMLHttpRequest(); r.open('POST', '/click' + location.search, false); r.send()">Go</button>`

// world is a daemon, a site that counts clicks, and all who use them.
type world struct {
	*hubtest.Program
	t    *testing.T
	root *hubtest.Caller
	site *browsertest.Site
	// working ends when the agents are to finish what they are doing.
	working context.Context
	finish  context.CancelFunc
	work    sync.WaitGroup

	clicks, figures tally
}

func newWorld(t *testing.T, env ...string) *world {
	// A daemon with its tunnel listener open ends with its parent, so an interrupted run leaves none.
	env = append(env, "BROWSE_TUNNEL_LOCAL_ONLY=1", fmt.Sprint("BROWSE_PARENT_PID=", os.Getpid()))
	w := &world{t: t, Program: hubtest.NewProgram(t, env...)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /in", func(out http.ResponseWriter, r *http.Request) {
		http.SetCookie(out, &http.Cookie{Name: "user", Value: r.URL.RawQuery, HttpOnly: true})
		_, _ = io.WriteString(out, "Welcome")
	})
	mux.HandleFunc("GET /counter", func(out http.ResponseWriter, r *http.Request) {
		user := "nobody"
		if cookie, err := r.Cookie("user"); err == nil {
			user = cookie.Value
		}
		_, _ = fmt.Fprintf(out, counterPage, user)
	})
	mux.HandleFunc("POST /click", func(_ http.ResponseWriter, r *http.Request) {
		w.clicks.add(r.URL.RawQuery)
		time.Sleep(rand.N(*think)) // Many kills then fall between a click and its reply.
	})
	w.site = browsertest.Serve(t, mux)
	w.Must("status")
	w.root = w.Root()
	w.working, w.finish = context.WithCancel(t.Context())
	t.Cleanup(w.work.Wait)
	return w
}

// pause waits for a random time around mean, and reports whether the work goes on.
func (w *world) pause(mean time.Duration) bool {
	select {
	case <-w.working.Done():
	case <-time.After(rand.N(2*mean + 1)):
	}
	return w.working.Err() == nil
}

// insist repeats a call for as long as the daemon is away. It reports whether it had to.
func insist[Result any](w *world, call func(context.Context) (Result, error)) (result Result, repeated bool, err error) {
	ctx, cancel := context.WithTimeout(w.t.Context(), 3*browsertest.Patience)
	defer cancel()
	for {
		if result, err = call(ctx); !wire.HasCode(err, wire.CodeUnavailable) || ctx.Err() != nil {
			return result, repeated, err
		}
		repeated = true
		time.Sleep(50 * time.Millisecond)
	}
}

func (w *world) as(token string) *client.Client { return &client.Client{URL: w.root.URL, Token: token} }

// stop ends the daemon, and checks that it leaves no process.
func (w *world) stop() {
	w.Must("stop")
	w.AwaitNoBrowser()
	w.t.Logf("figures: %v", w.figures.counts)
}

// tally counts things by name.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name]++
}

func (t *tally) of(name string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[name]
}
