package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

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
	ctx, cancel := context.WithTimeout(ctx, payloadLife)
	defer cancel()
	for {
		name := rand.Text()
		store, err := l.js.ObjectStore(ctx, payloadBucket(node))
		if err == nil {
			_, err = store.PutBytes(ctx, name, m.body)
		}
		if err == nil {
			m.Object, m.body = name, nil
			return m, nil
		}
		// A server that restarted has no store until the hub makes it again.
		refusal, refused := errors.AsType[*jetstream.APIError](err)
		if refused && refusal.ErrorCode != jetstream.JSErrCodeStreamNotFound || !pause(ctx) {
			return m, wire.Fail(wire.CodeUnavailable, "NATS did not take a large payload: "+err.Error(),
				"Ask the operator to check the server's max_memory_store.")
		}
	}
}

// unpack decodes a message's body. An object can be unpacked only once.
func (l *link) unpack(ctx context.Context, node string, m message, into any) error {
	if m.Object != "" {
		defer l.discard(node, m)
		ctx, cancel := context.WithTimeout(ctx, payloadLife)
		defer cancel()
		store, err := l.js.ObjectStore(ctx, payloadBucket(node))
		if err != nil {
			return err
		}
		object, err := store.Get(ctx, m.Object)
		if err != nil {
			return err
		}
		defer object.Close()
		if m.body, err = io.ReadAll(io.LimitReader(object, maxPayloadBytes+1)); err != nil {
			return err
		}
	}
	if into == nil || len(m.body) == 0 {
		return nil
	}
	return json.Unmarshal(m.body, into)
}

// discard deletes a message's object. If that fails, the object still expires.
func (l *link) discard(node string, m message) {
	if m.Object == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*grace)
	defer cancel()
	if store, err := l.js.ObjectStore(ctx, payloadBucket(node)); err == nil {
		_ = store.Delete(ctx, m.Object)
	}
}
