package events

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
	"go.uber.org/goleak"

	"pairhub/hub/wire"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(childVariable); path != "" {
		appendUntilKilled(path)
	}
	goleak.VerifyTestMain(m)
}

// forgetful keeps almost nothing in memory once it is written.
func forgetful() limits {
	limits := Options{}.limits()
	limits.recentBytes = 1 << 10
	return limits
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "events.db") }

func openAt(t testing.TB, path string, limits limits) *Log {
	log := must(open(path, limits))
	t.Cleanup(func() { _ = log.Close() })
	return log
}

func reopen(t testing.TB, log *Log) *Log {
	t.Helper()
	equal(t, log.Close(), nil)
	return openAt(t, log.disk.path, log.limits)
}

// setFull makes the file unable to grow, or able again.
func setFull(log *Log, full bool) {
	tx := must(log.disk.db.Begin(true))
	if log.disk.db.MaxSize = 0; full {
		log.disk.db.MaxSize = 1
	}
	_ = tx.Rollback()
}

func sample() wire.Event {
	return wire.Event{
		Type: wire.CommandFinished, Agent: "bob", Audience: "0123456789abcdef01234567", TabID: 2, Command: "goto",
		Args: []string{"https://example.com/some/page"}, Started: 1234, Status: 200, DurationMS: 12.5,
	}
}

func fill(log *Log, count int) {
	for range count {
		log.Append(sample())
	}
}

func decode(encoded []byte) (event wire.Event) {
	if err := json.Unmarshal(encoded, &event); err != nil {
		panic(err)
	}
	return event
}

// runs spells seqs as "1-3 7-7".
func runs(events [][]byte) string {
	var spans [][2]uint64
	for _, encoded := range events {
		seq := decode(encoded).Seq
		if last := len(spans) - 1; last >= 0 && spans[last][1]+1 == seq {
			spans[last][1] = seq
		} else {
			spans = append(spans, [2]uint64{seq, seq})
		}
	}
	var words []string
	for _, span := range spans {
		words = append(words, fmt.Sprintf("%d-%d", span[0], span[1]))
	}
	return strings.Join(words, " ")
}

// story reads as far as the seq end, and spells what came as "gap:1-5 6-9".
func story(ctx context.Context, subscription *Subscription, end uint64) string {
	var words []string
	var events [][]byte
	for reached := uint64(0); reached < end; {
		batch := must(subscription.Next(ctx))
		if gap := batch.Gap; gap != nil {
			words, events = append(words, runs(events), fmt.Sprintf("gap:%d-%d", gap.From, gap.To)), nil
			reached = gap.To
		} else {
			events = append(events, batch.Events...)
			reached = decode(events[len(events)-1]).Seq
		}
	}
	return strings.Join(strings.Fields(strings.Join(append(words, runs(events)), " ")), " ")
}

func wholeStory(t testing.TB, log *Log) string {
	return story(t.Context(), log.Subscribe(0, Filter{}), log.Head())
}

// copyFile is the file as a crash would leave it now.
func copyFile(t testing.TB, log *Log) string {
	path := newPath(t)
	equal(t, log.disk.db.View(func(tx *bolt.Tx) error { return tx.CopyFile(path, 0o600) }), nil)
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}
