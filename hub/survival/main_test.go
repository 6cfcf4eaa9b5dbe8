package survival

import (
	"testing"

	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

const noBrowser = "BROWSE_HEADLESS_SKIP=1"

func named(name string) wire.PairRequest { return wire.PairRequest{ClientID: name, Admin: true} }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v\n%s", err, wire.AsError(err).Hint)
	}
}

func wantCode(t *testing.T, err error, code wire.Code, parts ...string) {
	t.Helper()
	if !wire.HasCode(err, code) {
		t.Fatalf("want %s, got %#v", code, err)
	}
	hubtest.Contains(t, err.Error()+"\n"+wire.AsError(err).Hint, parts...)
}

func ofCommand(name string) func(wire.Event) bool {
	return func(event wire.Event) bool { return event.Command == name }
}
