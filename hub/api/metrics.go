package api

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"runtime/metrics"
)

// writeMetrics answers in Prometheus's text format. It is written out here
// because the client library does work as the program starts, which every CLI
// call would pay for.
func writeMetrics(o operation) error {
	var page []byte
	family := func(kind, name, help string) {
		page = fmt.Appendf(page, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	}
	sample := func(series string, value any) { page = fmt.Appendln(page, series, value) }
	single := func(kind, name, help string, value any) {
		family(kind, name, help)
		sample(name, value)
	}

	now := o.Metrics()
	family("counter", "pairhub_commands_total", "Commands, by how they ended.")
	sample(`pairhub_commands_total{outcome="succeeded"}`, now.Succeeded)
	sample(`pairhub_commands_total{outcome="failed"}`, now.Failed)
	sample(`pairhub_commands_total{outcome="refused"}`, now.Refused)
	single("counter", "pairhub_command_seconds_total", "Time that commands ran for.", now.CommandTime.Seconds())
	single("counter", "pairhub_strangers_total", "Requests refused before a caller was known.", now.Strangers)
	single("gauge", "pairhub_agents", "Paired agents.", now.Agents)
	single("gauge", "pairhub_tabs", "Open tabs.", now.Tabs)
	single("gauge", "pairhub_sockets", "Open WebSockets.", now.Sockets)
	single("gauge", "pairhub_waiting", "Requests and questions that wait for the operator.", now.Needs)
	single("gauge", "pairhub_last_seq", "The seq of the newest event. It jumps after a crash.", now.LastSeq)

	memory := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(memory)
	single("gauge", "go_goroutines", "Goroutines.", runtime.NumGoroutine())
	single("gauge", "go_gc_heap_live_bytes", "Heap in use at the last collection.", memory[0].Value.Uint64())
	single("gauge", "pairhub_memory_bytes", "Memory that the daemon holds, without the browser's.",
		memory[1].Value.Uint64()-memory[2].Value.Uint64())
	if descriptors, err := os.ReadDir("/dev/fd"); err == nil {
		single("gauge", "process_open_fds", "Open file descriptors.", len(descriptors))
	}
	write(o.w, http.StatusOK, "text/plain; version=0.0.4; charset=utf-8", page)
	return nil
}
