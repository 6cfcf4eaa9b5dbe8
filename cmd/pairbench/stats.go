package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// samples are the times that one piece of work took.
type samples []time.Duration

func (s samples) median() time.Duration {
	if len(s) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// percentile is the least sample that at least percent of them do not exceed.
func (s samples) percentile(percent int) time.Duration {
	if len(s) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(s))[max(1, (len(s)*percent+99)/100)-1]
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// figure writes a number with three significant digits, or all of its whole ones.
func figure(value float64) string {
	if value == 0 || math.IsInf(value, 0) || math.IsNaN(value) {
		return fmt.Sprint(value)
	}
	return fmt.Sprintf("%.*f", max(0, 2-int(math.Floor(math.Log10(math.Abs(value))))), value)
}

// timed runs work and says how long it took.
func timed(work func() error) (time.Duration, error) {
	began := time.Now()
	err := work()
	return time.Since(began), err
}
