package hub_test

import (
	"encoding/json"
	"strconv"
	"testing"

	"go.uber.org/goleak"

	"pairhub/hub"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"), goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

func named(name string) wire.PairRequest { return wire.PairRequest{ClientID: name} }

func withAdmin(name string) wire.PairRequest { return wire.PairRequest{ClientID: name, Admin: true} }

func itoa(n int) string { return strconv.Itoa(n) }

// person is the operator as the dashboard holds them.
func person(t *testing.T, h *hubtest.Hub) *hub.Operator {
	t.Helper()
	caller, err := h.Hub.Authenticate(hub.Credentials{Token: h.Root.Token})
	check(t, err)
	operator, err := caller.Operator()
	check(t, err)
	return operator
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v\n%s", err, wire.AsError(err).Hint)
	}
}

func wantCode(t *testing.T, err error, code wire.Code) {
	t.Helper()
	if !wire.HasCode(err, code) {
		t.Fatalf("want %s, got %#v", code, err)
	}
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	check(t, err)
	return string(text)
}

func ofCommand(name string) func(wire.Event) bool {
	return func(event wire.Event) bool { return event.Command == name }
}

// ending is how a command that ran in the background ended.
type ending struct {
	wire.Reply
	err error
}

func inBackground(caller *hubtest.Caller, name string, words ...string) <-chan ending {
	ended := make(chan ending, 1)
	go func() {
		reply, err := caller.Run(name, words...)
		ended <- ending{reply, err}
	}()
	return ended
}
