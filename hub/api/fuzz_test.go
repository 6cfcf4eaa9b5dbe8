package api_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"

	"pairhub/browser/chromium"
	"pairhub/hub/api"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

var seeds = []string{
	``, `{}`, `null`, `[]`, "\ufeff{}", `{"command":"tabs"} {}`,
	`{"id":1,"command":"goto","args":["http://a.localhost",2,true],"tabId":1,"requestId":"r"}`,
	`{"id":"a","command":"chain","args":["tabs | click 'a|b' --snapshot","--bail"]}`,
	`{"command":"chain","args":["[[\"fill\",\"@e1\",\"x\"],[\"help\",\"click\"]]"]}`,
	`{"command":"tab-each","args":["screenshot","--clip=0,0,1,1","../a.png"]}`,
	`{"commands":[{"command":"closetab","args":["1"]},{"command":"viewport","args":["1x1"]}],"requestId":"b"}`,
	`{"type":"subscribe","after":18446744073709551615,"agent":"a","once":true,"console":true}`,
	"{\"id\":\"\x89\"}", `{"type":"subscribe","last":3}`, `{"type":"watch","tabId":-1}`, `{"type":"cancel","id":{}}`, `{"type":"auth","token":"x"}`,
	`{"agent":"a","scopes":["read"],"domains":["*.a.localhost"],"reason":"r"}`, `{"setup_key":"k"}`, `{"request":"r"}`,
	`{"clientId":"b","scopes":"read,write","rateLimit":-1,"expiresSeconds":1e99,"ask":["eval"],"tabPolicy":"shared"}`,
}

// startWithNoBrowser makes a hub in which no input can lead to a connection.
func startWithNoBrowser(f *testing.F) *hubtest.Hub {
	f.Setenv(chromium.PathVariable, "/no/such/browser")
	return hubtest.Start(f)
}

func FuzzRequestBodies(f *testing.F) {
	h := startWithNoBrowser(f)
	agent, router := h.Pair(wire.PairRequest{ClientID: "agent", Admin: true}), api.Local(h.Hub, nil, http.NotFoundHandler())
	routes := []struct{ path, token string }{
		{"/command", agent.Token}, {"/batch", agent.Token}, {"/connect", ""}, {"/pair", h.Root.Token},
	}
	for _, seed := range seeds {
		for route := range routes {
			f.Add(uint8(route), []byte(seed))
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, body []byte) {
		route, reply := routes[int(choice)%len(routes)], httptest.NewRecorder()
		request := httptest.NewRequestWithContext(briefly(t), http.MethodPost, h.URL+route.path, bytes.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+route.token)
		request.Header.Set("Accept", "application/json")
		router.ServeHTTP(reply, request)

		var answer struct {
			wire.Error
			SetupKey string `json:"setup_key"`
			Agent    string
		}
		if err := json.Unmarshal(reply.Body.Bytes(), &answer); err != nil {
			t.Fatalf("%s answered %q", route.path, reply.Body)
		}
		if failed := reply.Code >= 400; failed && (answer.Code.Status() != reply.Code || reply.Code == 500 || answer.Message == "") {
			t.Errorf("%s answered %d: %s", route.path, reply.Code, reply.Body)
		}
		hubtest.Lacks(t, reply.Body.String(), h.Root.Token, agent.Token)
		if answer.SetupKey != "" && answer.Agent != agent.Name {
			_, _ = h.Root.Revoke(t.Context(), answer.Agent)
		}
	})
}

// Whatever a message holds, the socket lives on, and nothing is the hub's own fault.
func FuzzSocketMessages(f *testing.F) {
	h := startWithNoBrowser(f)
	agent := h.Pair(wire.PairRequest{ClientID: "agent", Admin: true})
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	var conn *websocket.Conn
	uses := 0
	f.Cleanup(func() {
		if conn != nil {
			_ = conn.CloseNow()
		}
	})
	f.Fuzz(func(t *testing.T, message []byte) {
		ctx := hubtest.Context(t)
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		// A new socket now and then ends the commands that wait.
		if uses++; uses%100 == 1 {
			if conn != nil {
				_ = conn.CloseNow()
			}
			var err error
			//nolint:bodyclose // The library does.
			conn, _, err = websocket.Dial(ctx, h.URL+"/ws", &websocket.DialOptions{
				HTTPHeader: http.Header{"Authorization": {"Bearer " + agent.Token}},
			})
			must(err)
			conn.SetReadLimit(-1)
		}
		must(conn.Write(ctx, websocket.MessageText, message))
		must(conn.Write(ctx, websocket.MessageText, []byte(`{"type":"subscribe"}`)))
		must(conn.Write(ctx, websocket.MessageText, []byte(`{"type":"ping","id":"the end of this input"}`)))
		for answer := (wire.Outbound{}); !strings.Contains(string(answer.ID), "the end of this input"); {
			_, data, err := conn.Read(ctx)
			must(err)
			answer = wire.Outbound{}
			must(json.Unmarshal(data, &answer))
			// A browser drops the connection on a text message that is not UTF-8.
			if answer.Type == "" || answer.Status == http.StatusInternalServerError || !utf8.Valid(data) {
				t.Fatalf("the hub answered %q", data)
			}
		}
	})
}

// briefly ends the commands that wait for the operator.
func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}
