package events

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pairhub/hub/wire"
)

// settle waits, on the clock of a synctest bubble, until all is written.
func settle() {
	time.Sleep(time.Minute)
	synctest.Wait()
}

func TestAnEventIsStampedAndDeliveredWithoutTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := openAt(t, newPath(t), Options{}.limits())
		busyDisk := must(log.disk.db.Begin(true))
		defer func() { _ = busyDisk.Rollback() }()
		go func() {
			synctest.Wait()
			log.Append(wire.Event{Seq: 99, Type: wire.TabOpened, Agent: "bob", Audience: "private", DurationMS: math.NaN()})
		}()
		batch := must(log.Subscribe(0, Filter{}).Next(t.Context()))
		equal(t, string(batch.Events[0]), `{"seq":1,"time":"2000-01-01T00:00:00.000Z","type":"tab.opened","agent":"bob"}`)
	})
}

func TestEveryReaderGetsEveryEventInOrder(t *testing.T) {
	const writers, each = 4, 1500
	log := openAt(t, newPath(t), forgetful())
	stalled := log.Subscribe(0, Filter{})
	stories := make([]string, 8)
	var group sync.WaitGroup
	for i := range stories {
		group.Go(func() { stories[i] = story(t.Context(), log.Subscribe(0, Filter{}), writers*each) })
	}
	for range writers {
		group.Go(func() { fill(log, each) })
	}
	group.Wait()
	for _, got := range append(stories, story(t.Context(), stalled, writers*each), wholeStory(t, reopen(t, log))) {
		equal(t, got, "1-6000")
	}
}

func TestAReaderResumesAnywhereOnDiskOrInMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := openAt(t, newPath(t), forgetful())
		fill(log, 1200)
		settle()
		fill(log, 3)
		floor := log.window.Load().floor()
		equal(t, floor > 1190, true)
		for _, after := range []uint64{0, 600, floor - 2, floor - 1, floor, 1202} {
			equal(t, story(t.Context(), log.Subscribe(after, Filter{}), 1203), fmt.Sprint(after+1, "-1203"))
		}
		ahead := log.Subscribe(math.MaxUint64, Filter{})
		fill(log, 1)
		equal(t, story(t.Context(), ahead, 1204), "1204-1204")
	})
}

func TestFiltersHoldInMemoryAndOnDisk(t *testing.T) {
	log := openAt(t, newPath(t), Options{}.limits())
	log.Append(wire.Event{Agent: "bob", Audience: "first"})
	log.Append(wire.Event{Agent: "bob"})
	for range 2000 {
		log.Append(wire.Event{Agent: "eve", Audience: "other"})
	}
	log.Append(wire.Event{Agent: "root", Audience: "second"})
	log.Append(wire.Event{Agent: "bob", Audience: "second"})
	for range 2 {
		for filter, want := range map[Filter]string{
			{Audience: "second"}:               "2003-2004",
			{Agent: "bob"}:                     "1-2 2004-2004",
			{Agent: "bob", Audience: "second"}: "2004-2004",
		} {
			equal(t, story(t.Context(), log.Subscribe(0, filter), 2004), want)
		}
		log = reopen(t, log)
	}
}

func TestBatchesAreBounded(t *testing.T) {
	log := openAt(t, newPath(t), Options{}.limits())
	fill(log, 600)
	for _, size := range []int{100 << 10, 100 << 10, 100 << 10, 1 << 20} {
		log.Append(wire.Event{Detail: strings.Repeat("x", size)})
	}
	for range 2 {
		subscription := log.Subscribe(0, Filter{})
		for _, want := range []string{"1-512", "513-602", "603-603", "604-604"} {
			equal(t, runs(must(subscription.Next(t.Context())).Events), want)
		}
		log = reopen(t, log)
	}
}

func TestAWaitEndsWithItsContextOrTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := openAt(t, newPath(t), Options{}.limits())
		subscription := log.Subscribe(0, Filter{Agent: "nobody"})
		fill(log, 5)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := subscription.Next(ctx)
		equal(t, err, context.DeadlineExceeded)

		go func() {
			synctest.Wait()
			_ = log.Close()
		}()
		_, err = subscription.Next(t.Context())
		equal(t, err, ErrClosed)
		equal(t, log.Append(sample()), 0)
		equal(t, log.Each(t.Context(), nil), ErrClosed)
	})
}

func TestHistoryRunsBackwardsAcrossMemoryAndDisk(t *testing.T) {
	log := openAt(t, newPath(t), Options{}.limits())
	history := func(seq uint64, limit int, keep func([]byte) bool) string {
		events := must(log.Before(t.Context(), seq, limit, keep))
		slices.Reverse(events)
		return runs(events)
	}
	equal(t, history(0, 10, nil), "")
	fill(log, 1200)
	log = reopen(t, log)
	fill(log, 600)
	equal(t, history(0, 3, nil), "1798-1800")
	equal(t, history(0, 5000, nil), "1-1800")
	equal(t, history(9999, 1, nil), "1800-1800")
	equal(t, history(1203, 4, nil), "1199-1202")
	equal(t, history(4, 10, nil), "1-3")
	equal(t, history(1, 10, nil), "")
	equal(t, history(0, 0, nil), "")
	equal(t, history(0, 2, func(encoded []byte) bool { return decode(encoded).Seq%500 == 0 }), "1000-1000 1500-1500")
}

func TestAnExportHoldsUpNothingAndEndsWhereItBegan(t *testing.T) {
	log := openAt(t, newPath(t), Options{}.limits())
	fill(log, 1200)
	log = reopen(t, log)
	fill(log, 10)
	var all [][]byte
	equal(t, log.Each(t.Context(), func(encoded []byte) error {
		equal(t, log.disk.db.Stats().OpenTxN, 0)
		fill(log, 1)
		all = append(all, encoded)
		return nil
	}), nil)
	equal(t, runs(all), "1-1210")

	enough := errors.New("enough")
	equal(t, log.Each(t.Context(), func([]byte) error { return enough }), enough)
}
