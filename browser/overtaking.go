package browser

import (
	"context"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

var errOvertaken = wire.Fail(wire.CodeNavigation, "The page cancelled the navigation with one of its own",
	"Run `url` to see where the tab is, and try again.")

// attempt is one request to move the tab, which races with the old page's own navigations.
type attempt struct {
	request chromium.Request
	// loader is known only for an address in another document.
	loader string
	// earlier are the navigations from before the request.
	earlier    []*navigation
	isDownload bool
}

// among returns the navigation that the request began, or nil. Of several that
// look alike, as reloads do, one that has arrived serves best.
func (a attempt) among(begun []*navigation) (ours *navigation) {
	for _, n := range begun {
		isOurs := n.loader == a.loader
		switch a.request.(type) {
		case proto.PageReload:
			isOurs = strings.HasPrefix(n.kind, "reload")
		case proto.PageNavigateToHistoryEntry:
			isOurs = strings.HasPrefix(n.kind, "history") || strings.HasPrefix(n.kind, "restore")
		}
		if isOurs && !slices.Contains(a.earlier, n) && (ours == nil || ours.committedAt.IsZero()) {
			ours = n
		}
	}
	return ours
}

// arriveBy is arrive, and fails unless it is the attempt that moved the tab.
func (t *turn) arriveBy(ctx context.Context, a attempt) error {
	err := t.arrive(ctx)
	if a.isDownload || err != nil && !wire.HasCode(err, wire.CodeNavigation) {
		return err
	}
	// One that is about to commit outlives a later one, and no event says when one is dropped early.
	inDoubt := func() bool {
		ours := a.among(t.begun)
		return ours != nil && ours.undecided() && !t.leaving()
	}
	if locked(t.browser, func() bool { return inDoubt() || !t.arrived() }) {
		t.awaitBriefly(ctx, 3*startLimit, func() bool { return !inDoubt() })
		if err = t.arrive(ctx); err != nil && !wire.HasCode(err, wire.CodeNavigation) {
			return err
		}
	}
	t.update(func() {
		switch ours := a.among(t.begun); {
		case ours == nil: // It was cancelled before it began, or stays within the document.
			if a.loader != "" && t.latest != t.before && t.document.loader != a.loader {
				err = errOvertaken
			}
		case ours.sameDocument:
		case !ours.committedAt.IsZero():
			if t.latest.failure == errorAborted && t.latest.status == 0 {
				t.latest = t.document // The page's own lost the race.
			}
		case ours != t.latest:
			err = errOvertaken
		case ours.undecided():
			t.failNavigation(ours, errorAborted)
		}
	})
	return err
}
