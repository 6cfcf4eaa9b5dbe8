package page_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"pairhub/browser/browsertest"
)

// BenchmarkActions reports medians. The gaps are jittered, because actions in a row lock to the frame clock.
func BenchmarkActions(b *testing.B) {
	tab := browsertest.Show(b, `<input id=name><button id=go onclick="this.textContent++">0</button>`)
	for name, run := range map[string]func(n int){
		"round trip": func(int) { tab.Must("is", "enabled", "#go") },
		"click":      func(int) { tab.Must("click", "#go") },
		"fill":       func(n int) { tab.Must("fill", "#name", strconv.Itoa(n)) },
	} {
		b.Run(name, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				time.Sleep(20*time.Millisecond + rand.N(17*time.Millisecond))
				start := time.Now()
				run(len(times))
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "ns/op")
		})
	}
}
