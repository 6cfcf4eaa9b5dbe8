package registry

import (
	"context"
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
	"go.uber.org/goleak"

	"pairhub/hub/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const rootToken = "the-root-token-of-the-tests"

var (
	here   = Origin{Address: "127.0.0.1:4000"}
	tunnel = Origin{Address: "192.0.2.7:4000", Tunnel: true}
	epoch  = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
)

// tester is what testing and rapid have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// rig is a registry on a real file, with a clock that the test moves.
type rig struct {
	*Registry
	t          tester
	path, root string
	elapsed    atomic.Int64
}

func newRig(t testing.TB) *rig { return rigAt(t, filepath.Join(t.TempDir(), "registry.db")) }

func rigAt(t tester, path string) *rig {
	r := &rig{t: t, path: path, root: rootToken}
	r.open()
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func (r *rig) time() time.Time         { return epoch.Add(time.Duration(r.elapsed.Load())) }
func (r *rig) pass(span time.Duration) { r.elapsed.Add(int64(span)) }

func (r *rig) open() {
	r.Registry = must(Open(r.path, Options{Root: r.root, Now: r.time}))
	r.disk.db.NoSync = true // what a sync adds cannot be seen without cutting the power
}

func (r *rig) reopen() {
	r.t.Helper()
	succeeds(r.t, r.Close())
	r.open()
}

// crash reopens with nothing flushed.
func (r *rig) crash() {
	r.t.Helper()
	succeeds(r.t, r.disk.db.Close())
	r.open()
}

// setWritable reopens the file under the registry, so that writes fail or work again.
func (r *rig) setWritable(writable bool) {
	succeeds(r.t, r.disk.db.Close())
	r.disk.db = must(bolt.Open(r.path, 0o600, &bolt.Options{ReadOnly: !writable}))
}

func (r *rig) invite(body string) Invitation { return must(r.Invite(pairing(body))) }

func (r *rig) exchange(key string, from Origin) (Admission, error) {
	return r.Connect(context.Background(), wire.ConnectRequest{SetupKey: key}, from)
}

func (r *rig) pair(body string) Admission { return must(r.exchange(r.invite(body).Key, here)) }

func (r *rig) request(name string, from Origin) (Admission, error) {
	return r.Connect(context.Background(), wire.ConnectRequest{Agent: name}, from)
}

// poll asks for a decision without waiting for one.
func (r *rig) poll(id string, from Origin) (Admission, error) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return r.Connect(ctx, wire.ConnectRequest{Request: id}, from)
}

// holder is the agent that a token opens, or nil.
func (r *rig) holder(token string) *Agent {
	identity, _ := r.Authenticate(token, false)
	return identity.Agent
}

// pairing reads the fields of a request, for an agent named bob unless they say otherwise.
func pairing(fields string) wire.PairRequest {
	request := wire.PairRequest{ClientID: "bob"}
	if err := json.Unmarshal([]byte("{"+fields+"}"), &request); err != nil {
		panic(err)
	}
	return request
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func succeeds(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func fails(t tester, err error, code wire.Code, text string) {
	t.Helper()
	if !wire.HasCode(err, code) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %#v, want %s with %q", err, code, text)
	}
}

func equal[T any](t tester, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}
