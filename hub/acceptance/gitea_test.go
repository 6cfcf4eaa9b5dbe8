//go:build acceptance

package acceptance

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
)

const login, password = "tester", "tea-for-two-42"

//go:embed testdata/app.ini
var giteaConfig string

// gitea is a fresh server with one user, which lasts as long as its test.
type gitea struct {
	url string
	t   *testing.T
}

func startGitea(t *testing.T) gitea {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("GITEA"), "gitea"))
	if err != nil {
		t.Fatalf("%v: run `make acceptance`, or name Gitea 1.25.5 in GITEA", err)
	}
	me, err := user.Current()
	bt.OK(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	bt.OK(t, err)
	_, port, _ := net.SplitHostPort(free.Addr().String())
	dir := t.TempDir()
	config := filepath.Join(dir, "app.ini")
	bt.OK(t, os.WriteFile(config, []byte(strings.NewReplacer("{user}", me.Username, "{port}", port).Replace(giteaConfig)), 0o600))
	prepare := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"-w", dir, "-c", config}, args...)...)
		// A package may bring its own git.
		cmd.Env = append(os.Environ(), "HOME="+dir, "PATH="+filepath.Dir(program)+string(os.PathListSeparator)+os.Getenv("PATH"))
		return cmd
	}
	for _, args := range [][]string{{"migrate"}, {
		"admin", "user", "create", "--username", login, "--password", password,
		"--email", "tester@example.com", "--must-change-password=false",
	}} {
		if output, err := prepare(args...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s", args[0], err, output)
		}
	}
	bt.OK(t, free.Close())
	server := prepare("web")
	bt.OK(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The test's context has ended it.

	g := gitea{url: "http://127.0.0.1:" + port, t: t}
	hubtest.Eventually(t, "Gitea to answer", func() bool {
		response, err := http.Get(g.url + "/api/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return g
}

func (g gitea) get(url string) string {
	g.t.Helper()
	request, err := http.NewRequestWithContext(hubtest.Context(g.t), http.MethodGet, url, nil)
	bt.OK(g.t, err)
	request.SetBasicAuth(login, password)
	return exchange(g.t, request)
}

func (g gitea) decode(url string, into any) {
	g.t.Helper()
	bt.OK(g.t, json.Unmarshal([]byte(g.get(url)), into))
}

// exchange returns the body of a request that has to succeed.
func exchange(t *testing.T, request *http.Request) string {
	t.Helper()
	response, err := http.DefaultClient.Do(request)
	bt.OK(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	bt.OK(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s\n%s", request.Method, request.URL, response.Status, body)
	}
	return string(body)
}
