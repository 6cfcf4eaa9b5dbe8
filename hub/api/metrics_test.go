package api_test

import (
	"net/http"
	"testing"

	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func TestMetricsCountWhatHappenedAndAreTheOperatorsAlone(t *testing.T) {
	h := hubtest.Start(t)
	agent := h.Pair(wire.PairRequest{ClientID: "agent"})
	agent.Follow()
	agent.Must("tabs")
	agent.Must("help")
	agent.Fails(wire.CodeUsage, "help", "nonsense")
	agent.Fails(wire.CodeScope, "stop")
	ask(t, "GET "+h.URL+"/metrics", agent.Token, "").is(t, http.StatusForbidden)
	ask(t, "GET "+h.URL+"/metrics", h.Root.Token, "").is(t, http.StatusOK, "# TYPE pairhub_commands_total counter\n")

	metrics := h.Root.Metrics()
	for series, want := range map[string]float64{
		`pairhub_commands_total{outcome="succeeded"}`: 2, `pairhub_commands_total{outcome="failed"}`: 1,
		`pairhub_commands_total{outcome="refused"}`: 1, "pairhub_agents": 1, "pairhub_sockets": 1, "pairhub_strangers_total": 1,
	} {
		if metrics[series] != want {
			t.Errorf("%s is %v, want %v", series, metrics[series], want)
		}
	}
	for _, series := range []string{"go_goroutines", "pairhub_memory_bytes", "process_open_fds", "pairhub_last_seq"} {
		if metrics[series] <= 0 {
			t.Errorf("%s is %v", series, metrics[series])
		}
	}
}
