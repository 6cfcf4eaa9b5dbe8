package web_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/go-rod/rod/lib/proto"

	bt "pairhub/browser/browsertest"
	"pairhub/extension"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func fetch(t *testing.T, method, address, token, body string) (int, http.Header, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	bt.OK(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	bt.OK(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	bt.OK(t, err)
	return response.StatusCode, response.Header, string(content)
}

// dialUI opens the UI's socket as a page of that origin would.
func dialUI(t testing.TB, server, origin, token string) (*websocket.Conn, error) {
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}
	conn, _, err := websocket.Dial(hubtest.Context(t), server+"/ui/socket", options) //nolint:bodyclose // Dial closes it.
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	return conn, wsjson.Write(t.Context(), conn, map[string]string{"token": token})
}

func uiToken(t testing.TB, h *hubtest.Hub) string {
	_, ticket, _ := strings.Cut(signInLink(t, h), "#ticket=")
	token, err := h.Hub.Redeem(ticket)
	bt.OK(t, err)
	return token
}

func TestATicketSignsOneTabInAndLeavesNoTrace(t *testing.T) {
	h := hubtest.Start(t)
	link := signInLink(t, h)
	p := blankPage(t)
	p.open(link)
	p.awaitState("live")
	var history proto.PageGetNavigationHistoryResult
	bt.OK(t, p.Do(t.Context(), proto.PageGetNavigationHistory{}, &history))
	for _, entry := range history.Entries {
		hubtest.Lacks(t, entry.URL, "ticket")
	}
	if stored := eval[string](p, "[localStorage.length, document.cookie, sessionStorage.length].join()"); stored != "0,,1" {
		t.Errorf("localStorage, cookies and sessionStorage hold %s", stored)
	}
	eval[any](p, "window.earlier = true")
	p.do(proto.PageReload{})
	p.until("!window.earlier && document.body.dataset.state === 'live'")

	second := blankPage(t)
	second.open(link)
	second.sees("#signed-out", "already used", "pairhub dashboard")

	_, err := h.Root.Rotate(t.Context())
	bt.OK(t, err)
	p.awaitState("signed-out")
	p.until("document.getElementById('app').childElementCount === 0")
}

func TestNoAgentsCredentialOpensTheUIOrApproves(t *testing.T) {
	h := hubtest.Start(t)
	pairing, err := h.Root.Pair(t.Context(), wire.PairRequest{})
	bt.OK(t, err)
	tokens := []string{"", pairing.SetupKey}
	for _, policy := range []wire.TabPolicy{wire.OwnTabs, wire.SharedTabs} {
		for _, scope := range wire.AllScopes {
			request := wire.PairRequest{ClientID: fmt.Sprint(policy, scope), Scopes: wire.Scopes{scope}, TabPolicy: policy}
			session, err := h.Root.Mint(t.Context(), request)
			bt.OK(t, err)
			tokens = append(tokens, session.Token)
		}
	}
	waiting := askToPair(t, h.URL, wire.ConnectRequest{Agent: "waiting"})

	for _, token := range tokens {
		for _, route := range []string{"GET /ui/export", "POST /ui/session", "POST /requests/" + waiting.code + "/approve"} {
			method, path, _ := strings.Cut(route, " ")
			if status, _, _ := fetch(t, method, h.URL+path, token, token); status != 401 && status != 403 {
				t.Errorf("%s answered %d", route, status)
			}
		}
		conn, err := dialUI(t, h.URL, h.URL, token)
		bt.OK(t, err)
		_ = wsjson.Write(t.Context(), conn, map[string]any{
			"type": "act", "id": 1, "action": "approve", "fields": "scopes=read&code=" + waiting.code,
		})
		if _, message, err := conn.Read(hubtest.Context(t)); websocket.CloseStatus(err) != 4401 {
			t.Errorf("the socket gave %q, %v", message, err)
		}
	}
	if requests, _ := h.Root.Requests(t.Context()); len(requests) != 1 {
		t.Errorf("the waiting requests are %v", requests)
	}
}

func TestTheUIIsOnlyForItsOwnOriginsOnTheLocalListener(t *testing.T) {
	h := hubtest.Start(t)
	token := uiToken(t, h)
	for origin, admitted := range map[string]bool{
		h.URL: true, extension.Origin: true,
		"chrome-extension://" + strings.Repeat("a", 32): false, extension.Origin + "a": false,
		"http://" + extension.ID: false, "http://a.localhost": false, "null": false,
	} {
		if _, err := dialUI(t, h.URL, origin, token); admitted != (err == nil) {
			t.Errorf("origin %s: %v", origin, err)
		}
	}
	for _, path := range []string{"/", "/ui/export", "/ui/socket", "/ui/assets/main.js"} {
		if status, _, _ := fetch(t, "GET", h.TunnelURL+path, token, ""); status != http.StatusNotFound {
			t.Errorf("the tunnel answered %s with %d", path, status)
		}
	}

	h.Pair(wire.PairRequest{ClientID: "codex"})
	_, header, shell := fetch(t, "GET", h.URL, "", "")
	hubtest.Lacks(t, shell, "codex", "gsk_", "//")
	hubtest.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	hubtest.Lacks(t, header.Get("Content-Security-Policy"), "unsafe", "*", "http")
}

func TestAnAgentInThePersonsProfileCannotReachTheDashboard(t *testing.T) {
	h := hubtest.Start(t)
	site := bt.Serve(t, bt.Pages{"/": "<p>A page</p>"})
	h.Root.Must("goto", signInLink(t, h))
	h.Root.Must("wait", "#wall")
	for _, policy := range []wire.TabPolicy{wire.OwnTabs, wire.SharedTabs} {
		agent := h.Pair(wire.PairRequest{ClientID: string(policy), TabPolicy: policy, Control: true})
		agent.Must("newtab", site.URL)
		hubtest.Lacks(t, agent.Must("tabs"), h.URL, "pairhub")
		agent.Fails(wire.CodeTabNotOwned, "tab", "1")
		for _, address := range []string{h.URL, extension.Origin + "/index.html"} {
			if _, err := agent.Run("goto", address); err == nil {
				t.Errorf("an agent with %s tabs opened %s", policy, address)
			}
		}
		hubtest.Contains(t, agent.Must("js", fmt.Sprintf("await fetch(%q).then(() => 'read', () => 'kept out')", h.URL)), "kept out")

		// A page can lead there too. The tab then shows an error, or stops being the agent's.
		_, _ = agent.Run("js", fmt.Sprintf("location.href = %q", h.URL))
		eventually(t, func() string {
			reply, _ := agent.Run("html")
			hubtest.Lacks(t, reply.Result, `id="app"`)
			return unless(!strings.Contains(reply.Result, "A page"), "the tab never left")
		})
	}
}
