package survival

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"pairhub/browser/browsertest"
	"pairhub/hub/daemon"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func only(t *testing.T, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	return browsertest.Only(t, paths)
}

func replace(old, replacement string) func(*testing.T, string) {
	return func(t *testing.T, path string) {
		check(t, os.WriteFile(path, bytes.Replace(read(t, path), []byte(old), []byte(replacement), 1), 0o600))
	}
}

func cutTo(size int64) func(*testing.T, string) {
	return func(t *testing.T, path string) { check(t, os.Truncate(path, size)) }
}

func scramble(t *testing.T, path string) {
	check(t, os.WriteFile(path, bytes.Repeat([]byte{0xa5}, len(read(t, path))), 0o600))
}

func raiseBoltFormat(t *testing.T, path string) {
	db, err := bolt.Open(path, 0o600, nil)
	check(t, err)
	check(t, db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte("format")).Put([]byte("version"), []byte("2")) }))
	check(t, db.Close())
}

func TestADamagedOrNewerStoreStopsTheStartAndStaysAsItIs(t *testing.T) {
	t.Parallel()
	p := hubtest.NewProgram(t, noBrowser, "PAIRHUB_CHROMIUM=/no/such/browser")
	p.Must("status")
	agent := p.Root().PairAt(p.Root().URL, named("agent"))
	// It fails for want of a browser, and leaves a tab and a request id.
	_, err := agent.Do(t.Context(), wire.Request{Command: "newtab", RequestID: "first"})
	wantCode(t, err, wire.CodeUnavailable)
	p.Must("stop")

	const damaged, newer = "is damaged", "Upgrade pairhub"
	raiseJSONFormat, pageSize := replace(`"version":1`, `"version":2`), int64(os.Getpagesize())
	for _, each := range []struct {
		file, message string
		spoil         func(*testing.T, string)
	}{
		{"registry.db", damaged, scramble}, {"registry.db", damaged, cutTo(2 * pageSize)}, {"registry.db", newer, raiseBoltFormat},
		{"events.db", damaged, scramble}, {"events.db", damaged, cutTo(2 * pageSize)}, {"events.db", newer, raiseBoltFormat},
		{"daemon.json", damaged, cutTo(15)}, {"daemon.json", damaged, cutTo(0)}, {"daemon.json", newer, raiseJSONFormat},
		{"agents/*/session.json", damaged, cutTo(15)}, {"agents/*/session.json", newer, raiseJSONFormat},
		{"agents/*/requests", damaged, scramble}, {"agents/*/requests", newer, replace("requests-1", "requests-2")},
	} {
		path := only(t, filepath.Join(p.DataDir(), each.file))
		whole := read(t, path)
		each.spoil(t, path)
		spoilt := read(t, path)

		start := p.Run("status")
		hubtest.Contains(t, start.Stderr, path, each.message)
		hubtest.Contains(t, p.Run("doctor").Stdout, "fail  stores    "+path, each.message)
		if state, _ := p.Running(); start.Exit != 1 || state != nil {
			t.Fatalf("a daemon started although %s %s", each.file, each.message)
		}
		_, err := agent.Run("tabs")
		wantCode(t, err, wire.CodeUnavailable, "Could not reach")
		if !bytes.Equal(read(t, path), spoilt) {
			t.Errorf("%s was overwritten", each.file)
		}
		check(t, os.WriteFile(path, whole, 0o600))
	}

	p.Must("status")
	_, err = agent.Do(t.Context(), wire.Request{Command: "newtab", RequestID: "first"})
	wantCode(t, err, wire.CodeOutcomeUnknown)
	p.Must("stop")
	check(t, os.Remove(p.RegistryFile()))
	p.Must("status")
	agent.Fails(wire.CodeUnauthorized, "tabs")
}

// The files in testdata/format1 are never rewritten: every later version must read them.
func TestFilesOfFormatOneOpenWhole(t *testing.T) {
	t.Parallel()
	h := hubtest.Start(t)
	agent := h.Pair(wire.PairRequest{ClientID: "agent", Control: true})
	_, err := agent.PutFile(t.Context(), "marker", strings.NewReader(""))
	check(t, err)
	h.Stop(true)
	_, err = h.Wait()
	check(t, err)

	site := browsertest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write([]byte("<p>" + r.Header.Get("Cookie") + "<script>document.write(' ', JSON.stringify(localStorage))</script>"))
	}))
	folder := filepath.Dir(filepath.Dir(only(t, filepath.Join(h.Settings.DataDir(), "agents/*/files/marker"))))
	for _, name := range []string{"session.json", "requests", "state-shop.json"} {
		content := strings.ReplaceAll(string(read(t, "testdata/format1/"+name)), "http://127.0.0.1:8080", site.URL)
		check(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	running, err := daemon.Start(h.Settings)
	check(t, err)
	defer running.Close()

	hubtest.Contains(t, agent.Must("tabs"), "[7] Basket", "→ [9] Order", site.URL+"/order")
	hubtest.Contains(t, agent.Must("text"), "session=buyer", `"basket":"sencha"`)
	hubtest.Contains(t, agent.Must("inbox"), "2027-01-02T10:00:00.000Z", "Use the blue card")
	hubtest.Contains(t, agent.Must("snapshot"), "session=buyer")
	_, err = agent.Do(t.Context(), wire.Request{Command: "tabs", RequestID: "first"})
	wantCode(t, err, wire.CodeOutcomeUnknown)
	hubtest.Contains(t, agent.Must("state", "load", "shop"), "1 cookies, 1 pages")
	hubtest.Contains(t, agent.Must("text"), "theme=dark", `"coupon":"spring"`)
	hubtest.Contains(t, agent.Must("url"), site.URL+"/saved")
}
