package browser_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"
	"go.uber.org/goleak"

	"pairhub/browser"
	bt "pairhub/browser/browsertest"
	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

func TestAFailedLaunchSaysWhy(t *testing.T) {
	script := writeFile(t, "browser", []byte("#!/bin/sh\necho 'FATAL: No usable sandbox!' >&2\nexit 3\n"))
	_, local := bt.Launch(t, browser.Options{Path: script})
	failure := wire.AsError(local.Start(t.Context()))
	bt.Equal(t, failure.Code, wire.CodeUnavailable)
	bt.Contains(t, failure.Message+failure.Hint, "exit status 3", "No usable sandbox", "user namespaces")

	_, local = bt.Launch(t, browser.Options{Path: script + "-absent"})
	bt.Contains(t, wire.AsError(local.Start(t.Context())).Message, "did not start", "no such file")
}

func TestTheOperatorsProfileOutlivesTheBrowserAndItsLock(t *testing.T) {
	site, dir := bt.SignInSite(t), t.TempDir()
	b, local := bt.Launch(t, browser.Options{DataDir: dir})
	tab := b.Operator(t).OpenTab()
	tab.Must("goto", site.URL+"/in?ann")
	tab.Must("js", "document.cookie = 'kept=1; max-age=1000'")
	bt.Equal(t, loginsOf(t, tab.Profile).Storage, nil)
	bt.Equal(t, loginsOf(t, tab.Profile, "127.0.0.1").Storage[site.URL]["user"], "ann")
	local.Close()
	bt.Equal(t, len(tab.Notices(wire.TabClosed))+len(tab.Notices(wire.BrowserLost)), 0)
	bt.Equal(t, wire.HasCode(local.Start(t.Context()), wire.CodeUnavailable), true)

	bt.OK(t, os.Symlink("another-machine-1234", filepath.Join(dir, "profile", "SingletonLock")))
	leftover := filepath.Join(dir, "scratch", "leftover")
	bt.OK(t, os.WriteFile(leftover, nil, 0o600))
	b, _ = bt.Launch(t, browser.Options{DataDir: dir})
	bt.OK(t, b.OpenProfile(t.Context(), wire.Profile{ID: wire.Operator}))
	bt.Equal(t, loginsOf(t, b.Operator(t), "127.0.0.1").Storage[site.URL]["user"], "ann")
	tab = b.Operator(t).OpenTab()
	tab.Must("goto", site.URL+"/who")
	bt.Equal(t, tab.Read("text"), "[kept=1] ann")
	_, err := os.Stat(leftover)
	bt.Equal(t, os.IsNotExist(err), true)
}

func TestNothingIsLeftOfTabsAndProfilesThatHaveGone(t *testing.T) {
	others := goleak.IgnoreCurrent()
	dir := t.TempDir()
	b, local := bt.Launch(t, browser.Options{DataDir: dir})
	t.Run("use", func(t *testing.T) {
		site := bt.Serve(t, bt.Pages{"/": `<input type=file><a href=/ target=_blank>Go</a>`}.With("/f", attachment("f", "x")))
		tab := b.NewProfile(t, wire.Rules{}).OpenTab()
		tab.Files["up"] = []byte("x")
		for _, step := range [][]string{{"goto", site.URL}, {"upload", "input", "up"}, {"click", "a"}, {"goto", site.URL + "/f"}} {
			tab.Must(step[0], step[1:]...)
		}
		tab.Await(wire.DownloadFinished)
	})
	bt.Equal(t, local.Held(), 0)
	bt.OK(t, filepath.WalkDir(filepath.Join(dir, "scratch"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(path, "crashes") {
			t.Errorf("%s is left", path)
		}
		return err
	}))
	local.Close()
	goleak.VerifyNone(t, others)
}

func TestTheOperatorGoesThroughAnUpstreamProxyWithItsPassword(t *testing.T) {
	upstream := bt.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" || r.Host != "203.0.113.1:80" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		conn, tunnel, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		if _, err := http.ReadRequest(tunnel.Reader); err == nil {
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 7\r\nConnection: close\r\n\r\nproxied")
		}
	}))
	proxy, _ := url.Parse(strings.Replace(upstream.URL, "//", "//me:pw@", 1))
	b, _ := bt.Launch(t, browser.Options{Proxy: proxy})
	for _, tab := range []*bt.Tab{b.Operator(t).OpenTab(), b.NewProfile(t, wire.Rules{}).OpenTab()} {
		// An address for documentation, which needs no look-up and which only the stand-in hears of.
		tab.Must("goto", "http://203.0.113.1/")
		bt.Equal(t, tab.Read("text"), "proxied")
	}
}

func TestAHeadedBrowserKeepsTheContract(t *testing.T) {
	bt.VirtualDisplay(t)
	contract(t, browser.Options{Headed: true})
}

func TestThePersonsTabsAreReportedAndKeepTheFocus(t *testing.T) {
	bt.VirtualDisplay(t)
	site := bt.Serve(t, bt.Pages{"/": "<input>", "/alert": "<script>alert('Hello')</script>"})
	b, local := bt.Launch(t, browser.Options{Headed: true})
	launched := make(chan *chromium.Session, 1)
	local.AfterLaunch(func(_ context.Context, session *chromium.Session) { launched <- session })
	bt.OK(t, local.Start(t.Context()))
	session, person := <-launched, b.Operator(t)
	bt.Equal(t, person.Await(wire.TabOpened).URL, "about:blank")

	// The person's tab is read behind the back of Local, which would emulate focus in it.
	var opened proto.TargetCreateTargetResult
	bt.OK(t, session.Do(t.Context(), proto.TargetCreateTarget{URL: site.URL}, &opened))
	b.Host.Await(t, func(n wire.Notice) bool { return n.Type == wire.TabOpened && n.URL == site.URL+"/" })
	var attached struct{ SessionID string }
	bt.OK(t, session.Do(t.Context(), proto.TargetAttachToTarget{TargetID: opened.TargetID, Flatten: true}, &attached))
	hasFocus := func() bool {
		var reply struct{ Result struct{ Value bool } }
		request := proto.RuntimeEvaluate{Expression: "document.hasFocus() && !document.hidden"}
		bt.OK(t, session.Attached(attached.SessionID).Do(t.Context(), request, &reply))
		return reply.Result.Value
	}
	var tabs []*bt.Tab
	for _, p := range []*bt.Profile{b.NewProfile(t, wire.Rules{}), person} {
		tab := p.OpenTab()
		tab.Must("goto", site.URL)
		tab.Must("fill", "input", "typed")
		tab.Must("screenshot")
		bt.Equal(t, hasFocus(), true)
		tabs = append(tabs, tab)
	}
	bt.Equal(t, len(person.Notices(wire.TabOpened)), 2)
	bt.Equal(t, tabs[1].Read("focus"), "Browser window activated.")

	bt.OK(t, session.Do(t.Context(), proto.TargetCreateTarget{URL: site.URL + "/alert"}, nil))
	alert := person.Await(wire.DialogOpened)
	person.Tab(alert.TabID).Must("dialog-accept")

	session.Send(proto.BrowserClose{})
	bt.Equal(t, person.Await(wire.BrowserLost).TabsGone, true)
}

func TestThePersonsDownloadsStayInTheirOwnFolder(t *testing.T) {
	bt.VirtualDisplay(t)
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	site := bt.Serve(t, attachment("mine.txt", "mine"))
	b, local := bt.Launch(t, browser.Options{Headed: true})
	saved := make(chan string, 2)
	local.AfterLaunch(func(_ context.Context, session *chromium.Session) {
		chromium.On(session, "Browser.downloadProgress", func(event *struct{ State, FilePath string }) {
			if event.State == "completed" {
				saved <- event.FilePath
			}
		})
		session.Send(proto.TargetCreateTarget{URL: site.URL})
	})
	bt.OK(t, local.Start(t.Context()))
	bt.Equal(t, <-saved, filepath.Join(home, "Downloads", "mine.txt"))

	// Only what a command has started is the hub's business.
	tab := b.Operator(t).OpenTab()
	tab.Must("goto", site.URL+"/commanded")
	bt.Equal(t, string(tab.Await(wire.DownloadFinished).File.Data), "mine")
	bt.Equal(t, bt.Only(t, tab.Notices(wire.DownloadFinished)).URL, site.URL+"/commanded")
}
