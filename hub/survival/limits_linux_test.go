package survival

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"pairhub/browser/browsertest"
	"pairhub/hub/client"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// memoryCap is the most that the daemon may map for its data. Past it, Go ends the process.
const memoryCap = 768 << 20

// startWithBrowser returns once the browser runs, which would inherit a limit set sooner.
func startWithBrowser(t *testing.T, env ...string) (*hubtest.Program, *hubtest.Caller) {
	p := hubtest.NewProgram(t, env...)
	p.Must("goto", "about:blank")
	return p, p.Root()
}

// setLimit lowers one of the daemon's soft limits until lift is called.
func setLimit(t *testing.T, p *hubtest.Program, resource int, value uint64) (lift func()) {
	var before unix.Rlimit
	pid := p.State().PID
	check(t, unix.Prlimit(pid, resource, nil, &before))
	check(t, unix.Prlimit(pid, resource, &unix.Rlimit{Cur: value, Max: before.Max}, nil))
	return func() { check(t, unix.Prlimit(pid, resource, &before, nil)) }
}

// filler is as much input as is asked for.
type filler struct{}

func (filler) Read(buffer []byte) (int, error) {
	return copy(buffer, bytes.Repeat([]byte{' '}, len(buffer))), nil
}

// open starts a request by hand, and leaves the rest of it to the test.
func open(t *testing.T, caller *hubtest.Caller, line, headers string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(caller.URL, "http://"))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(2*browsertest.Patience)))
	_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\n%s", line, caller.Token, headers)
	check(t, err)
	return conn
}

func wantStatus(t *testing.T, conn net.Conn, status int) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != status {
		t.Errorf("want status %d, got %s", status, response.Status)
	}
}

func TestEveryLimitRefusesUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	p, root := startWithBrowser(t, "PAIRHUB_KEEP_EVENTS=200")
	setLimit(t, p, unix.RLIMIT_DATA, memoryCap)

	// The slow clients wait out their timeouts while the rest runs.
	slowHeaders, slowBody := open(t, root, "GET /health", "X-More: "), open(t, root, "POST /command", "Content-Length: 9\r\n\r\n{")
	mute, err := (&client.Client{URL: root.URL}).Dial(t.Context())
	check(t, err)
	defer mute.Close()
	slowReader := root.Socket()
	for id := range 3 {
		sayCommand(slowReader, id, "js", "'x'.repeat(17 << 20)")
	}
	// It is away for longer than a ping can wait behind a message, and loses nothing.
	readerIsBack := make(chan struct{})
	away := time.AfterFunc(27*time.Second, func() {
		defer close(readerIsBack)
		for range 3 {
			if message, err := slowReader.Receive(t.Context()); err != nil || message.Status != http.StatusOK {
				t.Errorf("a slow reader got %v, %v", message.Error, err)
			}
		}
	})
	defer away.Stop()

	for name, test := range map[string]func(*testing.T, *hubtest.Caller){
		"bodies": testBodies, "messages": testMessages, "in-flight": testInFlight, "sockets": testSockets,
		"uploads": testUploads, "results": testResults, "steps": testSteps, "unread": testUnreadResults,
		"quota": func(t *testing.T, agent *hubtest.Caller) { testQuota(t, p, agent) },
	} {
		t.Run(name, func(t *testing.T) {
			agent := hubtest.NewCaller(t, root.Client).PairAt(root.URL, named(name))
			defer func() {
				_, err := root.Revoke(t.Context(), name)
				check(t, err)
			}()
			test(t, agent)
		})
	}
	t.Run("agents", func(t *testing.T) { testAgents(t, hubtest.NewCaller(t, root.Client)) })
	hubtest.Eventually(t, "the log to shrink to its retention", func() bool { return len(root.Log()) == 200 })

	wantStatus(t, slowBody, http.StatusBadRequest)
	<-readerIsBack
	_, err = io.ReadAll(slowHeaders)
	check(t, err)
	waiting := hubtest.Context(t)
	if _, err := mute.Receive(waiting); err == nil || waiting.Err() != nil {
		t.Error("a socket that never said who it is stays open")
	}
	hubtest.Contains(t, root.Must("status"), "Status: healthy")
}

// None of these sends its body, so a refusal that waited for it would never come.
func testBodies(t *testing.T, agent *hubtest.Caller) {
	for line, limit := range map[string]int{
		"POST /command": wire.MaxRequestBytes, "POST /batch": wire.MaxRequestBytes,
		"POST /connect": 16 << 10, "PUT /files/big": wire.MaxFileBytes,
	} {
		conn := open(t, agent, line, fmt.Sprintf("Expect: 100-continue\r\nContent-Length: %d\r\n\r\n", limit+1))
		wantStatus(t, conn, http.StatusRequestEntityTooLarge)
	}
	for line, limit := range map[string]int64{"POST /command": wire.MaxRequestBytes, "PUT /files/big": wire.MaxFileBytes} {
		endless := open(t, agent, line, "Transfer-Encoding: chunked\r\n\r\nffffffffff\r\n")
		go func() { _, _ = io.CopyN(endless, filler{}, limit+1<<20) }()
		wantStatus(t, endless, http.StatusRequestEntityTooLarge)
	}
	wantStatus(t, open(t, agent, "GET /health", "X-Long: "+strings.Repeat("x", 40<<10)+"\r\n\r\n"),
		http.StatusRequestHeaderFieldsTooLarge)
}

func testMessages(t *testing.T, agent *hubtest.Caller) {
	socket := agent.Socket()
	socket.Say(wire.Inbound{Type: wire.MessagePing, Token: strings.Repeat("x", wire.MaxRequestBytes-100)})
	socket.Until(wire.MessagePong)
	_ = socket.Send(t.Context(), wire.Inbound{Type: wire.MessagePing, Token: strings.Repeat("x", wire.MaxRequestBytes)})
	_, err := socket.Receive(hubtest.Context(t))
	wantCode(t, err, wire.CodeUnavailable, "MessageTooBig")
}

func sayCommand(socket *hubtest.Socket, id int, name string, words ...string) {
	socket.Say(wire.Inbound{ID: fmt.Append(nil, id), Request: wire.Request{Command: name, Args: words}})
}

func testInFlight(t *testing.T, agent *hubtest.Caller) {
	socket := agent.Socket()
	for id := 1; id <= 257; id++ {
		sayCommand(socket, id, "wait", "#never", "--timeout", "300000")
	}
	refusal := socket.Until(wire.MessageResult)
	browsertest.Equal(t, string(refusal.ID), "257")
	wantCode(t, refusal.Error, wire.CodeLimit, "256 commands in flight")
	socket.Close()
	hubtest.Eventually(t, "room for a command", func() bool { _, err := agent.Run("tabs"); return err == nil })

	// Large ones are counted by their size.
	socket = agent.Socket()
	sayCommand(socket, 0, "wait", "#never", "--timeout", "300000")
	for id := 1; id <= 30; id++ {
		sayCommand(socket, id, "type", strings.Repeat("x", 3<<20))
	}
	wantCode(t, socket.Until(wire.MessageResult).Error, wire.CodeLimit, "MB of commands in flight")
}

// A client that asks for large results and reads none must not have them pile up.
func testUnreadResults(t *testing.T, agent *hubtest.Caller) {
	const source, clock = "'x'.repeat(8 << 20)", 12
	socket := agent.Socket()
	stalled := agent.Reply("newtab").TabID
	for range 100 {
		socket.Say(wire.Inbound{Request: wire.Request{Command: "js", Args: []string{source}, TabID: stalled}})
	}
	// Another tab does the same work meanwhile, and gets further.
	agent.Must("newtab")
	for range clock {
		agent.Must("js", source)
	}
	ran := 0
	for _, event := range agent.Log() {
		if event.Type == wire.CommandFinished && event.Command == "js" && event.TabID == stalled {
			ran++
		}
	}
	if ran > 6 {
		t.Errorf("%d results of 8 MB wait for a client that reads none", ran)
	}
}

func testSockets(t *testing.T, agent *hubtest.Caller) {
	for range 32 {
		socket := agent.Socket()
		socket.Say(wire.Inbound{Type: wire.MessagePing})
		socket.Until(wire.MessagePong)
	}
	wantCode(t, agent.Socket().Until(wire.MessageError).Error, wire.CodeLimit, "32 open sockets")
}

func testUploads(t *testing.T, agent *hubtest.Caller) {
	for i := range 4 {
		wantStatus(t, open(t, agent, fmt.Sprint("PUT /files/", i), "Expect: 100-continue\r\nContent-Length: 9\r\n\r\n"),
			http.StatusContinue)
	}
	_, err := agent.PutFile(t.Context(), "fifth", strings.NewReader("x"))
	wantCode(t, err, wire.CodeLimit, "4 uploads")
}

// The store is filled behind the daemon's back, with files that take no room.
func testQuota(t *testing.T, p *hubtest.Program, agent *hubtest.Caller) {
	put := func(name string) error {
		_, err := agent.PutFile(t.Context(), name, strings.NewReader("x"))
		return err
	}
	check(t, put("marker"))
	marker := only(t, filepath.Join(p.DataDir(), "agents/*/files/marker"))
	check(t, os.Truncate(marker, 500<<20-1))
	check(t, put("last"))
	wantCode(t, put("over"), wire.CodeTooLarge, "store is full")
	check(t, put("marker"))
	for i := range 997 {
		check(t, os.WriteFile(fmt.Sprint(marker, i), nil, 0o600))
	}
	check(t, put("thousandth"))
	wantCode(t, put("over"), wire.CodeTooLarge, "1000 files")
}

func testResults(t *testing.T, agent *hubtest.Caller) {
	agent.Fails(wire.CodeTooLarge, "js", fmt.Sprintf("'x'.repeat(%d)", wire.MaxResultBytes+1))
	agent.Fails(wire.CodeTooLarge, "js", "'x'.repeat(200 << 20)")
	if size := len(agent.Must("js", "'x'.repeat(16 << 20)")); size < 16<<20 {
		t.Errorf("a result below the limit came with %d bytes", size)
	}
}

func testSteps(t *testing.T, agent *hubtest.Caller) {
	agent.Must("chain", strings.Repeat("tabs | ", wire.MaxSteps-1)+"tabs")
	_, err := agent.Run("chain", strings.Repeat("tabs | ", wire.MaxSteps)+"tabs")
	hubtest.Contains(t, fmt.Sprint(err), "50")
	_, err = agent.Run("type", make([]string, wire.MaxArgs+1)...)
	hubtest.Contains(t, fmt.Sprint(err), "1000")
}

func testAgents(t *testing.T, root *hubtest.Caller) {
	for i := range 200 {
		_, err := root.Mint(t.Context(), named(fmt.Sprint("agent", i)))
		check(t, err)
	}
	_, err := root.Mint(t.Context(), named("over"))
	wantCode(t, err, wire.CodeLimit, "200")
}

func TestSavesDoNotPileUpBehindASlowBrowser(t *testing.T) {
	t.Parallel()
	_, root := startWithBrowser(t)
	browser := root.BrowserPID()
	if browser == 0 {
		t.Fatal("status names no browser")
	}
	check(t, unix.Kill(browser, unix.SIGSTOP))
	defer func() { check(t, unix.Kill(browser, unix.SIGCONT)) }()
	before, after := root.Metrics()["go_goroutines"], 0.0
	// Each of these makes a save due, and one can start each second.
	for range 8 {
		root.Must("tab", "1")
		time.Sleep(time.Second)
		after = root.Metrics()["go_goroutines"]
	}
	if after > before+3 {
		t.Errorf("goroutines went from %v to %v", before, after)
	}
}

func TestAFullDiskGrantsNothingLosesNothingAndHeals(t *testing.T) {
	t.Parallel()
	p, root := startWithBrowser(t)
	shop := hubtest.NewShop(t)
	agent, leaver := root.PairAt(root.URL, named("agent")), root.PairAt(root.URL, named("leaver"))
	feed := agent.Follow()
	agent.SignIn(shop.URL, "buyer")
	feed.Await(wire.LoginsSaved)
	key, err := root.Pair(t.Context(), named("late"))
	check(t, err)
	_, err = agent.PutFile(t.Context(), "notes", strings.NewReader("kept"))
	check(t, err)
	once := func(id string) error {
		_, err := agent.Do(t.Context(), wire.Request{Command: "js", Args: []string{"window.runs = (window.runs ?? 0) + 1"}, RequestID: id})
		return err
	}
	check(t, once("before"))

	makeRoom := setLimit(t, p, unix.RLIMIT_FSIZE, 0)
	full := []string{"Could not write", "Free some disk space"}
	_, err = root.Mint(t.Context(), named("refused"))
	wantCode(t, err, wire.CodeUnavailable, full...)
	late := &client.Client{URL: root.URL}
	_, err = late.Connect(t.Context(), wire.ConnectRequest{SetupKey: key.SetupKey}, nil)
	wantCode(t, err, wire.CodeUnavailable)
	_, err = agent.PutFile(t.Context(), "notes", strings.NewReader("lost"))
	wantCode(t, err, wire.CodeUnavailable, full...)
	for _, id := range []string{"during", "during too"} {
		wantCode(t, once(id), wire.CodeUnavailable, full...)
	}
	_, err = root.Revoke(t.Context(), "leaver")
	wantCode(t, err, wire.CodeUnavailable)
	leaver.Fails(wire.CodeUnauthorized, "tabs")
	hubtest.Contains(t, agent.Must("js", "'runs: ' + runs"), "runs: 1")
	hubtest.Eventually(t, "status to tell", func() bool { return strings.Contains(root.Must("status"), "Event log: Could not write") })

	makeRoom()
	hubtest.Eventually(t, "the log to heal", func() bool { return strings.Contains(root.Must("status"), "Status: healthy") })
	_, err = late.Connect(t.Context(), wire.ConnectRequest{SetupKey: key.SetupKey}, nil)
	check(t, err)
	p.Must("restart")
	leaver.Fails(wire.CodeUnauthorized, "tabs")
	wantCode(t, once("before"), wire.CodeOutcomeUnknown)
	hubtest.Contains(t, agent.Must("text"), "Signed in as buyer")
	browsertest.Equal(t, string(read(t, only(t, filepath.Join(p.DataDir(), "agents/*/files/notes")))), "kept")
	for i, event := range root.Log() {
		browsertest.Equal(t, event.Seq, uint64(i+1))
	}
}
