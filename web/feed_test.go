package web_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// told lists the feed's sentences, oldest first, without their durations.
func (p *page) told() []string {
	lines := strings.Split(regexp.MustCompile(`, <?[\d.]+ m?s\b`).ReplaceAllString(p.text("#rows .told"), ""), "\n")
	slices.Reverse(lines)
	return lines
}

func (p *page) tells(want ...string) {
	p.t.Helper()
	eventually(p.t, func() string {
		got := p.told()
		return unless(slices.Equal(got, want), "the feed tells:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	})
}

func TestALoginIsToldOnceUnderTheAgentsNameWithNoPassword(t *testing.T) {
	h := hubtest.Start(t)
	shop := hubtest.NewShop(t).At("shop.localhost")
	p := dashboard(t, h)
	agent := h.PairRemote(wire.PairRequest{ClientID: "codex", Domains: []string{"shop.localhost"}})
	agent.SignIn(shop, "buyer")
	agent.Fails(wire.CodeNotFound, "fill", "#gone", hubtest.Password, "--timeout", "1")
	agent.Fails(wire.CodeScope, "eval", hubtest.Password)
	agent.Must("chain", "url | links")
	p.tells(
		"You made a setup key for codex",
		"codex connected, with read, write, meta on shop.localhost",
		"codex opened "+strings.TrimPrefix(shop, "http://")+"/login",
		"codex filled the field User with buyer",
		"codex filled the field Password with hidden text",
		"codex clicked the button Sign in",
		"codex read the text",
		"codex could not fill #gone with hidden text",
		"codex was not allowed to run a script",
		"codex checked the address",
		"codex listed the links",
	)
	p.sees("#rows .failed .reason", "not found")
	p.sees("#rows .refused .reason", "scope")
	p.click("#rows .failed summary", "")
	p.sees("#rows [open]", "fill #gone [REDACTED]", "422 not_found")

	p.choose("#filter [name=outcome]", "everything")
	p.sees("#rows", "codex arrived at", "codex had logins saved")
	hubtest.Lacks(t, eval[string](p, "document.documentElement.outerHTML"), hubtest.Password, agent.Token)
}

func TestTheFeedIsFilteredAndExported(t *testing.T) {
	h := hubtest.Start(t)
	first, second := h.Pair(wire.PairRequest{ClientID: "first"}), h.Pair(wire.PairRequest{ClientID: "second"})
	first.Must("url")
	second.Must("text")
	second.Fails(wire.CodeScope, "cookies")
	first.Fails(wire.CodeNotFound, "click", "#Nothing", "--timeout", "1")
	p := dashboard(t, h)

	p.choose("#filter [name=outcome]", "problems")
	p.tells("second was not allowed to run cookies", "first could not click #Nothing")
	p.choose("#filter [name=outcome]", "succeeded")
	p.choose("#filter [name=tab]", "2")
	p.tells("second read the text")
	p.choose("#filter [name=tab]", "")
	p.choose("#filter [name=agent]", "first")
	second.Must("url")
	first.Must("tabs")
	p.tells("first checked the address", "first listed the tabs")
	p.choose("#filter [name=outcome]", "")
	p.fill("#filter [name=text]", "no such words")
	p.sees("#feed", "Nothing matches")
	p.fill("#filter [name=text]", " #NOTHING ")
	p.tells("first could not click #Nothing")

	dir := t.TempDir()
	saveThere := proto.BrowserSetDownloadBehavior{Behavior: "allow", BrowserContextID: p.context, DownloadPath: dir}
	bt.OK(t, p.browser.Do(t.Context(), saveThere, nil))
	p.press("#activity", "Export")
	eventually(t, func() string {
		file, _ := os.ReadFile(filepath.Join(dir, "pairhub-events.jsonl"))
		var got []string
		for line := range strings.Lines(string(file)) {
			var event wire.Event
			bt.OK(t, json.Unmarshal([]byte(line), &event))
			got = append(got, fmt.Sprint(event.Agent, " ", event.Type))
		}
		return unless(slices.Equal(got, []string{"first command.started", "first command.finished"}), "exported %q", got)
	})
}

// record logs n events that each get a row.
func record(h *hubtest.Hub, n int) {
	for range n {
		h.Hub.Record(wire.Event{Type: wire.CommandFinished, Command: "url", Status: 200})
	}
}

// showsDownFrom waits until the newest row is that seq, and checks that none below is missing or doubled.
func (p *page) showsDownFrom(newest int) {
	p.t.Helper()
	p.until("driver.seqs()[0] === %d", newest)
	p.unbrokenRows()
}

func (p *page) unbrokenRows() []int {
	p.t.Helper()
	seqs := eval[[]int](p, "driver.seqs()")
	for i, seq := range seqs {
		if seq != seqs[0]-i || i >= 300 {
			p.t.Fatalf("the feed's %d rows are %v", len(seqs), seqs)
		}
	}
	return seqs
}

func TestHistoryScrollsBackInABoundedPageThatHoldsStillWhileRead(t *testing.T) {
	h := hubtest.Start(t)
	record(h, 600)
	p := dashboard(t, h)
	p.showsDownFrom(600)
	p.click("#rows time", "")
	record(h, 3)
	p.sees("#newest", "Show 3 newer")
	p.showsDownFrom(600)
	p.click("#rows time", "")
	p.showsDownFrom(603)

	record(h, 400)
	p.showsDownFrom(1003)
	eventually(t, func() string {
		eval[any](p, "document.getElementById('feed').scrollBy(0, 1500)")
		return unless(slices.Contains(p.unbrokenRows(), 1), "the first event never came")
	})
	p.sees("#feed-end", "start of the log")
	p.click("#newest", "Show")
	p.showsDownFrom(1003)
}

func TestThePageReconnectsAfterARestartWithNothingMissedOrDoubled(t *testing.T) {
	h := hubtest.Start(t)
	agent := h.Pair(wire.PairRequest{ClientID: "codex"})
	p := dashboard(t, h)
	agent.Must("tabs")
	p.press(card("codex"), "More")
	p.fill(".stage [name=text]", "Half a note")
	eval[any](p, `void new MutationObserver(() => { window.wasOffline ||= document.body.dataset.state === "offline" })
		.observe(document.body, { attributes: true })`)

	h.Restart()
	agent.Must("help")
	p.until("window.wasOffline")
	p.awaitState("live")
	p.key("Enter", 13)
	p.sees("#toast", "gets your note")
	hubtest.Contains(t, agent.Must("inbox"), "Half a note")
	p.tells("You made a setup key for codex", "codex connected, with read, write, meta on any site",
		"codex listed the tabs", "codex read the help", "You sent codex a note", "codex read your notes")
}

func TestTheFeedSaysWhereACrashMayHaveLostEvents(t *testing.T) {
	program := hubtest.NewProgram(t, "BROWSE_HEADLESS_SKIP=1")
	program.Must("--agent", "codex", "tabs")
	program.Must("restart") // That puts the first events on disk.
	link, err := program.Root().DashboardURL(t.Context())
	bt.OK(t, err)
	p := blankPage(t)
	p.open(link)
	p.sees("#rows", "codex listed the tabs")
	p.seesNo(".gap")

	process, err := os.FindProcess(program.State().PID)
	bt.OK(t, err)
	bt.OK(t, process.Kill())
	p.awaitState("offline")
	program.Must("--agent", "codex", "inbox")
	p.sees("#rows", "codex read your notes", "did not stop cleanly", "codex listed the tabs")
}
