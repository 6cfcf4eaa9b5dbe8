package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of CPU time in /proc.
const tick = 10 * time.Millisecond

type processState struct {
	parent int
	cpu    time.Duration
}

// stateOf reports false for a process that has ended.
func stateOf(pid int) (state processState, alive bool) {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	line := string(data)
	// The name before these fields can hold spaces.
	fields := strings.Fields(line[strings.LastIndexByte(line, ')')+1:])
	if len(fields) < 13 || fields[0] == "Z" {
		return state, false
	}
	number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
	return processState{parent: number(1), cpu: time.Duration(number(11)+number(12)) * tick}, true
}

// family lists this program's children that keep accepts, or all for nil, with
// their descendants. Daemons are among them, thanks to adoptOrphans.
func family(keep func(pid int) bool) []int {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]int{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if state, alive := stateOf(pid); alive {
				children[state.parent] = append(children[state.parent], pid)
			}
		}
	}
	found := slices.DeleteFunc(children[os.Getpid()], func(pid int) bool { return keep != nil && !keep(pid) })
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// endAll kills what list names, and any that those start meanwhile.
func endAll(list func() []int) {
	deadline := time.Now().Add(10 * time.Second)
	for pids := list(); len(pids) > 0 && time.Now().Before(deadline); pids = list() {
		for _, pid := range pids {
			if process, err := os.FindProcess(pid); err == nil {
				_, _ = process.Kill(), process.Release()
			}
		}
		time.Sleep(tick)
	}
}

// cpuMeter returns a function that says how much CPU time those processes have used since.
func cpuMeter(pids []int) func() time.Duration {
	before := map[int]time.Duration{}
	for _, pid := range pids {
		if state, alive := stateOf(pid); alive {
			before[pid] = state.cpu
		}
	}
	return func() (used time.Duration) {
		for pid, earlier := range before {
			if state, alive := stateOf(pid); alive {
				used += state.cpu - earlier
			}
		}
		return used
	}
}

// megabytes adds up fields of the processes' memory maps, such as Pss.
func megabytes(pids []int, fields ...string) (float64, error) {
	total := 0
	for _, pid := range pids {
		data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/smaps_rollup")
		if _, alive := stateOf(pid); err != nil && alive {
			return 0, fmt.Errorf("read a process's memory: %w", err)
		}
		for line := range strings.Lines(string(data)) {
			if name, rest, _ := strings.Cut(line, ":"); slices.Contains(fields, name) {
				kilobytes, _ := strconv.Atoi(strings.Fields(rest)[0])
				total += kilobytes
			}
		}
	}
	return float64(total) / 1024, nil
}

// awaitQuiet waits, for a few seconds at most, until the tools have stopped working.
func awaitQuiet(ctx context.Context) {
	const interval, patience = 4 * tick, 4 * time.Second
	pids := family(nil)
	for began := time.Now(); time.Since(began) < patience; {
		used := cpuMeter(pids)
		if !pause(ctx, interval) || used() <= tick {
			return
		}
	}
}

// pause reports whether ctx outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
