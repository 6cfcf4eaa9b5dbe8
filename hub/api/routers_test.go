package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"pairhub/hub/api"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

type answer struct {
	status int
	header http.Header
	body   string
}

// ask sends "METHOD url" with a token, a body and pairs of header names and values.
func ask(t *testing.T, line, token, body string, header ...string) answer {
	t.Helper()
	method, url, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(hubtest.Context(t), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for pair := range slices.Chunk(header, 2) {
		if request.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(text)}
}

func (a answer) is(t *testing.T, status int, parts ...string) answer {
	t.Helper()
	if a.status != status {
		t.Errorf("want status %d, got %d: %s", status, a.status, a.body)
	}
	hubtest.Contains(t, a.body, parts...)
	return a
}

func (a answer) field(t *testing.T, name string) string {
	t.Helper()
	var fields map[string]any
	if err := json.Unmarshal([]byte(a.body), &fields); err != nil {
		t.Fatalf("%v in %s", err, a.body)
	}
	value, _ := fields[name].(string)
	return value
}

type route struct{ method, path string }

func routesOf(t *testing.T, router chi.Router) (routes []route) {
	t.Helper()
	err := chi.Walk(router, func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if method != http.MethodConnect && method != http.MethodHead {
			routes = append(routes, route{method, strings.NewReplacer("{name}", "agent", "*", "x").Replace(path)})
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return routes
}

func localRoutes(t *testing.T) []route {
	return routesOf(t, api.Local(nil, nil, http.NotFoundHandler()))
}

var tunnelPaths = []string{"/command", "/connect", "/files/x", "/mcp", "/ws"}

func TestTheTunnelServesItsFivePathsAndNoOther(t *testing.T) {
	var paths []string
	for _, each := range routesOf(t, api.Tunnel(nil, nil)) {
		paths = append(paths, each.path)
	}
	if paths = slices.Compact(slices.Sorted(slices.Values(paths))); !slices.Equal(paths, tunnelPaths) {
		t.Errorf("the tunnel serves %v", paths)
	}

	h := hubtest.Start(t)
	agent := h.PairRemote(wire.PairRequest{ClientID: "agent", Control: true})
	for _, each := range append(localRoutes(t), route{"POST", "/command/../pair"}, route{"GET", "//health"}) {
		line := each.method + " " + h.TunnelURL + each.path
		if slices.Contains(tunnelPaths, each.path) {
			ask(t, line, h.Root.Token, "{}").is(t, http.StatusForbidden, "Root token rejected on tunnel surface")
			continue
		}
		for _, token := range []string{"", agent.Token, h.Root.Token} {
			ask(t, line, token, "{}", "X-Forwarded-For", "127.0.0.1").is(t, http.StatusNotFound, "Not found")
		}
	}
}

func TestEveryRouteRefusesStrangersAndTellsThemNoSecret(t *testing.T) {
	h := hubtest.Start(t)
	agent := h.Pair(wire.PairRequest{ClientID: "agent", Control: true})
	key := ask(t, "POST "+h.URL+"/pair", h.Root.Token, "").field(t, "setup_key")
	refused := func(what string, got answer) {
		t.Helper()
		if got.status != http.StatusUnauthorized && got.status != http.StatusForbidden {
			t.Errorf("%s: got %d %s", what, got.status, got.body)
		}
		hubtest.Lacks(t, got.body, h.Root.Token, "gsk_")
	}
	for _, each := range append(localRoutes(t), route{"GET", "/nothing"}) {
		line := each.method + " " + h.URL + each.path
		refused(line+" for another host", ask(t, line, h.Root.Token, "{}", "Host", "rebound.example"))
		for _, origin := range []string{"https://evil.example", "null", "http://127.0.0.1:1"} {
			refused(line+" from "+origin, ask(t, line, h.Root.Token, "{}", "Origin", origin))
		}
		if slices.Contains([]string{"/health", "/connect", "/", "/ui/x"}, each.path) {
			hubtest.Lacks(t, ask(t, line, "", "{}").body, h.Root.Token, "gsk_")
			continue
		}
		for _, token := range []string{"", key, "gsk_sess_" + strings.Repeat("0", 48), h.Root.Token[1:]} {
			refused(line+" with a bad token", ask(t, line, token, "{}"))
			if slices.Contains(tunnelPaths, each.path) {
				refused(line+" on the tunnel", ask(t, each.method+" "+h.TunnelURL+each.path, token, "{}"))
			}
		}
		if !slices.Contains(tunnelPaths, each.path) && each.path != "/batch" {
			refused(line+" for an agent", ask(t, line, agent.Token, "{}", wire.AgentHeader, ""))
			refused(line+" for a local agent", ask(t, line, h.Root.Token, "{}", wire.AgentHeader, "local"))
		}
	}
	ask(t, "POST "+h.TunnelURL+"/command", agent.Token, `{"command":"help"}`, "Origin", "https://evil.example").is(t, http.StatusForbidden)
	ask(t, "POST "+h.URL+"/command", agent.Token, `{"command":"focus"}`, wire.AgentHeader, "root").is(t, http.StatusForbidden)
}

func TestPairingSpeaksGstacksInterface(t *testing.T) {
	h := hubtest.Start(t)
	root := func(line, body string) answer {
		return ask(t, strings.Replace(line, " ", " "+h.URL, 1), h.Root.Token, body)
	}
	pairing := root("POST /pair", `{"clientId":"a/b %20 ü","domains":[]}`).is(t, 200, `"tunnel_url":null`, `"scopes":["read","write","meta"]`)
	key := pairing.field(t, "setup_key")
	if !regexp.MustCompile(`^gsk_setup_[0-9a-f]{48}$`).MatchString(key) ||
		!regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`).MatchString(pairing.field(t, "expires_at")) {
		t.Errorf("paired with %s", pairing.body)
	}
	root("GET /agents", "").is(t, 200, `"pending":true`)

	connect := "POST " + h.TunnelURL + "/connect"
	token := ask(t, connect, "", `{"setup_key":"`+key+`"}`).is(t, 200, `"clientId"`, `"expiresAt"`, `"tabPolicy":"own-only"`).field(t, "token")
	ask(t, connect, "", "\ufeff{\"setupKey\": \" "+key+" \"}\r\n").is(t, 200, token)
	ask(t, "POST "+h.TunnelURL+"/command", token, `{"command":"tabs"}`).is(t, 200)
	ask(t, connect, "", `{"setup_key":"`+key+`"}`).is(t, 401, "Invalid, expired, or already-used setup key")
	ask(t, connect, "", `{}`).is(t, 400, "Missing setup_key")
	ask(t, connect, "", `{`).is(t, 400, "Invalid request body")
	ask(t, "GET "+h.TunnelURL+"/connect", "", "").is(t, 200, `{"alive":true}`)

	root("POST /pair", `{"scopes":["root"]}`).is(t, 400, "Invalid scope: root. Valid: read, write, admin, meta, control")
	root("POST /pair", `{"clientId":" Root "}`).is(t, 400, "clientId 'root' is reserved")
	root("POST /pair", `{"domain":["a.test"]}`).is(t, 400, "Invalid request body", "domain")
	root("POST /token", `{}`).is(t, 400, "Missing clientId")
	root("POST /token", `{"clientId":"c","expiresSeconds":null}`).is(t, 200, `"expires":null`, `"scopes":["read","write"]`)
	root("DELETE /token/a%2Fb%20%2520%20%C3%BC", "").is(t, 200, `"revoked":"a/b %20 ü"`, `"tabs_released":0`)
	root("DELETE /token/nobody", "").is(t, 404, `Agent \"nobody\" not found`)
	root("GET /nothing", "").is(t, 404)
	root("POST /tunnel/start", "").is(t, 403, "pair-agent is off", "gstack-config set pair_agent on")
	ask(t, "GET "+h.URL+"/health", "", "").is(t, 200, `"status":"healthy"`, `"mode":"launched"`, `"terminalPort":null`)
}

func TestCommandsAnswerInTextOrJSON(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	token, line := h.Pair(wire.PairRequest{ClientID: "agent"}).Token, "POST "+h.URL+"/command"
	opened := ask(t, line, token, `{"command":"newtab","args":["`+shop.URL+`"]}`).is(t, 200, `"tabId":1`, `"owner":"agent"`, `"hint"`)
	plain := ask(t, line, token, `{"command":"url","tabId":1}`).is(t, 200)
	if opened.header.Get("Content-Type") != "application/json" || !strings.HasPrefix(plain.header.Get("Content-Type"), "text/plain") ||
		plain.body != shop.URL+"/" {
		t.Errorf("newtab came as %v, and url as %v %q", opened.header, plain.header, plain.body)
	}
	ask(t, line, token, `{"command":"screenshot"}`, "Accept", "application/json").is(t, 200, `"url":"/files/browse-screenshot.png"`)
	picture := ask(t, "GET "+h.URL+"/files/browse-screenshot.png", token, "").is(t, 200, "PNG")
	if picture.header.Get("Content-Type") != "image/png" || picture.header.Get("Content-Security-Policy") != "sandbox" {
		t.Errorf("the picture came with %v", picture.header)
	}

	ask(t, line, token, `{}`).is(t, 400, `Missing \"command\" field`)
	ask(t, line, token, `{"command":"url","tab_id":1}`).is(t, 400, "tab_id")
	ask(t, line, token, `{"command":"url","args":"x"}`).is(t, 400, "array of strings")
	ask(t, line, token, `{"command":"snapshot","args":["--nope"]}`).is(t, 400, "Unknown snapshot flag: --nope")
	ask(t, line, token, `{"command":"clikc"}`).is(t, 403, "not allowed by your token scope", "Did you mean 'click'?")
	ask(t, line, h.Root.Token, `{"command":"clikc"}`).is(t, 400, "Unknown command: 'clikc'. Did you mean 'click'?")
	ask(t, line, h.Root.Token, `{"command":"cdp"}`).is(t, 400, "does not have", "js")
	ask(t, line, token, `{"command":"closetab","args":[1]}`).is(t, 200, "Closed tab 1")
	ask(t, line, token, `{"command":"url"}`).is(t, 422, `"code":"tab_gone"`)
	ask(t, "POST "+h.URL+"/batch", token, `{"commands":[{"command":"tabs"},{"command":"url"}]}`).
		is(t, 200, `"total":2`, `"succeeded":1`, `"failed":1`, `"status":422`)
	ask(t, "POST "+h.URL+"/batch", token, `{"commands":[]}`).is(t, 400, "non-empty array")

	slow := h.Pair(wire.PairRequest{RateLimit: new(1)}).Token
	for range 100 {
		if got := ask(t, line, slow, `{"command":"tabs"}`); got.status != 200 {
			if got.is(t, 429, "Rate limit exceeded"); got.header.Get("Retry-After") != "1" {
				t.Errorf("Retry-After is %q", got.header.Get("Retry-After"))
			}
			return
		}
	}
	t.Error("the rate limit never held")
}
