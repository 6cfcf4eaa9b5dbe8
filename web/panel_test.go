package web_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	bt "pairhub/browser/browsertest"
	"pairhub/browser/chromium"
	"pairhub/extension"
	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// desktop is a headed hub, with a way into its browser as the person has.
type desktop struct {
	*hubtest.Hub
	t        *testing.T
	browser  *chromium.Session
	launches chan *chromium.Session
}

func newDesktop(t *testing.T) *desktop {
	bt.VirtualDisplay(t)
	d := &desktop{t: t, launches: make(chan *chromium.Session, 8)}
	d.Hub = hubtest.Start(t, func(s *daemon.Settings) {
		s.Headed, s.LazyBrowser = true, false
		s.AfterLaunch = func(_ context.Context, session *chromium.Session) { d.launches <- session }
	})
	d.browser = <-d.launches
	awaitStatus(t, d.Root, "Side panel: ready")
	return d
}

func awaitStatus(t *testing.T, root *hubtest.Caller, line string) {
	t.Helper()
	eventually(t, func() string {
		status := root.Must("status")
		return unless(strings.Contains(status, line), "want %q in:\n%s", line, status)
	})
}

type target struct {
	TargetID  proto.TargetTargetID
	Type, URL string
}

func (d *desktop) targets(kind string) []target {
	var all struct{ TargetInfos []target }
	request := chromium.Raw{Method: "Target.getTargets", Params: map[string]any{"filter": []map[string]string{{"type": kind}}}}
	bt.OK(d.t, d.browser.Do(d.t.Context(), request, &all))
	return all.TargetInfos
}

// find waits for a target of that type whose address starts so.
func (d *desktop) find(kind, address string) (found proto.TargetTargetID) {
	d.t.Helper()
	eventually(d.t, func() string {
		all := d.targets(kind)
		i := slices.IndexFunc(all, func(each target) bool { return strings.HasPrefix(each.URL, address) })
		if i >= 0 {
			found = all[i].TargetID
		}
		return unless(i >= 0, "no %s at %s among %v", kind, address, all)
	})
	return found
}

// worker attaches to the extension's worker.
func (d *desktop) worker() *page {
	var attached proto.TargetAttachToTargetResult
	request := proto.TargetAttachToTarget{TargetID: d.find("service_worker", extension.Origin), Flatten: true}
	bt.OK(d.t, d.browser.Do(d.t.Context(), request, &attached))
	return &page{Session: d.browser.Attached(string(attached.SessionID)), t: d.t}
}

func (d *desktop) awaitBadge(text string) {
	d.t.Helper()
	worker := d.worker()
	eventually(d.t, func() string {
		var badge *string
		_ = worker.try(&badge, "chrome.action.getBadgeText({})")
		return unless(badge != nil && *badge == text, "the badge never showed %q", text)
	})
	d.browser.Send(proto.TargetDetachFromTarget{SessionID: proto.TargetSessionID(worker.ID)})
}

// openPanel opens a tab at the address, and clicks the extension's icon there.
func (d *desktop) openPanel(address string) *page {
	d.t.Helper()
	d.awaitBadge("")
	bt.OK(d.t, d.browser.Do(d.t.Context(), proto.TargetCreateTarget{URL: address}, nil))
	bt.OK(d.t, d.browser.Do(d.t.Context(), chromium.Raw{Method: "Extensions.triggerAction", Params: map[string]any{
		"id": extension.ID, "targetId": d.find("tab", address),
	}}, nil))
	p := attach(d.t, d.browser, d.find("page", extension.Origin+"/index.html"))
	p.awaitState("live")
	p.until("innerWidth >= 360")
	return p
}

func TestTheSidePanelWatchesApprovesCopiesAndGivesATab(t *testing.T) {
	d := newDesktop(t)
	shop := hubtest.NewShop(t).At("shop.localhost")
	site := bt.Serve(t, bt.Pages{"/": `<body style="background:#0f0">`})
	d.Root.SignIn(shop, "owner")
	d.Root.Must("closetab")
	p := d.openPanel(shop + "/order")

	asking := askToPair(t, d.URL, wire.ConnectRequest{Agent: "codex"})
	d.awaitBadge("1")
	p.sees("#needs", asking.code)
	p.press("#needs", "Approve")
	bt.OK(t, <-asking.done)
	d.awaitBadge("")
	agent := hubtest.NewCaller(t, &client.Client{URL: d.URL, Token: asking.session.Token})
	agent.Must("goto", site.URL)
	p.until("driver.colour(%q) === '0f0'", card("codex"))

	p.press(card("codex"), "Give this tab")
	p.sees("#confirm", shop+"/order")
	p.press("#confirm", "Give this tab")
	p.sees("#toast", "codex now has this page")
	hubtest.Contains(t, agent.Must("tabs"), shop+"/order")
	agent.Must("goto", shop)
	hubtest.Contains(t, agent.Must("text"), "Signed in as owner")

	p.press("#top", "Activity")
	p.sees("#rows", "You lent codex your login for shop.localhost")
	downloads := t.TempDir()
	bt.OK(t, d.browser.Do(t.Context(), proto.BrowserSetDownloadBehavior{Behavior: "allow", DownloadPath: downloads}, nil))
	p.press("#activity", "Export")
	eventually(t, func() string {
		file, _ := os.ReadFile(filepath.Join(downloads, "pairhub-events.jsonl"))
		return unless(strings.Contains(string(file), `"logins.lent"`), "the export holds %q", file)
	})
	p.press("#top", "Pair")
	p.press("#pair", "Create")
	connectBy(t, p.copied("the instructions"))
	p.sees("#invitation-state", "is connected")

	shared := d.Pair(wire.PairRequest{TabPolicy: wire.SharedTabs, Control: true})
	hubtest.Lacks(t, shared.Must("tabs")+d.Root.Must("tabs"), extension.ID)
}

func TestTheSidePanelOutlivesItsWorkerARotationAndItsBrowser(t *testing.T) {
	d := newDesktop(t)
	site := bt.Serve(t, bt.Pages{"/": "A page"})
	p := d.openPanel(site.URL)
	stopWorker := func() {
		eventually(t, func() string {
			p.do(proto.ServiceWorkerEnable{}, proto.ServiceWorkerStopAllWorkers{})
			return unless(len(d.targets("service_worker")) == 0, "the worker did not stop")
		})
	}
	first := askToPair(t, d.URL, wire.ConnectRequest{Agent: "first"})
	d.awaitBadge("1")
	stopWorker()
	second := askToPair(t, d.URL, wire.ConnectRequest{Agent: "second"})
	p.sees("#needs", first.code, second.code)
	eventually(t, func() string {
		badge := eval[string](p, "chrome.action.getBadgeText({})")
		return unless(badge == "2", "the badge shows %q", badge)
	})
	p.press("#request-"+first.code, "Approve")
	bt.OK(t, <-first.done)

	stopWorker()
	_, err := d.Root.Rotate(t.Context())
	bt.OK(t, err)
	d.Root = hubtest.NewCaller(t, client.Local(new(d.State())))
	d.Pair(wire.PairRequest{ClientID: "after-rotation"})
	p.sees("#wall", "after-rotation")

	process, err := os.FindProcess(d.BrowserPID())
	bt.OK(t, err)
	bt.OK(t, process.Kill())
	<-d.browser.Done()
	eventually(t, func() string {
		_, err := d.Root.Run("newtab")
		return unless(err == nil, "the browser did not come back: %v", err)
	})
	d.browser = <-d.launches
	d.openPanel(site.URL).sees("#wall", "after-rotation")
}

func TestTheSidePanelIsAccessible(t *testing.T) {
	d := newDesktop(t)
	o := newOffice(t, d.Hub)
	p := d.openPanel(bt.Serve(t, bt.Pages{"/": "A page"}).URL)
	o.work()
	p.sees("#wall", "is:open")
	askToPair(t, d.URL, wire.ConnectRequest{Agent: "changelog", Reason: "To read the release page for the notes."})
	p.sees("#needs", "changelog")
	o.buyer.Must("fill", "#address", "2 Harbour Road")
	p.reviewAt("panel", [2]int{360, 900})
}

func TestConnectSaysWhenTheSidePanelCannotBeLoaded(t *testing.T) {
	bt.VirtualDisplay(t)
	program := hubtest.NewProgram(t, "DISPLAY="+os.Getenv("DISPLAY"), "PAIRHUB_CHROMIUM=chromium-headless-shell")
	hubtest.Contains(t, program.Must("connect"), "Side panel: could not be loaded", "pairhub dashboard")
	hubtest.Contains(t, program.Must("status"), "Side panel: could not be loaded")
	program.Must("goto", hubtest.NewShop(t).URL)
}

func TestGoingHeadedAndBackKeepsPairingsAndLogins(t *testing.T) {
	bt.VirtualDisplay(t)
	program := hubtest.NewProgram(t, "DISPLAY="+os.Getenv("DISPLAY"))
	shop := hubtest.NewShop(t).URL
	hubtest.Lacks(t, program.Must("status"), "Side panel")
	agent := program.Root().PairAt(program.Root().URL, wire.PairRequest{})
	agent.SignIn(shop, "buyer")
	program.Root().SignIn(shop, "owner")
	bothSignedIn := func() {
		for user, caller := range map[string]*hubtest.Caller{"buyer": agent, "owner": program.Root()} {
			caller.Must("newtab", shop)
			hubtest.Contains(t, caller.Must("text"), "Signed in as "+user)
		}
	}

	hubtest.Contains(t, program.Run("connect").Stderr, "--force-restart")
	hubtest.Contains(t, program.Must("connect", "--force-restart"), "Mode: headed", "Side panel: ")
	awaitStatus(t, program.Root(), "Side panel: ready")
	bothSignedIn()
	program.Must("disconnect")
	hubtest.Contains(t, program.Must("status"), "Mode: launched")
	bothSignedIn()
}
