//go:build acceptance

package page

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

// TestSnapshotAgreesOnGivenPages compares the pages that PAIRHUB_COMPARE_URLS
// lists, apart by spaces and all on loopback. PAIRHUB_COMPARE_COOKIES, in the
// form of a Cookie header, signs in to them.
func TestSnapshotAgreesOnGivenPages(t *testing.T) {
	urls := strings.Fields(os.Getenv("PAIRHUB_COMPARE_URLS"))
	if len(urls) == 0 {
		t.Skip("PAIRHUB_COMPARE_URLS names no pages")
	}
	cookies, _ := http.ParseCookie(os.Getenv("PAIRHUB_COMPARE_COOKIES"))
	tab := openBareTab(t)
	var total agreement
	for _, url := range urls {
		for _, cookie := range cookies {
			tab.session.Send(proto.NetworkSetCookie{Name: cookie.Name, Value: cookie.Value, URL: url, Path: "/"})
		}
		tab.open(t, url)
		tab.waitUntilQuiet(t)
		result := tab.compare(t)
		t.Logf("%s: %s", url, result)
		total.add(result)
	}
	total.require(t)
}

// waitUntilQuiet lets an application that draws itself after the load event
// finish: nothing announces that, so it waits for two snapshots that are alike.
func (tab bareTab) waitUntilQuiet(t *testing.T) {
	t.Helper()
	for before := ""; ; time.Sleep(time.Second) {
		o, err := tab.outline(t.Context(), outlineOptions{})
		if err != nil {
			t.Fatal(err)
		}
		now := "snapshot:" + render(o.lines)
		if now == before {
			return
		}
		before = now
	}
}
