package hubtest

import (
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BrowserPID is the id of the browser's main process as the daemon tells it to
// the operator, or 0 if there is none or the daemon does not answer.
func (c *Caller) BrowserPID() int {
	reply, _ := c.Run("status")
	if found := regexp.MustCompile(`(?m)^Browser: process (\d+)$`).FindStringSubmatch(reply.Result); found != nil {
		pid, _ := strconv.Atoi(found[1])
		return pid
	}
	return 0
}

// Metrics reads /metrics, by series.
func (c *Caller) Metrics() map[string]float64 {
	c.t.Helper()
	request, _ := http.NewRequestWithContext(Context(c.t), http.MethodGet, c.URL+"/metrics", nil)
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Fatalf("reading the metrics: %v", err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	values := map[string]float64{}
	for line := range strings.Lines(string(page)) {
		series, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if series == "#" {
			continue
		}
		if values[series], err = strconv.ParseFloat(value, 64); err != nil {
			c.t.Fatalf("the metrics hold the line %q", line)
		}
	}
	return values
}

// Eventually waits for what is bound to happen and has no event.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for ctx := Context(t); !happened(); {
		select {
		case <-ctx.Done():
			t.Fatalf("waited in vain for %s", what)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// AwaitNoBrowser returns when no live process has the daemon's folder on its command line.
func (p *Program) AwaitNoBrowser() {
	p.t.Helper()
	Eventually(p.t, "the browsers of "+p.DataDir()+" to end", func() bool {
		listing, err := exec.Command("ps", "-A", "-ww", "-o", "args").Output()
		return err == nil && !strings.Contains(string(listing), p.DataDir())
	})
}
