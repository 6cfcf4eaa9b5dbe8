//go:build soak && unix

package soak

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pairhub/hub/wire"
)

// The log grows until it holds its retention, by default a million events. The
// run lowers that, so as to spend most of its time on a full log.
var keep = flag.Int("keep", 1000, "events that the log retains in the run without kills")

const (
	rounds = 10
	// warmUp is the rounds in which the log, caches and pools fill.
	warmUp = 4
	mb     = 1 << 20
)

// allowances say by how much each reading may rise between the end of the warm-up and the end of the run.
var allowances = map[string]float64{
	// Go keeps the pipes that it relays connections through until a collection.
	"descriptors": 20,
	"goroutines":  5, "heap MB": 2, "daemon MB": 12, "stores MB": 0.5,
	"browser processes": 2, "browser MB": 100, "browser disk MB": 10,
}

func TestNothingGrowsWhileAgentsAndTabsComeAndGo(t *testing.T) {
	w := newWorld(t, fmt.Sprint("PAIRHUB_KEEP_EVENTS=", *keep))
	audience := w.subscribe()
	readings, began := map[string][]float64{}, time.Now()
	for round := range rounds {
		end := began.Add(*duration * time.Duration(round+1) / rounds)
		for i := range *agents {
			w.work.Go(func() {
				for visit := 0; visit == 0 || time.Now().Before(end) && !t.Failed(); visit++ {
					w.visit(fmt.Sprintf("agent%d-%d-%d", i, round, visit))
				}
			})
		}
		w.work.Wait()
		for name, value := range w.measureAtRest() {
			readings[name] = append(readings[name], value)
		}
		if round == warmUp-1 && w.root.Metrics()["pairhub_last_seq"] < float64(*keep) {
			t.Fatal("the log is not full after the warm-up: raise -duration, or lower -keep")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(readings)) {
		series := readings[name]
		t.Logf("%-18s %7.1f", name, series)
		// A leak lifts the lowest readings too; garbage that awaits collection does not.
		settled := series[warmUp:]
		before, after := slices.Min(settled[:len(settled)/2]), slices.Min(settled[len(settled)/2:])
		if after-before > allowances[name] {
			t.Errorf("%s rose from %.1f to %.1f", name, before, after)
		}
	}
	w.checkClicks()
	audience.dismiss()
	w.stop()
}

// visit is the whole life of one agent.
func (w *world) visit(name string) {
	session, err := w.root.Mint(w.t.Context(), wire.PairRequest{ClientID: name, RateLimit: new(0)})
	if err != nil {
		w.t.Errorf("pairing %s: %v", name, err)
		return
	}
	w.figures.add("agents")
	a := &worker{world: w, name: name, hub: w.as(session.Token)}
	a.run("goto", w.site.URL+"/in?"+name)
	for range 1 + rand.N(2) {
		w.figures.add("tabs")
		a.run("newtab")
		for range 3 {
			w.pause(*think)
			a.clickOnce()
			a.run("snapshot", "-i")
		}
		a.run("screenshot")
		if rand.N(4) != 0 { // The rest are left for the revocation to close.
			a.run("closetab")
		}
	}
	if _, err := w.root.Revoke(w.t.Context(), name); err != nil {
		w.t.Errorf("revoking %s: %v", name, err)
	}
}

// measureAtRest reads the sizes when every agent has gone, so that readings compare.
func (w *world) measureAtRest() map[string]float64 {
	time.Sleep(time.Second) // The browser frees a context in its own time.
	http.DefaultClient.CloseIdleConnections()
	time.Sleep(100 * time.Millisecond)
	metrics, browserDir := w.root.Metrics(), filepath.Join(w.DataDir(), "browser")
	processes, resident := w.browserSize()
	return map[string]float64{
		"goroutines": metrics["go_goroutines"], "descriptors": metrics["process_open_fds"],
		"heap MB": metrics["go_gc_heap_live_bytes"] / mb, "daemon MB": metrics["pairhub_memory_bytes"] / mb,
		"stores MB": (sizeOf(w.DataDir()) - sizeOf(browserDir)) / mb, "browser disk MB": sizeOf(browserDir) / mb,
		"browser processes": processes, "browser MB": resident / mb,
	}
}

func (w *world) browserSize() (processes, residentBytes float64) {
	listing, err := exec.Command("ps", "-A", "-ww", "-o", "rss=,args=").Output()
	if err != nil {
		w.t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		if strings.Contains(line, w.DataDir()) {
			kilobytes, _ := strconv.ParseFloat(strings.Fields(line)[0], 64)
			processes, residentBytes = processes+1, residentBytes+kilobytes*1024
		}
	}
	return processes, residentBytes
}

func sizeOf(dir string) (bytes float64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += float64(info.Size())
		}
		return nil
	})
	return bytes
}
