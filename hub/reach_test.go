package hub_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func TestAnAllowedSiteLeadsNowhereElseEvenWithALentLogin(t *testing.T) {
	h, allowed, denied := hubtest.Start(t), hubtest.NewShop(t), hubtest.NewShop(t)
	here, there := allowed.At("allowed.localhost"), denied.At("denied.localhost")
	h.Root.SignIn(here, "operator")
	h.Root.SignIn(there, "operator")
	h.Root.Must("goto", "about:blank")
	before := denied.Connections()

	allowed.Mux.Handle("/redirect", http.RedirectHandler(there, http.StatusFound))
	allowed.Mux.Handle("/ways", browsertest.Pages{"/ways": fmt.Sprintf(`<a href=%[1]q>Link</a>
		<button onclick="window.open('%[1]s')">Popup</button><iframe src=%[1]q></iframe>
		<script>
		const failure = (target) => new Promise((resolve) => target.addEventListener("error", resolve));
		const image = Object.assign(new Image(), { src: %[1]q });
		const worker = new Worker(URL.createObjectURL(new Blob(['fetch(%[1]q).catch(() => postMessage(1))'])));
		Promise.all([failure(image), failure(new WebSocket(%[1]q.replace("http", "ws"))),
			new Promise((resolve) => { worker.onmessage = resolve; })]).then(() => document.body.append("All failed"));
		</script>`, there)})

	agent := h.PairRemote(wire.PairRequest{
		ClientID: "agent", Admin: true, Domains: []string{"allowed.localhost"}, ShareLogins: []string{"allowed.localhost"},
	})
	feed := agent.Follow()
	hubtest.Contains(t, agent.Must("goto", here), "lent you their login")
	hubtest.Contains(t, agent.Must("text"), "Signed in as operator")

	hubtest.Contains(t, agent.Fails(wire.CodeDomainBlocked, "goto", there).Hint, "Allowed domains: allowed.localhost")
	hubtest.Contains(t, asJSON(t, agent.Fails(wire.CodeDomainBlocked, "goto", here+"/redirect")), "denied.localhost")
	agent.Fails(wire.CodeDomainBlocked, "download", here+"/redirect")
	told := agent.Must("goto", here+"/ways") + agent.Must("wait", "--text", "All failed")
	hubtest.Contains(t, told, "Blocked host denied.localhost")
	agent.Must("click", "text=Popup")
	feed.Await(wire.CommandStarted, ofCommand("click"))
	feed.Await(wire.HostBlocked)
	reply, err := agent.Run("click", "text=Link")
	hubtest.Contains(t, reply.Result+asJSON(t, err), "denied.localhost")
	if got := denied.Connections() - before; got != 0 {
		t.Errorf("the denied server saw %d connections", got)
	}

	operator := person(t, h)
	needs := operator.Overview().Needs
	if len(needs) != 1 || needs[0].Detail != "denied.localhost" {
		t.Fatalf("the person is asked %+v", needs)
	}
	check(t, operator.Answer(needs[0].ID, true))
	agent.Must("goto", there)
	hubtest.Contains(t, agent.Must("text"), "Signed out")
}

func TestARemoteAgentReachesNothingOnThisMachine(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	secret := filepath.Join(t.TempDir(), "secret.txt")
	check(t, os.WriteFile(secret, []byte("host secret"), 0o600))

	unnamed := h.PairRemote(named("unnamed"))
	unnamed.Fails(wire.CodeDomainBlocked, "goto", shop.URL)
	unnamed.Fails(wire.CodeDomainBlocked, "goto", shop.At("shop.localhost"))
	if shop.Connections() != 0 {
		t.Error("a remote agent reached loopback")
	}

	agent := h.PairRemote(wire.PairRequest{ClientID: "agent", Admin: true, Domains: []string{"127.0.0.1", "*.localhost"}})
	for _, address := range []string{
		"file://" + secret, "FILE://" + secret, "file:" + secret, "chrome://version", "view-source:" + shop.URL,
		"javascript:alert(1)", "data:text/html,hi", " \tchrome://settings", "devtools://devtools/", "about:version",
	} {
		for _, name := range []string{"goto", "newtab", "download"} {
			agent.Fails(wire.CodeForbidden, name, address)
		}
	}
	for _, own := range []string{h.URL, h.TunnelURL} {
		port := own[strings.LastIndexByte(own, ':'):]
		for _, host := range []string{"127.0.0.1", "localhost", "hub.localhost", "2130706433"} {
			agent.Fails(wire.CodeDomainBlocked, "goto", "http://"+host+port+"/health")
		}
	}
	shop.Mux.Handle("/to-hub", http.RedirectHandler(h.URL+"/health", http.StatusFound))
	agent.Fails(wire.CodeDomainBlocked, "goto", shop.URL+"/to-hub")

	shop.Mux.Handle("/upload", browsertest.Pages{"/upload": `<input type="file">`})
	agent.Must("goto", shop.URL+"/upload")
	agent.Fails(wire.CodeMissing, "upload", "input", secret)
	agent.Fails(wire.CodeMissing, "upload", "input", "../session.json")
	agent.Fails(wire.CodeScript, "eval", secret)
	hubtest.Contains(t, agent.Must("screenshot", filepath.Dir(secret)+"/s.png"), "GET /files/s.png")
	if _, err := os.Stat(filepath.Dir(secret) + "/s.png"); err == nil {
		t.Error("an agent wrote to a host path")
	}
}

func TestAnAgentBecomesRemoteWhenItsTokenArrivesOnTheTunnel(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	agent := h.Pair(named("agent"))
	agent.Must("goto", shop.URL)
	agent.URL = h.TunnelURL
	agent.Must("help")
	agent.URL = h.URL
	agent.Fails(wire.CodeDomainBlocked, "goto", shop.URL+"/login")
}

func TestFilesTravelBothWaysWithNoSharedDisk(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	shop.Mux.Handle("/upload", browsertest.Pages{"/upload": `<input type="file" onchange="files[0].text().then((t) => document.body.append(t))">`})
	agent := h.PairRemote(wire.PairRequest{ClientID: "agent", Domains: []string{"127.0.0.1"}})
	feed := agent.Follow()
	agent.SignIn(shop.URL, "buyer")

	told := agent.Must("click", "text=Invoice")
	feed.Await(wire.DownloadFinished)
	hubtest.Contains(t, told+agent.Must("url"), "GET /files/invoice.csv")
	hubtest.Contains(t, agent.Must("download", shop.URL+"/invoice.csv"), "invoice-2.csv")
	file, err := agent.OpenFile(t.Context(), "invoice.csv")
	check(t, err)
	defer file.Close()
	if content, _ := io.ReadAll(file); string(content) != "customer\nbuyer\n" {
		t.Errorf("the invoice holds %q", content)
	}

	_, err = agent.PutFile(t.Context(), "my notes ü.txt", strings.NewReader("sent from afar"))
	check(t, err)
	agent.Must("goto", shop.URL+"/upload")
	agent.Must("upload", "input", `C:\Users\me\my notes ü.txt`)
	agent.Must("wait", "--text", "sent from afar")
	_, err = h.Pair(named("other")).OpenFile(t.Context(), "invoice.csv")
	wantCode(t, err, wire.CodeMissing)
}

func TestTheOperatorsPathsStayInTheirWorkspaceAndTheTemporaryFolder(t *testing.T) {
	h := hubtest.Start(t)
	workspace := t.TempDir()
	h.Root.Workspace, h.Root.Dir = workspace, workspace
	check(t, os.WriteFile(filepath.Join(workspace, "a page.html"), []byte("<h1>Local page</h1>"), 0o600))
	check(t, os.Symlink("/etc", filepath.Join(workspace, "link")))

	h.Root.Must("goto", "file://./a page.html")
	hubtest.Contains(t, h.Root.Must("text"), "Local page")
	hubtest.Contains(t, h.Root.Must("screenshot", "shots/s.png"), filepath.Join(workspace, "shots", "s.png"))
	for _, path := range []string{"/etc/hostname", "link/hostname", "../../../../../etc/hostname", h.Settings.StateFile} {
		h.Root.Fails(wire.CodeForbidden, "load-html", path)
		h.Root.Fails(wire.CodeForbidden, "goto", "file://"+path)
	}
}
