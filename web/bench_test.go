package web_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/time/rate"

	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// keepBusy has each agent loop over snapshot, click and text until the benchmark ends.
func keepBusy(b *testing.B, agents []*hubtest.Caller, pace rate.Limit) *atomic.Int64 {
	var done atomic.Int64
	var working sync.WaitGroup
	b.Cleanup(working.Wait)
	round := []wire.Request{{Command: "snapshot", Args: []string{"-i"}}, {Command: "click", Args: []string{"button"}}, {Command: "text"}}
	for _, agent := range agents {
		working.Go(func() {
			limiter := rate.NewLimiter(pace, 1)
			for i := 0; limiter.Wait(b.Context()) == nil; i++ {
				if _, err := agent.Do(context.Background(), round[i%len(round)]); err != nil {
					b.Error(err)
					return
				}
				done.Add(1)
			}
		})
	}
	return &done
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkDashboard opens the page beside 8 busy agents and 100,000 stored
// events. An agent's default limit is 10 commands a second.
func BenchmarkDashboard(b *testing.B) {
	for _, load := range []struct {
		name string
		pace rate.Limit
	}{{"10 a second", 10}, {"flat out", rate.Inf}} {
		b.Run(load.name, func(b *testing.B) {
			h := hubtest.Start(b)
			record(h, 100_000)
			agents := pairMany(b, h, 8, `<button onclick="this.textContent++">0</button>`)
			p := dashboard(b, h)
			commands := keepBusy(b, agents, load.pace)
			var opens, clicks []float64
			var elements float64
			for b.Loop() {
				eval[any](p, "driver.opened = null")
				p.do(proto.PageReload{IgnoreCache: true})
				p.until("driver.opened")
				opens = append(opens, eval[float64](p, "driver.opened"))
				p.until("driver.seqs().length >= 50 && driver.drawn()")
				time.Sleep(time.Second) // The feed fills meanwhile.
				elements = max(elements, eval[float64](p, "document.querySelectorAll('*').length"))
				clicks = append(clicks, eval[float64](p, "driver.timeClick('.card .more', '.stage')"))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(opens), "open-ms")
			b.ReportMetric(median(clicks), "click-ms")
			b.ReportMetric(elements, "elements")
			b.ReportMetric(float64(commands.Load())/b.Elapsed().Seconds(), "commands/s")
		})
	}
}

// BenchmarkLivePictures reports the frame rate of the slowest picture, for pages that never rest.
func BenchmarkLivePictures(b *testing.B) {
	for _, tabs := range []int{1, 8} {
		b.Run(fmt.Sprint(tabs, " tabs"), func(b *testing.B) {
			h := hubtest.Start(b)
			pairMany(b, h, tabs, restless)
			p := dashboard(b, h)
			p.resize(1440, 1200)
			if tabs == 1 {
				p.press(".card", "More")
			}
			p.until("Object.keys(driver.frames).length === %d && (driver.frames = {})", tabs)
			for b.Loop() {
				time.Sleep(time.Second)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(eval[float64](p, "Math.min(...Object.values(driver.frames))")/b.Elapsed().Seconds(), "frames/s")
		})
	}
}
