//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"pairhub/hub/hubtest"
)

func TestDoctorPassesAWellMachineAndStartsNothing(t *testing.T) {
	const secret = "2abcSECRETtoken"
	p := hubtest.NewProgram(t, "NGROK_AUTHTOKEN="+secret)
	report := p.Must("doctor")
	hubtest.Contains(t, report, "ok    browser", "Chrome/", "sandbox", "ok    port", "ok    stores", "pair_agent on", "ok    ngrok")
	if _, err := os.Stat(p.DataDir()); err == nil {
		t.Error("the doctor made a data folder")
	}

	p.Env = append(p.Env, noBrowser)
	p.Must("status")
	running := p.Must("doctor", "--json")
	hubtest.Contains(t, running, fmt.Sprintf("on port %d answers", p.State().Port))
	hubtest.Lacks(t, report+running, secret, p.State().Token, "\x1b")
	check(t, json.Unmarshal([]byte(running), new(struct{ Checks []finding })))
}

func TestDoctorSaysHowToMendEachFault(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	browser := filepath.Join(t.TempDir(), "browser")
	check(t, os.WriteFile(browser, []byte("#!/bin/sh\necho 'No usable sandbox!' >&2\nexit 1\n"), 0o700))
	p := hubtest.NewProgram(t, "PAIRHUB_CHROMIUM="+browser, fmt.Sprint("BROWSE_PORT=", taken.Addr().(*net.TCPAddr).Port),
		"GSTACK_PAIR_AGENT=maybe", "NGROK_AUTHTOKEN=two SECRET words", "BROWSE_TUNNEL=perhaps")
	result := p.Run("doctor")
	wantFailure(t, result, "Some checks failed")
	hubtest.Contains(t, result.Stdout, "fail  settings  BROWSE_TUNNEL", "fail  sandbox", "chromium-sandbox",
		"fail  port", "set BROWSE_PORT", "fail  consent", "Set it to on or off", "fail  ngrok", "Copy the token alone")
	hubtest.Lacks(t, result.Stdout, "SECRET")
	hubtest.Contains(t, p.Must("doctor", "--browser-path"), browser)
}

func TestCompletionVersionAndHelpNeedNoDaemon(t *testing.T) {
	p := hubtest.NewProgram(t)
	for _, shell := range []string{"bash", "zsh", "fish"} {
		hubtest.Contains(t, p.Must("completion", shell), "__complete")
	}
	hubtest.Contains(t, p.Must("__complete", "sn"), "snapshot")
	hubtest.Contains(t, p.Must("__complete", "pair-agent", "--sh"), "--share-logins")
	hubtest.Contains(t, p.Must("--version"), "pairhub version dev")
	hubtest.Contains(t, p.Must("--help"), "Examples:", "doctor")
	if state, _ := p.Running(); state != nil {
		t.Error("a daemon started")
	}
}
