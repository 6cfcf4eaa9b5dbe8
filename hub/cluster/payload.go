package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pairhub/hub/wire"
)

const (
	// headerRoom is left free in each message for its header.
	headerRoom      = 4 << 10
	maxPayloadBytes = 512 << 20
	// payloadLife bounds a transfer, and how long an object that nobody took stays.
	payloadLife = 2 * time.Minute
)

// makeStore creates a node's object store. It is in memory, so logins and files
// never reach the server's disk.
func (l *link) makeStore(ctx context.Context, node string) error {
	_, err := l.js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{
		Bucket: payloadBucket(node), Storage: jetstream.MemoryStorage, TTL: payloadLife,
	})
	return err
}

// pack makes a message, with its body in the object store if it is too large.
func (l *link) pack(ctx context.Context, node string, h header, body any) (m message, err error) {
	m.header = h
	if m.body, err = json.Marshal(body); err != nil || l.fits(m) {
		return m, err
	}
	return l.stash(ctx, node, m)
}

func (l *link) fits(m message) bool {
	size := len(m.body) + headerRoom
	if e := m.Error; e != nil {
		size += len(e.Message) + len(e.Hint) + len(e.Quote)
	}
	return int64(size) <= l.conn.MaxPayload()
}

// stash moves a message's body to the object store.
func (l *link) stash(ctx context.Context, node string, m message) (message, error) {
	if len(m.body) > maxPayloadBytes {
		return m, wire.Fail(wire.CodeTooLarge, fmt.Sprintf("Over %d MB cannot travel to or from a node", maxPayloadBytes>>20),
			"Move fewer files at a time.")
	}
	name, err := transfer(ctx, l, node, func(ctx context.Context, store jetstream.ObjectStore) (string, error) {
		name := rand.Text()
		_, err := store.PutBytes(ctx, name, m.body)
		return name, err
	})
	if err != nil {
		return m, wire.Fail(wire.CodeUnavailable, "NATS did not take a large payload: "+err.Error(),
			"Ask the operator to check the server, and its max_memory_store.")
	}
	stored := message{header: m.header}
	stored.Object = name
	return stored, nil
}

// unpack decodes a message's body. An object can be unpacked only once.
func (l *link) unpack(ctx context.Context, node string, m message, into any) (err error) {
	body := m.body
	if m.Object != "" {
		body, err = transfer(ctx, l, node, func(ctx context.Context, store jetstream.ObjectStore) ([]byte, error) {
			object, err := store.Get(ctx, m.Object)
			if err != nil {
				return nil, err
			}
			defer object.Close()
			return io.ReadAll(io.LimitReader(object, maxPayloadBytes+1))
		})
		if err != nil {
			go l.discard(node, m)
			return err
		}
		l.discard(node, m)
	}
	if into == nil || len(body) == 0 {
		return nil
	}
	return json.Unmarshal(body, into)
}

// transfer does move in a node's store, again if the connection breaks. move runs
// aside, because the store's calls notice neither that nor a cancellation.
func transfer[T any](
	ctx context.Context, l *link, node string, move func(context.Context, jetstream.ObjectStore) (T, error),
) (T, error) {
	type attempt struct {
		value T
		err   error
	}
	ctx, cancel := context.WithTimeout(ctx, payloadLife)
	defer cancel()
	for {
		broken, done := *l.broken.Load(), make(chan attempt, 1)
		go func() {
			var a attempt
			var store jetstream.ObjectStore
			if store, a.err = l.js.ObjectStore(ctx, payloadBucket(node)); a.err == nil {
				a.value, a.err = move(ctx, store)
			}
			done <- a
		}()
		var got attempt
		select {
		case got = <-done:
		case <-broken:
			got.err = nats.ErrDisconnected
		case <-ctx.Done():
			got.err = ctx.Err()
		}
		if got.err == nil || isFinal(got.err) || !pause(ctx) {
			return got.value, got.err
		}
	}
}

// isFinal reports whether trying again cannot help. A missing store is no such
// case: the hub makes it again after the server has restarted.
func isFinal(err error) bool {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return refused && refusal.ErrorCode != jetstream.JSErrCodeStreamNotFound ||
		errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, nats.ErrConnectionClosed)
}

// discard deletes a message's object. If that fails, the object still expires.
func (l *link) discard(node string, m message) {
	if m.Object == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*grace)
	defer cancel()
	if store, err := l.js.ObjectStore(ctx, payloadBucket(node)); err == nil {
		_ = store.Delete(ctx, m.Object)
	}
}
