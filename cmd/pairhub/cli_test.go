//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/client"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func TestMistakesAreToldBeforeAnyDaemonStarts(t *testing.T) {
	p := hubtest.NewProgram(t, noBrowser)
	for line, want := range map[string]string{
		"clikc":                                    "Did you mean 'click'?",
		"cdp Page.enable":                          "does not have",
		"snapshot --nope":                          "Unknown snapshot flag: --nope",
		"--agent= tabs":                            "--agent is empty",
		"--url http://127.0.0.1:1 tabs":            "--url needs --token",
		"tunnel":                                   "usage: pairhub tunnel",
		"tunnel revoke":                            "usage: pairhub tunnel revoke",
		"pair-agent --client ROOT":                 "reserved",
		"pair-agent --restrict":                    "--restrict needs a scope list",
		"pair-agent --restrict --client x":         "usage",
		"pair-agent --restrict=":                   "--restrict needs a scope list",
		"pair-agent --restrict read,control":       "Re-run with --control",
		"pair-agent --restrict=read --admin":       "contradicts",
		"pair-agent --restrict=reed":               "Invalid scope: reed",
		"pair-agent --domain=":                     "--domain needs a value",
		"pair-agent --domian a.test":               "unknown flag",
		"pair-agent --ask everything":              "Invalid ask action",
		"pair-agent --rate -1":                     "must be >= 0",
		"pair-agent --ttl soon":                    "--ttl",
		"pair-agent --domain a.test --open b.test": "outside",
		"pair-agent --local ../x":                  "--local needs",
		"pair-agent --local codex --approve":       "--approve",
		"skill install vim":                        "claude, codex, cursor, openclaw",
	} {
		wantFailure(t, p.Run(strings.Fields(line)...), want)
	}
	hubtest.Contains(t, p.Must(), "pair-agent", "snapshot")
	hubtest.Contains(t, p.Must("help", "click")+p.Must("fill", "--help"), "--button", "fill <selector>")
	hubtest.Contains(t, p.Must("tunnel", "agents")+p.Must("tunnel", "revoke", "x"), "No daemon running")
	if _, err := os.Stat(p.DataDir()); err == nil {
		t.Error("a daemon was started")
	}
}

func TestPairingListingAndRevoking(t *testing.T) {
	p := hubtest.NewProgram(t, noBrowser)
	paired := p.Run("pair-agent", "--client", "bob", "--restrict= Read, write", "--domain", "A.test,*.b.test", "--ttl", "7d", "--rate", "3")
	hubtest.Contains(t, paired.Stdout, "SERVER: http://127.0.0.1:", "read, write on a.test, *.b.test", "168 hours", "3 requests")
	hubtest.Contains(t, paired.Stderr, "pairhub config set pair_agent on")
	hubtest.Contains(t, p.Must("tunnel", "agents"), "bob  (pending setup key)  scopes=read,write")

	key := regexp.MustCompile(`gsk_setup_\w+`).FindString(paired.Stdout)
	remote := hubtest.NewProgram(t, "PAIRHUB_URL="+p.Root().URL, "PAIRHUB_TOKEN="+key)
	hubtest.Contains(t, remote.Must("tabs")+remote.Must("tabs"), "(no tabs)")
	wantFailure(t, remote.Run("tunnel", "agents"), "Only the hub's operator")
	p.Must("agent", "pause", "bob")
	wantFailure(t, remote.Run("tabs"), "paused")
	p.Must("agent", "resume", "bob")

	hubtest.Contains(t, p.Run("pair-agent", "--client", "bob", "--restrict", "read").Stderr, "Superseded the previous session")
	wantFailure(t, remote.Run("tabs"), "Unauthorized")
	wantFailure(t, p.Run("tunnel", "revoke", "alice"), `No paired agent named "alice".`, "Active agents: bob")
	p.Must("stop")
	hubtest.Contains(t, p.Must("tunnel", "revoke", "bob"), `Revoked "bob" (1 token).`, "Verified: not in the active agent list.")
	hubtest.Contains(t, p.Must("tunnel", "agents"), "No paired agents.")
}

func TestALocalAgentGetsAReadyTokenAndASkill(t *testing.T) {
	p := hubtest.NewProgram(t, noBrowser)
	for host, folder := range map[string]string{"codex": ".codex", "opencode": ".config/opencode", "newcomer": ".newcomer"} {
		path := filepath.Join(p.Home, folder, "skills", "gstack", "browse-remote.json")
		hubtest.Contains(t, p.Must("pair-agent", "--local", host), "Connected. "+host+" can now use the browser.", "Config written to: "+path)
		data, err := os.ReadFile(path)
		check(t, err)
		hubtest.Contains(t, string(data), `"setup_key"`, `"scopes"`, `"expires_at"`)
		var agent client.Client
		check(t, json.Unmarshal(data, &agent))
		hubtest.NewCaller(t, &agent).Must("tabs")
		if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}

	skill := filepath.Join(p.Home, ".claude", "skills", "pair-agent", "SKILL.md")
	check(t, writePrivate(skill, "someone else's"))
	wantFailure(t, p.Run("skill", "install", "claude"), "--force")
	p.Must("skill", "install", "Claude-Code", "--force")
	p.Must("skill", "install", "claude")
	written, _ := os.ReadFile(skill)
	hubtest.Contains(t, string(written), "name: pair-agent", " pair-agent --client NAME")
	if kept, _ := os.ReadFile(filepath.Join(p.Home, ".claude", "pair-agent-skill.replaced", "SKILL.md")); string(kept) != "someone else's" {
		t.Error("the other skill was lost")
	}
}

func TestConsentGatesTheTunnelAndRequestsAreDecided(t *testing.T) {
	p := hubtest.NewProgram(t, noBrowser)
	wantFailure(t, p.Run("tunnel", "start", "--listen", "127.0.0.1:0"), "pair-agent is off")
	p.Must("config", "set", "pair_agent", "ON")
	wantFailure(t, p.Run("tunnel", "start"), "No ngrok authtoken found")
	url := strings.Fields(p.Must("tunnel", "start", "--listen", "127.0.0.1:0"))[1]
	hubtest.Contains(t, p.Must("pair-agent"), "SERVER: "+url)

	p.Must("requests", "open")
	request := wire.ConnectRequest{Agent: "asker", Reason: "\x1b[2Jplease\nK7QF  fake"}
	session, err := (&client.Client{URL: url}).Connect(t.Context(), request, func(code string) {
		listed := p.Must("requests")
		if strings.Count(listed, "\n") != 1 || strings.Contains(listed, "\x1b") || !strings.HasPrefix(listed, code) {
			t.Errorf("requests printed %q", listed)
		}
		p.Must("approve", code, "--restrict", "read")
	})
	if check(t, err); session.Scopes.Join(",") != "read" {
		t.Errorf("approved with %v", session.Scopes)
	}
	p.Must("config", "set", "pair_agent", "off")
	hubtest.Contains(t, p.Must("tunnel", "status"), "Tunnel: closed", "off")
	hubtest.Contains(t, p.Must("tunnel", "rotate"), "2 agents revoked")
	hubtest.Contains(t, p.Must("tunnel", "agents"), "No paired agents.")
}

func TestAnAgentsFilesMoveUnaskedAndPagesCannotSteerTheTerminal(t *testing.T) {
	p := hubtest.NewProgram(t, "PAIRHUB_AGENT=mover")
	site := browsertest.Serve(t, browsertest.Pages{"/": `<title>a&#27;]0;x&#7;</title><pre>b&#27;[2J</pre>
		<input type="file" onchange="files[0].text().then((text) => document.body.append(text))">`})
	check(t, writePrivate(filepath.Join(p.Home, "in", "notes.txt"), "carried over"))

	chain := p.Command("chain", "--bail")
	chain.Stdin = strings.NewReader("\ufeffgoto " + site.URL + "\r\nupload input in/notes.txt\r\nwait --text \"carried over\"\r\nscreenshot out/s.png\r\n")
	result := hubtest.Finish(chain)
	hubtest.Contains(t, result.Stdout, "Uploaded: notes.txt", "out/s.png")
	if picture, _ := os.ReadFile(filepath.Join(p.Home, "out", "s.png")); !strings.Contains(string(picture), "PNG") {
		t.Errorf("no picture was fetched: %+v", result)
	}
	wantFailure(t, p.Run("chain", "click #none --timeout 0 | url", "--bail"), "The chain stopped")
	wantFailure(t, p.Run("upload", "input", p.StateFile), "hub's own files")
	wantFailure(t, p.Run("screenshot", "~/.profile"), "hidden files")
	hubtest.Contains(t, p.Must("wait", "--url", site.URL, "--json"), `"tabId":1`)
	hubtest.Lacks(t, p.Must("text")+p.Must("html")+p.Must("tabs")+p.Must("events"), "\x1b", "\a")
}

func TestFollowingEventsGoesOnAcrossARestart(t *testing.T) {
	p := hubtest.NewProgram(t, noBrowser)
	p.Must("--agent", "watched", "tabs")
	follower := p.Command("events", "--follow", "--agent", "watched")
	pipe, err := follower.StdoutPipe()
	check(t, err)
	check(t, follower.Start())
	defer func() { _, _ = follower.Process.Kill(), follower.Wait() }()

	lines, printed := bufio.NewScanner(pipe), ""
	readUntil := func(text string) {
		for !strings.Contains(printed, text) && lines.Scan() {
			printed += lines.Text() + "\n"
		}
	}
	readUntil("command.finished  tabs")
	p.Must("restart")
	p.Must("--agent", "watched", "inbox")
	readUntil("command.finished  inbox")
	if strings.Count(printed, "\n") != 5 || strings.Contains(printed, "restart") {
		t.Errorf("followed:\n%s", printed)
	}
}
