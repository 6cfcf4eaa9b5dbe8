package cluster_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pairhub/hub/cluster"
	"pairhub/hub/cluster/clustertest"
	"pairhub/hub/wire"
)

func start(t testing.TB, lease time.Duration) (*clustertest.Server, cluster.Options, *testHub) {
	server := clustertest.Start(t)
	options := cluster.Options{URL: server.URL, Lease: lease}
	return server, options, startHub(t, options)
}

func TestAgentsGoToTheLeastLoadedNodeWithRoomAndStayThere(t *testing.T) {
	t.Parallel()
	_, options, h := start(t, shortLease)
	if err := h.OpenProfile(t.Context(), wire.Profile{ID: "early"}); !wire.HasCode(err, wire.CodeUnavailable) {
		t.Errorf("with no node: %v", err)
	}
	h.add(options, 1, &puppet{name: "a"})
	b := h.add(options, 3, &puppet{name: "b"})
	var places []string
	for _, id := range []string{wire.Operator, "1", "2", "3", "4", "1"} {
		places = append(places, h.where(h.agent(id)))
	}
	if got := strings.Join(places, " "); got != "local a b b b a" {
		t.Errorf("placed at %s", got)
	}
	if got := fmt.Sprint(h.Nodes()); got != "[a  agents=1/1  tabs=2 b  agents=3/3  tabs=3]" {
		t.Errorf("nodes: %s", got)
	}
	if err := h.OpenProfile(t.Context(), wire.Profile{ID: "5"}); err == nil || !strings.Contains(err.Error(), "full") {
		t.Errorf("with no room: %v", err)
	}
	if must(0, h.CloseProfile(t.Context(), "2")); b.open() != 2 || h.where(h.agent("5")) != "b" {
		t.Errorf("closing a profile made no room: %v", h.Nodes())
	}
}

func TestNoticesArriveInOrderBeforeRunReturns(t *testing.T) {
	t.Parallel()
	_, options, h := start(t, longLease)
	p := &puppet{name: "a"}
	p.run = func(_ context.Context, job wire.Job) (wire.Outcome, error) {
		for i := range 1000 {
			// Some are larger than a message.
			title := strings.Repeat("x", 2<<20*max(0, i%400-398))
			p.notify(job.TabID, wire.Notice{Type: wire.TabNavigated, TabID: job.TabID, URL: fmt.Sprint(i), Title: title})
		}
		return wire.Outcome{LastRef: 7}, wire.Fail(wire.CodeCovered, "Covered", "Wait.").Quoting("a banner")
	}
	h.add(options, 1, p)
	outcome, err := h.run(h.agent("bob"))
	want := wire.Fail(wire.CodeCovered, "Covered", "Wait.").Quoting("a banner")
	if !reflect.DeepEqual(err, want) || outcome.LastRef != 7 {
		t.Errorf("got %+v, %+v", outcome, err)
	}
	wantInOrder(t, h, 1000)
}

func wantInOrder(t *testing.T, h *testHub, count int) {
	t.Helper()
	notices := h.Notices(func(wire.Notice) bool { return true })
	for i, notice := range notices {
		if notice.URL != fmt.Sprint(i) || notice.ProfileID != "bob" {
			t.Fatalf("notice %d is %s %q (%s) for %s", i, notice.Type, notice.URL, notice.Reason, notice.ProfileID)
		}
	}
	if len(notices) != count {
		t.Errorf("got %d notices, want %d", len(notices), count)
	}
}

// echoFiles returns its input, and reports a small download.
func echoFiles(name string) *puppet {
	p := &puppet{name: name}
	p.run = func(_ context.Context, job wire.Job) (wire.Outcome, error) {
		p.notify(job.TabID, wire.Notice{Type: wire.DownloadFinished, File: &wire.File{Data: job.Files[0].Data[:30]}})
		return wire.Outcome{Files: job.Files}, nil
	}
	return p
}

func sendLargeFile(t *testing.T, h *testHub, tab int) {
	t.Helper()
	data := bytes.Repeat([]byte("abc"), 1<<20)
	copy(data[30:], rand.Text())
	outcome := must(h.Run(t.Context(), wire.Job{TabID: tab, Files: []wire.File{{Name: "a", Data: data}}}))
	if !bytes.Equal(outcome.Files[0].Data, data) || !bytes.Equal(h.Await(t, ofType(wire.DownloadFinished)).File.Data, data[:30]) {
		t.Error("the file changed")
	}
}

func TestLargePayloadsTravelBothWaysAndDoNotLinger(t *testing.T) {
	t.Parallel()
	server, options, h := start(t, longLease)
	h.add(options, 1, echoFiles("a"))
	sendLargeFile(t, h, h.agent("bob"))

	conn := must(nats.Connect(server.URL))
	defer conn.Close()
	stream := must(must(jetstream.New(conn)).Stream(t.Context(), "OBJ_pairhub-payloads-a"))
	if held := stream.CachedInfo().State.Bytes; held > 4<<10 {
		t.Errorf("the object store still holds %d bytes", held)
	}
	server.Kill()
	must(0, filepath.WalkDir(server.Dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("YWJjYWJj")) { // abcabc in base64
			t.Errorf("%s holds a file's contents", path)
		}
		return err
	}))
}

func TestACommandEndsOnItsNodeWhenItsContextDoes(t *testing.T) {
	t.Parallel()
	_, options, h := start(t, longLease)
	begun, ended := make(chan struct{}, 2), make(chan error, 2)
	h.add(options, 1, &puppet{name: "a", run: func(ctx context.Context, _ wire.Job) (wire.Outcome, error) {
		begun <- struct{}{}
		<-ctx.Done()
		ended <- ctx.Err()
		return wire.Outcome{}, ctx.Err()
	}})
	job := wire.Job{TabID: h.agent("bob")}

	paused := wire.Fail(wire.CodePaused, "Paused", "")
	ctx, cancel := context.WithCancelCause(t.Context())
	go func() {
		<-begun
		cancel(paused)
	}()
	if _, err := h.Run(ctx, job); !errors.Is(<-ended, context.Canceled) ||
		!errors.Is(err, paused) && !wire.HasCode(err, wire.CodeOutcomeUnknown) {
		t.Errorf("after a cancel: %v", err)
	}
	timed, stop := context.WithTimeout(t.Context(), time.Second)
	defer stop()
	if _, err := h.Run(timed, job); !errors.Is(<-ended, context.DeadlineExceeded) || wire.AsError(err).Code.Status() != 504 {
		t.Errorf("after a deadline: %v", err)
	}
}

func TestDrainingLetsCommandsFinishAndMovesAgents(t *testing.T) {
	t.Parallel()
	_, options, h := start(t, longLease)
	begun := make(chan struct{})
	a := h.add(options, 5, &puppet{name: "a", run: func(ctx context.Context, _ wire.Job) (wire.Outcome, error) {
		close(begun)
		eventually(t, "the drain begins", func() bool { return h.node("a").Draining })
		return wire.Outcome{}, ctx.Err()
	}})
	tab := h.agent("bob")
	h.add(options, 2, &puppet{name: "b"})
	drained := make(chan error)
	go func() {
		<-begun
		drained <- h.Drain("a")
	}()
	if _, err := h.run(tab); errors.Join(err, <-drained) != nil {
		t.Fatal(err)
	}
	if lost := h.Notices(ofType(wire.BrowserLost)); len(lost) != 1 || lost[0].TabsGone || a.open() != 0 {
		t.Errorf("notices %+v, with %d contexts left", lost, a.open())
	}
	if h.where(h.agent("bob")) != "b" || h.where(h.agent("ann")) != "b" || !wire.HasCode(h.Drain("c"), wire.CodeMissing) {
		t.Errorf("nodes: %v", h.Nodes())
	}
}

func TestANodeSpeaksOnlyOfItsOwnProfilesAndTabs(t *testing.T) {
	t.Parallel()
	_, options, h := start(t, longLease)
	a, b := h.add(options, 1, &puppet{name: "a"}), h.add(options, 1, &puppet{name: "b"})
	own, foreign, operators := h.agent("ann"), h.agent("bob"), h.agent(wire.Operator)
	popup, othersPopup := must(a.host.NextTabID()), must(b.host.NextTabID())
	for _, tab := range []int{foreign, operators, othersPopup, 999} {
		for _, kind := range []wire.EventType{wire.TabOpened, wire.TabNavigated, wire.TabClosed} {
			a.notify(own, wire.Notice{Type: kind, TabID: tab})
		}
	}
	a.notify(own, wire.Notice{Type: wire.AgentRevoked, TabID: own})
	a.host.Notify(wire.Notice{Type: wire.BrowserLost, ProfileID: "bob"})
	a.host.Notify(wire.Notice{Type: wire.BrowserLost, ProfileID: wire.Operator})
	a.notify(own, wire.Notice{Type: wire.TabOpened, TabID: popup, OpenerID: foreign})
	a.notify(own, wire.Notice{Type: wire.HostBlocked, TabID: foreign})
	h.where(own)

	want := []wire.Notice{{Type: wire.TabOpened, ProfileID: "ann", TabID: popup}, {Type: wire.HostBlocked, ProfileID: "ann"}}
	if got := h.Notices(func(wire.Notice) bool { return true }); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := h.where(popup) + h.where(foreign) + h.where(operators); got != "ablocal" {
		t.Errorf("the tabs are at %s", got)
	}
}

func TestANodeCannotChooseWhereTheHubWrites(t *testing.T) {
	t.Parallel()
	_, options, h := start(t, longLease)
	h.add(options, 1, &puppet{name: "a", run: func(_ context.Context, job wire.Job) (wire.Outcome, error) {
		return wire.Outcome{Files: job.Files}, nil
	}})
	job := wire.Job{TabID: h.agent("bob"), Command: "responsive", Dir: "/files", Args: wire.Args{"prefix": {"/src/shot"}}}
	for name, allowed := range map[string]bool{
		"/src/shot-mobile.png": true, "/files/a.png": true,
		"/src/Makefile": false, "Makefile": false, "/src/shot/../Makefile": false, "/files-other/a": false,
	} {
		job.Files = []wire.File{{Name: name}}
		if outcome, err := h.Run(t.Context(), job); (err == nil) != allowed || (len(outcome.Files) == 1) != allowed {
			t.Errorf("%s: got %+v, %v", name, outcome, err)
		}
	}
}
