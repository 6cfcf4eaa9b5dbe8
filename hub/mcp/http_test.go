package mcp_test

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

const (
	begin = "═══ BEGIN UNTRUSTED WEB CONTENT ═══"
	end   = "═══ END UNTRUSTED WEB CONTENT ═══"
)

var pages = browsertest.Pages{
	"/": `<title>Counter</title><button onclick="n.textContent++">Add</button><p>Count <b id="n">0</b></p>
		<input id="note" aria-label="Note"><input id="file" type="file" aria-label="File"
		onchange="files[0].text().then(text => got.textContent = text)"><p id="got"></p>`,
	"/long": `<pre id="rows"></pre><script>
		rows.textContent = Array.from({length: 12000}, (_, i) => "row " + i + ";").join("\n")</script>`,
}

// fixture is a hub and a site that the subtests of one test share.
type fixture struct {
	*hubtest.Hub
	site *browsertest.Site
}

func newFixture(t *testing.T) fixture { return fixture{hubtest.Start(t), browsertest.Serve(t, pages)} }

// open gives a new agent the site's first page.
func (h fixture) open(t *testing.T) session {
	s := overHTTP(t, h.Pair(wire.PairRequest{}))
	s.must("goto", args{"url": h.site.URL})
	return s
}

func TestArguments(t *testing.T) {
	h := newFixture(t)

	t.Run("text that looks like a flag is typed as it is", func(t *testing.T) {
		s := h.open(t)
		s.must("fill", args{"selector": "#note", "value": "--snapshot=a b", "timeout": nil, "snapshot": false})
		hubtest.Contains(t, s.must("snapshot", args{"interactive": true, "find": ""}), "--snapshot=a b")
		s.must("fill", args{"selector": "#note", "value": ""})
		hubtest.Lacks(t, s.must("snapshot", nil), "--snapshot")
	})

	t.Run("a repeated requestId acts once", func(t *testing.T) {
		s := h.open(t)
		for range 2 {
			s.must("click", args{"selector": "text=Add", "requestId": "once"})
		}
		hubtest.Contains(t, s.must("text", nil), "Count 1")
	})

	t.Run("tabId picks a tab, and only one of the caller's", func(t *testing.T) {
		agent := h.Pair(wire.PairRequest{})
		first := agent.Reply("goto", h.site.URL).TabID
		s := overHTTP(t, agent)
		s.must("newtab", nil)
		hubtest.Contains(t, s.must("read", line("url")), "about:blank")
		hubtest.Contains(t, s.must("read", args{"command": "url", "tabId": first}), h.site.URL)
		hubtest.Contains(t, h.open(t).fails("text", args{"tabId": first}), "tab_not_owned")
	})
}

func TestReplies(t *testing.T) {
	h := newFixture(t)

	t.Run("a failure in the page has its cause and hint", func(t *testing.T) {
		agent := h.Pair(wire.PairRequest{})
		agent.Must("goto", h.site.URL)
		want := agent.Fails(wire.CodeNotFound, "click", "#nothing", "--timeout=0")
		hubtest.Contains(t, overHTTP(t, agent).fails("click", args{"selector": "#nothing", "timeout": 0}),
			"not_found", want.Message, want.Hint)
	})

	t.Run("pictures are images", func(t *testing.T) {
		s := h.open(t)
		s.must("run", line("viewport", "400x300"))
		result := s.call(false, "screenshot", args{"viewport": true})
		hubtest.Lacks(t, textOf(result), "base64")
		for _, c := range []struct {
			result *sdk.CallToolResult
			want   string
		}{
			{result, "[400]"},
			{s.call(false, "run", line("screenshot", "--clip", "0,0,50,50", "corner.png")), "[50]"},
			{s.call(false, "snapshot", args{"annotate": true}), "[400]"},
			{s.call(false, "run", line("responsive")), "[375 768 1280]"},
		} {
			if got := fmt.Sprint(widthsIn(t, c.result)); got != c.want {
				t.Errorf("%s: the widths are %s, want %s", textOf(c.result), got, c.want)
			}
		}
	})

	t.Run("a long reply is paged, and its action runs once", func(t *testing.T) {
		s := h.open(t)
		page := s.must("run", line("chain", "click text=Add | text #n | newtab "+h.site.URL+"/long | text | closetab"))
		cursorIn := regexp.MustCompile(`cursor "(.*)"\.\]$`).FindStringSubmatch
		hubtest.Contains(t, h.open(t).fails("more", args{"cursor": cursorIn(page)[1]}), "No page is kept")
		var rows, count int
		for count = 1; ; count++ {
			inside := false
			for text := range strings.Lines(page) {
				inside = strings.Contains(text, begin) || inside && !strings.Contains(text, end)
				if strings.HasPrefix(text, "row ") && (!inside || text != fmt.Sprintf("row %d;\n", rows)) {
					t.Fatalf("page %d has %q for row %d; inside the envelope: %v", count, text, rows, inside)
				} else if strings.HasPrefix(text, "row ") {
					rows++
				}
			}
			if inside || len(page) > 44<<10 {
				t.Errorf("page %d has %d bytes; ends inside the envelope: %v", count, len(page), inside)
			}
			if cursorIn(page) == nil {
				break
			}
			page = s.must("more", args{"cursor": cursorIn(page)[1]})
		}
		if rows != 12000 || count != 3 {
			t.Errorf("%d rows on %d pages", rows, count)
		}
		first := regexp.MustCompile(`\[(\d+)\]`).FindStringSubmatch(s.must("tabs", nil))[1]
		hubtest.Contains(t, s.must("text", args{"tabId": first}), "Count 1")
	})
}

func TestCallsUnderWay(t *testing.T) {
	h := newFixture(t)

	t.Run("revocation ends a call under way, and refuses the next", func(t *testing.T) {
		agent := h.Pair(wire.PairRequest{})
		s, events := overHTTP(t, agent), agent.Follow()
		ended := make(chan *sdk.CallToolResult)
		go func() {
			result, _ := s.try(hubtest.Context(t), "wait", args{"text": "never", "timeout": 300_000})
			ended <- result
		}()
		events.Await(wire.CommandStarted)
		if _, err := h.Root.Revoke(hubtest.Context(t), agent.Name); err != nil {
			t.Fatal(err)
		}
		if result := <-ended; result == nil || !result.IsError || !strings.Contains(textOf(result), "unauthorized") {
			t.Errorf("the call under way gave %+v", result)
		}
		if _, err := s.try(hubtest.Context(t), "tabs", nil); err == nil || !strings.Contains(err.Error(), "Unauthorized") {
			t.Errorf("the next call gave %v", err)
		}
	})

	t.Run("a call with a requestId outlives its connection, for a repeat to collect", func(t *testing.T) {
		agent := h.Pair(wire.PairRequest{})
		events := agent.Follow()
		agent.Must("handoff")
		const resume = `{"jsonrpc":"2.0","id":1,"method":"tools/call",
			"params":{"name":"run","arguments":{"command":"resume","requestId":"r1"}}}`
		ctx, hangUp := context.WithCancel(hubtest.Context(t))
		dropped := make(chan error)
		go func() {
			_, err := tryPost(ctx, agent, nil, resume)
			dropped <- err
		}()
		events.Await(wire.CommandStarted, func(e wire.Event) bool { return e.Command == "resume" })
		if hangUp(); <-dropped == nil {
			t.Fatal("the call was answered before the person handed back")
		}
		browsertest.OK(t, h.Root.SetPaused(hubtest.Context(t), agent.Name, false))
		hubtest.Contains(t, post(t, agent, nil, resume).body, "RESUMED")
	})

	t.Run("a cancellation ends its own call and no other client's", func(t *testing.T) {
		agent := h.Pair(wire.PairRequest{})
		events := agent.Follow()
		const hello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`
		var sessions [2]string
		var replies [2]chan string
		for i := range sessions {
			tab := agent.Reply("newtab", h.site.URL).TabID
			sessions[i], replies[i] = post(t, agent, nil, hello).header.Get("Mcp-Session-Id"), make(chan string, 1)
			go func() {
				replies[i] <- post(t, agent, map[string]string{"Mcp-Session-Id": sessions[i]}, fmt.Sprintf(
					`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wait",
					"arguments":{"text":"never","timeout":300000,"tabId":%d,"requestId":"r%[1]d"}}}`, tab)).body
			}()
			events.Await(wire.CommandStarted, func(e wire.Event) bool { return e.Command == "wait" })
		}
		post(t, agent, map[string]string{"Mcp-Session-Id": sessions[0]},
			`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		hubtest.Contains(t, <-replies[0], "Error (cancelled)")
		agent.Must("closetab")
		hubtest.Lacks(t, <-replies[1], "Error (cancelled)")
	})
}

func TestAPublicHostPassesOnTheTunnelAlone(t *testing.T) {
	h := hubtest.Start(t)
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	public := map[string]string{"Host": "hub.example.com"}
	hubtest.Contains(t, post(t, h.PairRemote(wire.PairRequest{}), public, list).body, `"name":"snapshot"`)
	hubtest.Contains(t, post(t, h.Pair(wire.PairRequest{}), public, list).body, "unknown Host")
}

type response struct {
	header http.Header
	body   string
}

// post speaks as a client of the protocol's earlier versions does.
func post(t *testing.T, as *hubtest.Caller, headers map[string]string, body string) response {
	answer, err := tryPost(hubtest.Context(t), as, headers, body)
	if err != nil {
		t.Error(err)
	}
	return answer
}

func tryPost(ctx context.Context, as *hubtest.Caller, headers map[string]string, body string) (response, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, as.URL+"/mcp", strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	request.Host = headers["Host"]
	answer, err := withToken(as.Token).RoundTrip(request)
	if err != nil {
		return response{}, err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	return response{answer.Header, string(text)}, err
}

func widthsIn(t *testing.T, result *sdk.CallToolResult) (widths []int) {
	t.Helper()
	for _, content := range result.Content[1:] {
		picture := content.(*sdk.ImageContent)
		size, err := png.DecodeConfig(bytes.NewReader(picture.Data))
		if err != nil || picture.MIMEType != "image/png" {
			t.Fatalf("a picture of type %s: %v", picture.MIMEType, err)
		}
		widths = append(widths, size.Width)
	}
	return widths
}
