package events

import (
	"bytes"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func BenchmarkAppend(b *testing.B) {
	log, event := openAt(b, newPath(b), Options{}.limits()), sample()
	b.ReportAllocs()
	for b.Loop() {
		log.Append(event)
	}
}

// BenchmarkFanOut appends 1,000 events a second for 1,000 subscribers. Ten of
// them stall until the end. Each checks the seq of every event it gets.
func BenchmarkFanOut(b *testing.B) {
	const subscribers, stalled = 1000, 10
	log, event := openAt(b, newPath(b), Options{}.limits()), sample()
	appended := make(chan struct{})
	var faults atomic.Int64
	var group sync.WaitGroup
	for i := range subscribers {
		subscription := log.Subscribe(0, Filter{})
		group.Go(func() {
			if i < stalled {
				<-appended
			}
			prefix := append(make([]byte, 0, 32), `{"seq":`...)
			for seq := 1; seq <= b.N; {
				for _, encoded := range must(subscription.Next(b.Context())).Events {
					if !bytes.HasPrefix(encoded, append(strconv.AppendInt(prefix, int64(seq), 10), ',')) {
						faults.Add(1)
					}
					seq++
				}
			}
		})
	}
	b.ResetTimer()
	start, appending := time.Now(), time.Duration(0)
	for i := range b.N {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Millisecond)))
		before := time.Now()
		log.Append(event)
		appending += time.Since(before)
	}
	close(appended)
	group.Wait()
	equal(b, faults.Load(), 0)
	b.ReportMetric(float64(b.N*subscribers)/time.Since(start).Seconds(), "deliveries/s")
	b.ReportMetric(float64(appending.Nanoseconds())/float64(b.N), "ns/append")
}

// BenchmarkResume opens a log of a million events and reads from its middle.
func BenchmarkResume(b *testing.B) {
	path := newPath(b)
	for range 20 {
		log := must(Open(path, Options{}))
		fill(log, 50_000)
		equal(b, log.Close(), nil)
	}
	b.ReportAllocs()
	runtime.GC()
	for b.Loop() {
		log := must(Open(path, Options{}))
		equal(b, len(must(log.Subscribe(500_000, Filter{}).Next(b.Context())).Events), pageCount)
		equal(b, log.Close(), nil)
	}
}
