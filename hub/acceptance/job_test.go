//go:build acceptance

package acceptance

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

const (
	maxCalls, maxBytes = 16, 14_000

	attachment = "step 1: boil\nstep 2: kettle stays cold\n"
	// An editor that indents or closes brackets by itself would spoil this.
	readme = "# Teapot\n\nBrews tea.\n\n## Use\n\n- Fill (with water)\n  - not \"milk\"\n- Wait\n\n" +
		"```go\nfunc brew() {\n\tboil()\n}\n```\n"
)

// agent has the instruction block and plain HTTP, and counts what it spends.
type agent struct {
	t             *testing.T
	server, token string
	calls, bytes  int
}

func connect(t *testing.T, block string) *agent {
	t.Helper()
	after := func(label string) string {
		_, rest, _ := strings.Cut(block, label)
		return strings.Fields(rest)[0]
	}
	a := &agent{t: t, server: after("SERVER:"), bytes: len(block)}
	var session struct{ Token string }
	reply := a.call(http.MethodPost, after("CONNECT_URL="), a.encode(map[string]string{"setup_key": after("SETUP_KEY=")}))
	bt.OK(t, json.Unmarshal([]byte(reply), &session))
	a.token = session.Token
	return a
}

func (a *agent) encode(value any) string {
	encoded, err := json.Marshal(value)
	bt.OK(a.t, err)
	return string(encoded)
}

func (a *agent) call(method, url, body string) string {
	a.t.Helper()
	request, err := http.NewRequestWithContext(hubtest.Context(a.t), method, url, strings.NewReader(body))
	bt.OK(a.t, err)
	if a.token != "" {
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	reply := exchange(a.t, request)
	a.calls, a.bytes = a.calls+1, a.bytes+len(reply)
	return reply
}

type step = []string

// do runs steps as one chain, all of which has to succeed.
func (a *agent) do(steps ...step) string {
	a.t.Helper()
	request := wire.Request{Command: "chain", Args: []string{a.encode(steps), "--bail"}}
	reply := a.call(http.MethodPost, a.server+"/command", a.encode(request))
	a.t.Log(reply)
	bt.Lacks(a.t, reply, "] ERROR")
	return reply
}

func TestARemoteAgentDoesAWholeJobInGitea(t *testing.T) {
	t.Setenv("GSTACK_PAIR_AGENT", "on")
	site, h := startGitea(t), hubtest.Start(t)
	_, err := h.Root.StartTunnel(t.Context(), wire.TunnelRequest{Listen: "127.0.0.1:0"})
	bt.OK(t, err)
	pairing, err := h.Root.Pair(t.Context(), wire.PairRequest{ClientID: "far", Domains: []string{"127.0.0.1"}})
	bt.OK(t, err)

	a := connect(t, pairing.Instructions)
	doJob(t, a, site.url)
	t.Logf("%d calls, %d bytes read", a.calls, a.bytes)
	if a.calls > maxCalls || a.bytes > maxBytes {
		t.Errorf("the job may take %d calls and %d bytes", maxCalls, maxBytes)
	}

	api := site.url + "/api/v1/repos/tester/teapot"
	bt.Contains(t, site.get(api+"/raw/LICENSE"), "MIT License")
	bt.Equal(t, site.get(api+"/raw/README.md"), readme)
	var issues []struct {
		Title, Body string
		Labels      []struct{ Name string }
		Assets      []struct {
			Name string
			URL  string `json:"browser_download_url"`
		}
	}
	site.decode(api+"/issues", &issues)
	issue := bt.Only(t, issues)
	bt.Equal(t, []string{issue.Title, issue.Body, bt.Only(t, issue.Labels).Name, bt.Only(t, issue.Assets).Name},
		[]string{"Kettle stays cold", "See the log.", "bug", "kettle.log"})
	bt.Equal(t, site.get(issue.Assets[0].URL), attachment)
}

// doJob knows Gitea's addresses and the words on its pages, and none of its markup.
func doJob(t *testing.T, a *agent, site string) {
	repository := site + "/tester/teapot"
	page := a.do(step{"goto", site + "/user/login?redirect_to=/repo/create", "--snapshot"})
	ref := func(words string) string { return hubtest.Ref(t, page, words) }

	page = a.do(
		step{"fill", ref("Username"), login},
		step{"fill", ref(`"Password"`), password},
		step{"click", ref(`[button] "Sign In"`), "--snapshot"})

	page = a.do(
		step{"fill", ref("Repository Name"), "teapot"},
		step{"select", ref(`"Issue Labels"`), "Default"},
		step{"select", ref(`"License"`), "MIT"},
		step{"check", ref("Initialize Repository")},
		step{"click", ref(`"Create Repository"`)},
		step{"goto", repository + "/issues/new", "--snapshot"})

	a.call(http.MethodPut, a.server+"/files/kettle.log", attachment)
	page = a.do(
		step{"fill", ref(`"Title"`), "Kettle stays cold"},
		step{"fill", ref("Leave a comment"), "See the log."},
		step{"select", ref(": Labels"), "bug"},
		step{"upload", ref("Drop files"), "kettle.log"},
		step{"click", ref(`"Create Issue"`)},
		step{"goto", repository + "/_edit/main/README.md"},
		step{"wait", `role=textbox[name*="Editor"]`, "--snapshot"})
	bt.Contains(t, page, "now at "+repository+"/issues/1")

	page = a.do(
		step{"fill", ref(`"Editor content`), readme},
		step{"click", ref(`"Commit Changes"`)},
		step{"goto", repository + "/raw/branch/main/README.md"},
		step{"text"})
	bt.Contains(t, page, "read back", "now at "+repository+"/src/branch/main/README.md", readme)
}
