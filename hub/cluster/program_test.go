package cluster_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/cluster/clustertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// background runs the program until the test ends.
func background(t *testing.T, program *hubtest.Program, args ...string) *exec.Cmd {
	cmd := program.Command(args...)
	cmd.Stderr = t.Output()
	must(0, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	})
	return cmd
}

// counterPage counts clicks at the server. /hang does so too, and never answers.
func counterPage(shop *hubtest.Shop) (clicks *atomic.Int64, hanging chan struct{}) {
	clicks, hanging = new(atomic.Int64), make(chan struct{}, 10)
	shop.Mux.Handle("/buttons", browsertest.Pages{
		"/buttons": `<a id=count href=/count>Count</a> <a id=hang href=/hang>Hang</a> <a id=popup href=/ target=_blank>Popup</a>`,
	})
	shop.Mux.HandleFunc("/count", func(w http.ResponseWriter, r *http.Request) {
		clicks.Add(1)
		http.Redirect(w, r, "/buttons", http.StatusSeeOther)
	})
	shop.Mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) {
		clicks.Add(1)
		hanging <- struct{}{}
		<-r.Context().Done()
	})
	return clicks, hanging
}

func awaitFrame(t *testing.T, viewer *hubtest.Caller, tab int) {
	t.Helper()
	socket := viewer.Socket()
	defer socket.Close()
	socket.Say(wire.Inbound{Type: wire.MessageWatch, Request: wire.Request{TabID: tab}})
	for !strings.HasPrefix(string(socket.Next().JPEG), "\xff\xd8") {
		t.Log("waiting for a frame")
	}
}

func TestAgentsOutliveANodeAndARestartOfNATS(t *testing.T) {
	server, program, shop := clustertest.Start(t), hubtest.NewProgram(t, "BROWSE_HEADLESS_SKIP=1"), hubtest.NewShop(t)
	site := shop.At("shop.localhost")
	clicks, hanging := counterPage(shop)
	node := func(name string) *exec.Cmd {
		cmd := background(t, program, "node", "--nats", server.URL, "--name", name, "--capacity", "2")
		eventually(t, name+" joins", func() bool { return strings.Contains(program.Run("nodes").Stdout, name+"  agents=0/2") })
		return cmd
	}
	background(t, program, "serve", "--nats", server.URL)
	one := node("one")
	node("two")
	root := program.Root()
	log := root.Follow()
	pair := func(name string) *hubtest.Caller {
		agent := root.PairAt(root.URL, wire.PairRequest{ClientID: name, Domains: []string{"shop.localhost"}})
		agent.SignIn(site, name)
		log.Await(wire.LoginsSaved, func(e wire.Event) bool { return e.Agent == name })
		return agent
	}

	// Each agent is itself, on a node of its own, within its limits, and can be watched.
	ann, bob := pair("ann"), pair("bob")
	hubtest.Contains(t, program.Must("status"), "Nodes: 2", "one  agents=1/2  tabs=1", "two  agents=1/2  tabs=1")
	annsTab := ann.Reply("reload").TabID
	hubtest.Contains(t, ann.Must("text"), "Signed in as ann")
	if _, err := bob.Do(t.Context(), wire.Request{Command: "text", TabID: annsTab}); !wire.HasCode(err, wire.CodeTabNotOwned) {
		t.Errorf("in another's tab: %v", err)
	}
	other := browsertest.Serve(t, browsertest.Pages{})
	shop.Mux.Handle("/away", http.RedirectHandler(other.At("other.localhost"), http.StatusFound))
	if bob.Fails(wire.CodeDomainBlocked, "goto", site+"/away"); other.Connections() != 0 {
		t.Error("a denied site was reached")
	}
	awaitFrame(t, root, annsTab)

	// A node dies in the middle of a click.
	ann.Must("goto", site+"/buttons")
	go func() {
		<-hanging
		_ = one.Process.Kill()
	}()
	ann.Fails(wire.CodeOutcomeUnknown, "click", "#hang")
	ann.Fails(wire.CodeTabGone, "text")
	annsTab = ann.Reply("newtab", site).TabID
	hubtest.Contains(t, ann.Must("text"), "Signed in as ann")
	hubtest.Contains(t, program.Must("nodes"), "two  agents=2/2")

	// NATS dies in the middle of clicks.
	bob.Must("goto", site+"/buttons")
	before, from := clicks.Load(), len(root.Log())
	confirmed := clickThroughARestart(t, bob, server, clicks)
	arrivals := slices.DeleteFunc(root.Log()[from:], func(e wire.Event) bool { return e.Type != wire.TabNavigated })
	if made := int(clicks.Load() - before); before != 1 || made < confirmed || made > clickCount || len(arrivals) != made {
		t.Errorf("%d clicks before; then %d made, %d confirmed and %d logged", before, made, confirmed, len(arrivals))
	}
	awaitFrame(t, ann, annsTab)
	hubtest.Contains(t, bob.Must("click", "#popup"), "opened")
	file := must(bob.OpenFile(t.Context(), bob.Reply("download", site+"/invoice.csv").Files[0].Name))
	defer file.Close()
	hubtest.Contains(t, string(must(io.ReadAll(file))), "customer\nbob")

	// A drain keeps tabs, and a login that is only a moment old.
	node("three")
	ann.SignIn(site, "anne")
	hubtest.Contains(t, program.Must("nodes", "drain", "two"), "two  agents=0/2  tabs=0  (draining)")
	hubtest.Contains(t, ann.Must("text"), "Signed in as anne")
	program.Must("tunnel", "revoke", "ann")
	hubtest.Contains(t, program.Must("nodes"), "three  agents=0/2")

	log.Await(wire.AgentRevoked)
	for i, event := range log.Events {
		if event.Seq != log.Events[0].Seq+uint64(i) {
			t.Fatalf("event %d has seq %d", i, event.Seq)
		}
	}
}

const clickCount = 8

// clickThroughARestart returns how many clicks were confirmed.
func clickThroughARestart(t *testing.T, agent *hubtest.Caller, server *clustertest.Server, clicks *atomic.Int64) (confirmed int) {
	results, before := make(chan error, clickCount), clicks.Load()
	go func() {
		defer close(results)
		for range clickCount {
			_, err := agent.Run("click", "#count")
			results <- err
		}
	}()
	eventually(t, "clicks are under way", func() bool { return clicks.Load() >= before+2 })
	server.Restart()
	for err := range results {
		if err == nil {
			confirmed++
		} else if !wire.HasCode(err, wire.CodeOutcomeUnknown) {
			t.Errorf("a click failed with %v", err)
		}
	}
	if confirmed < clickCount-1 {
		t.Errorf("only %d clicks were confirmed", confirmed)
	}
	return confirmed
}

func TestTheCommandsSayWhatIsMissing(t *testing.T) {
	program := hubtest.NewProgram(t, "BROWSE_HEADLESS_SKIP=1")
	fails := func(want string, args ...string) {
		t.Helper()
		if result := program.Run(args...); result.Exit != 1 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%q: got %+v, want %q", args, result, want)
		}
	}
	fails("Add --nats URL", "node")
	fails("Add --nats URL", "serve", "--nats-ca", "ca.pem")
	fails("--nats is empty", "serve", "--nats=")
	fails("No daemon running", "nodes", "drain", "one")
	hubtest.Lacks(t, program.Must("status"), "Nodes")
	fails("serve --nats", "nodes")
}
