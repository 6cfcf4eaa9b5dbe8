package cluster_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pairhub/hub/cluster"
	"pairhub/hub/wire"
)

// BenchmarkAddedLatency runs one command at a time in a browser that takes no
// time, so all that it measures is what the trip through NATS adds.
func BenchmarkAddedLatency(b *testing.B) {
	for _, notices := range []int{0, 1} {
		b.Run(fmt.Sprint("notices=", notices), func(b *testing.B) {
			_, options, h := start(b, cluster.DefaultLease)
			p := &puppet{name: "a"}
			p.run = func(_ context.Context, job wire.Job) (wire.Outcome, error) {
				for range notices {
					p.notify(job.TabID, wire.Notice{Type: wire.TabNavigated, TabID: job.TabID, URL: "http://a.test/"})
				}
				return wire.Outcome{Text: "Clicked @e1"}, nil
			}
			h.add(options, 1, p)
			tab := h.agent("bob")
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				must(h.run(tab))
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2].Microseconds()), "µs-median")
			b.ReportMetric(float64(times[len(times)*99/100].Microseconds()), "µs-p99")
		})
	}
}

// BenchmarkRouteTo100Nodes keeps one command in flight at each of 100 nodes,
// each with a connection of its own and a browser that takes no time.
func BenchmarkRouteTo100Nodes(b *testing.B) {
	_, options, h := start(b, cluster.DefaultLease)
	var tabs []int
	for i := range 100 {
		h.add(options, 1, &puppet{name: fmt.Sprint("node-", i)})
		tabs = append(tabs, h.agent(fmt.Sprint(i)))
	}
	b.ResetTimer()
	var sent atomic.Int64
	var agents sync.WaitGroup
	for _, tab := range tabs {
		agents.Go(func() {
			for sent.Add(1) <= int64(b.N) {
				must(h.run(tab))
			}
		})
	}
	agents.Wait()
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "commands/s")
}
