//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

const noBrowser = "BROWSE_HEADLESS_SKIP=1"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFailure(t *testing.T, result hubtest.Result, parts ...string) {
	t.Helper()
	if result.Exit != 1 {
		t.Errorf("want exit 1, got %+v", result)
	}
	hubtest.Contains(t, result.Stderr, parts...)
}

func TestTenFirstCallsStartOneDaemon(t *testing.T) {
	p := hubtest.NewProgram(t)
	results := make([]hubtest.Result, 10)
	var calls sync.WaitGroup
	for i := range results {
		calls.Go(func() { results[i] = p.Run("status") })
	}
	calls.Wait()
	for _, result := range results {
		hubtest.Contains(t, result.Stdout+result.Stderr, fmt.Sprintf("PID: %d\n", p.State().PID))
	}
	for path, want := range map[string]os.FileMode{p.StateFile: 0o600, filepath.Dir(p.StateFile): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
	wantFailure(t, p.Run("serve"), "already running")

	hubtest.Contains(t, p.Must("stop"), "Server stopped")
	if _, err := os.Stat(p.StateFile); err == nil {
		t.Error("the state file outlived the daemon")
	}
	p.AwaitNoBrowser()
	hubtest.Contains(t, p.Must("stop"), "nothing to stop")
}

func TestAHungPageDoesNotMakeTheDaemonLookDead(t *testing.T) {
	p := hubtest.NewProgram(t)
	site := browsertest.Serve(t, browsertest.Pages{"/": `<button onclick="for (;;);">Hang</button>`})
	p.Must("goto", site.URL)
	before, feed := p.State().PID, p.Root().Follow()
	hung := p.Command("click", "button")
	check(t, hung.Start())
	feed.Await(wire.CommandStarted, func(event wire.Event) bool { return event.Command == "click" })

	hubtest.Contains(t, p.Must("status"), "PID: "+strconv.Itoa(before))
	hubtest.Contains(t, p.Must("--agent", "other", "goto", site.URL), "Navigated")
	p.Must("closetab")
	_ = hung.Wait()
	if p.State().PID != before {
		t.Error("the daemon was replaced")
	}
}

func TestASilentDaemonIsReplacedOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	p := hubtest.NewProgram(t, noBrowser)
	p.Must("status")
	silent := p.State().PID
	check(t, syscall.Kill(silent, syscall.SIGSTOP))
	wantFailure(t, p.Run("status"), "Daemon busy", "--force-restart")
	if p.State().PID != silent {
		t.Fatal("the daemon was replaced unasked")
	}
	hubtest.Lacks(t, p.Must("status", "--force-restart"), fmt.Sprintf("PID: %d\n", silent))
}

func TestTwoDaemonsLeaveEachOtherAlone(t *testing.T) {
	shop, folder := hubtest.NewShop(t), t.TempDir()
	var programs [2]*hubtest.Program
	for i := range programs {
		stateFile := filepath.Join(folder, strconv.Itoa(i)+".json")
		programs[i] = hubtest.NewProgram(t, "BROWSE_STATE_FILE="+stateFile)
		programs[i].StateFile = stateFile
		programs[i].Must("goto", shop.URL+"/login")
	}
	kept, other := programs[0], programs[1]
	kept.Must("fill", "#user", "still here")

	check(t, syscall.Kill(other.State().PID, syscall.SIGKILL))
	other.AwaitNoBrowser()
	other.Must("goto", shop.URL)
	other.Must("restart")
	other.Must("stop", "--force-restart")
	if got := kept.Must("js", "user.value"); got != "still here\n" {
		t.Errorf("the first daemon's page holds %q", got)
	}
}

func TestAKilledDaemonLeavesNothingAndLosesNoLogin(t *testing.T) {
	p, shop := hubtest.NewProgram(t, "BROWSE_TUNNEL_LOCAL_ONLY=1"), hubtest.NewShop(t)
	p.Must("status")
	killed := p.State()
	tunnelURL := fmt.Sprintf("http://127.0.0.1:%d", killed.TunnelLocalPort)
	agent := p.Root().PairAt(tunnelURL, wire.PairRequest{ClientID: "kept", Domains: []string{"127.0.0.1"}})
	revoked := p.Root().PairAt(tunnelURL, wire.PairRequest{ClientID: "revoked"})
	feed := agent.Follow()
	agent.SignIn(shop.URL, "buyer")
	last := feed.Await(wire.LoginsSaved).Seq
	p.Must("tunnel", "revoke", "revoked")

	check(t, syscall.Kill(killed.PID, syscall.SIGKILL))
	p.AwaitNoBrowser()
	hubtest.Contains(t, p.Must("tunnel", "agents"), "No daemon running")
	p.Must("status")
	if now := p.State(); now.Port != killed.Port || now.Token != killed.Token {
		t.Errorf("the port went from %d to %d, or the root token changed", killed.Port, now.Port)
	}
	revoked.Fails(wire.CodeUnauthorized, "help")
	hubtest.Contains(t, agent.Must("goto", shop.URL), "was reopened")
	hubtest.Contains(t, agent.Must("text"), "Signed in as buyer")

	resumed := agent.Socket()
	resumed.Say(wire.Inbound{Type: wire.MessageSubscribe, After: &last})
	gap := resumed.Until(wire.MessageGap)
	if restored := resumed.Await(wire.TabRestored); gap.From <= last || restored.Seq <= gap.To {
		t.Errorf("after %d came the gap %d to %d, then %d", last, gap.From, gap.To, restored.Seq)
	}
}

func TestRestartGivesANewProcessOnTheSamePort(t *testing.T) {
	p := hubtest.NewProgram(t, noBrowser)
	p.Must("--agent", "kept", "tabs")
	before := p.State()
	hubtest.Contains(t, p.Must("restart"), "Restarting...")
	if after := p.State(); after.PID == before.PID || after.Port != before.Port {
		t.Errorf("before %d on %d, after %d on %d", before.PID, before.Port, after.PID, after.Port)
	}
	hubtest.Contains(t, p.Must("status"), "kept  scopes=read,write,meta")
	wantFailure(t, p.Run("--headed", "status"), "--force-restart", "disconnect")
	wantFailure(t, p.Run("status", "--proxy", "socks5://127.0.0.1:1"), "--force-restart")
}

// serveInForeground returns once the daemon serves, with a function that waits for its exit and gives its log.
func serveInForeground(t *testing.T, p *hubtest.Program) (wait func() string) {
	t.Helper()
	serving := p.Command("serve")
	pipe, err := serving.StderrPipe()
	check(t, err)
	check(t, serving.Start())
	log := bufio.NewScanner(pipe)
	for log.Scan() && !strings.Contains(log.Text(), "serving") {
		t.Log(log.Text())
	}
	return func() (rest string) {
		for log.Scan() {
			rest += log.Text() + "\n"
		}
		check(t, serving.Wait())
		return rest
	}
}

func TestAnIdleDaemonStops(t *testing.T) {
	t.Parallel()
	wait := serveInForeground(t, hubtest.NewProgram(t, noBrowser, "BROWSE_IDLE_TIMEOUT=1"))
	hubtest.Contains(t, wait(), "stopping: idle")
}

func TestATunnelledDaemonIgnoresIdlenessAndEndsWithItsParent(t *testing.T) {
	t.Parallel()
	parent := exec.Command("cat")
	input, err := parent.StdinPipe()
	check(t, err)
	check(t, parent.Start())
	wait := serveInForeground(t, hubtest.NewProgram(t, noBrowser, "BROWSE_IDLE_TIMEOUT=1", "BROWSE_TUNNEL_LOCAL_ONLY=1",
		"BROWSE_PARENT_PID="+strconv.Itoa(parent.Process.Pid)))
	check(t, input.Close())
	check(t, parent.Wait())
	hubtest.Contains(t, wait(), "has ended")
}

func TestWithNoBrowserItSaysHowToGetOne(t *testing.T) {
	wantFailure(t, hubtest.NewProgram(t, "PAIRHUB_CHROMIUM=/no/such/browser").Run("status"), "apt-get install chromium")
}

func TestActingAsAnAgentGivesNoneOfTheOperatorsPowers(t *testing.T) {
	p := hubtest.NewProgram(t, noBrowser)
	p.Must("status")
	pid := p.State().PID
	wantFailure(t, p.Run("--agent", "bob", "--force-restart", "tabs"), "Only the hub's operator")
	wantFailure(t, p.Run("--agent", "bob", "tunnel", "rotate"), "Only the hub's operator")
	if p.State().PID != pid {
		t.Error("an agent replaced the daemon")
	}
}
