package page

import (
	"errors"
	"testing"

	"pairhub/hub/wire"
)

func TestRefsOfAnAbandonedCallAreDropped(t *testing.T) {
	tab := openBareTab(t)
	ctx := t.Context()
	w, err := tab.top().world(ctx)
	if err != nil {
		t.Fatal(err)
	}
	// The reply that gives <body> the first number is never read.
	w.start(true, "enter", "findRef", []string{"body"}, 0, 0)
	var head, body int
	if err := errors.Join(w.call(ctx, "findRef", &head, "head"), w.call(ctx, "findRef", &body, "body")); err != nil {
		t.Fatal(err)
	}
	if head != 1 || body != 2 {
		t.Errorf("head is %d and body %d, want 1 and 2", head, body)
	}
}

func TestInputForADocumentThatHadGoneIsNoSuccess(t *testing.T) {
	tab := openBareTab(t)
	ctx := t.Context()
	w, err := tab.top().world(ctx)
	if err != nil {
		t.Fatal(err)
	}
	tab.open(t, "data:text/html,next")
	if err := w.sendWatched(ctx, new(string), mouseMove(point{})); !wire.HasCode(err, wire.CodeOutcomeUnknown) {
		t.Errorf("input gave %v", err)
	}
	if err := w.act(ctx, "setField", nil); err == nil || isReaction(err) {
		t.Errorf("a step gave %v", err)
	}
}
