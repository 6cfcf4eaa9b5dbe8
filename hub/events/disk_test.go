package events

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	bolt "go.etcd.io/bbolt"

	"pairhub/hub/store"
	"pairhub/hub/wire"
)

const childVariable = "PAIRHUB_TEST_APPEND_TO"

func appendUntilKilled(path string) {
	log := must(open(path, forgetful()))
	for {
		fmt.Println(log.Append(sample()))
	}
}

func TestAKilledProcessLeavesAGapAndReusesNoSeq(t *testing.T) {
	path, highest := newPath(t), uint64(0)
	for range 3 {
		child := exec.CommandContext(t.Context(), must(os.Executable()))
		child.Env = append(os.Environ(), childVariable+"="+path)
		lines := bufio.NewScanner(must(child.StdoutPipe()))
		equal(t, child.Start(), nil)
		count := 0
		for lines.Scan() {
			seq := must(strconv.ParseUint(lines.Text(), 10, 64))
			equal(t, seq > highest, true)
			if highest, count = seq, count+1; count == 3000 {
				equal(t, child.Process.Kill(), nil)
			}
		}
		_ = child.Wait()
		equal(t, count >= 3000, true)
	}
	log := openAt(t, path, forgetful())
	equal(t, log.Append(sample()) > highest, true)

	next := uint64(1)
	for word := range strings.FieldsSeq(wholeStory(t, log)) {
		var from, to uint64
		must(fmt.Sscanf(strings.TrimPrefix(word, "gap:"), "%d-%d", &from, &to))
		equal(t, from, next)
		next = to + 1
	}
	equal(t, next, log.Head()+1)
}

func TestOnlyACrashLeavesAGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := openAt(t, newPath(t), Options{}.limits())
		fill(log, 5)
		settle()
		fill(log, 2)

		crashed := openAt(t, copyFile(t, log), log.limits)
		equal(t, story(t.Context(), crashed.Subscribe(7, Filter{Agent: "eve"}), crashed.Head()), "gap:8-10000005")
		fill(crashed, 2)
		equal(t, wholeStory(t, crashed), "1-5 gap:6-10000005 10000006-10000007")
		equal(t, wholeStory(t, reopen(t, crashed)), "1-5 gap:6-10000005 10000006-10000007")

		log = reopen(t, reopen(t, log))
		fill(log, 1)
		equal(t, wholeStory(t, log), "1-8")
	})
}

func TestRetentionKeepsTheNewestInFlatSpace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := openAt(t, newPath(t), Options{Keep: 1000}.limits())
		var sizes []int64
		for range 40 {
			fill(log, 500)
			settle()
			sizes = append(sizes, must(os.Stat(log.disk.path)).Size())
		}
		equal(t, sizes[39], sizes[9])
		equal(t, wholeStory(t, log), "gap:1-19000 19001-20000")
		equal(t, wholeStory(t, reopen(t, log)), "gap:1-19000 19001-20000")
	})
}

func TestRetentionIsBoundedInBytesAndCanBeLowered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := Options{}.limits()
		log := openAt(t, newPath(t), limits)
		fill(log, 2*pruneStep+100)
		equal(t, log.Close(), nil)

		limits.keep, limits.keepBytes = 10, 35_000
		log = openAt(t, log.disk.path, limits)
		settle()
		equal(t, wholeStory(t, log), "gap:1-40090 40091-40100")
		for range 5 {
			log.Append(wire.Event{Detail: strings.Repeat("x", 10_000)})
		}
		settle()
		equal(t, wholeStory(t, log), "gap:1-40102 40103-40105")
	})
}

func TestAFullDiskCostsBoundedMemoryAndAGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := Options{}.limits()
		limits.memoryBytes = 256 << 10
		log := openAt(t, newPath(t), limits)
		fill(log, 5)
		settle()
		setFull(log, true)
		live := log.Subscribe(5, Filter{})
		for range 10 {
			fill(log, 500)
			equal(t, story(t.Context(), live, log.Head()), fmt.Sprint(log.Head()-499, "-", log.Head()))
			settle()
			equal(t, log.window.Load().bytes <= limits.memoryBytes, true)
		}
		equal(t, wire.HasCode(log.Err(), wire.CodeUnavailable), true)
		floor := log.window.Load().floor()
		want := fmt.Sprintf("1-5 gap:6-%d %d-5005", floor-1, floor)
		equal(t, wholeStory(t, log), want)

		setFull(log, false)
		settle()
		equal(t, log.Err(), nil)
		equal(t, wholeStory(t, reopen(t, log)), want)
	})
}

func TestNoSeqIsGivenOutBeyondWhatTheDiskReserved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := Options{}.limits()
		limits.reserve = 1000
		log := openAt(t, newPath(t), limits)
		setFull(log, true)
		fill(log, 1500)
		settle()
		equal(t, log.Append(sample()), 0)
		equal(t, openAt(t, copyFile(t, log), limits).Head(), log.Head())

		setFull(log, false)
		settle()
		fill(log, 1)
		equal(t, wholeStory(t, log), "1-999 gap:1000-1000 1001-1001")
	})
}

func TestAnIdleLogWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := openAt(t, newPath(t), Options{}.limits())
		commits := func() (id int) {
			_ = log.disk.db.View(func(tx *bolt.Tx) error { id = tx.ID(); return nil })
			return id
		}
		opened := commits()
		fill(log, 100)
		settle()
		written := commits()
		equal(t, written-opened <= 2, true)
		settle()
		equal(t, commits(), written)
	})
}

func TestDamageIsNamedAndNeverDelivered(t *testing.T) {
	log := openAt(t, newPath(t), Options{}.limits())
	log.Append(wire.Event{Detail: "first"})
	log.Append(wire.Event{Detail: "final"})
	equal(t, log.Close(), nil)
	good := must(os.ReadFile(log.disk.path))
	damaged := func(word string) (string, []byte) {
		path, file := newPath(t), bytes.ReplaceAll(good, []byte(word), []byte("wrong"))
		equal(t, os.WriteFile(path, file, 0o600), nil)
		return path, file
	}

	path, file := damaged("final")
	_, err := Open(path, Options{})
	equal(t, strings.Contains(fmt.Sprint(err), "is damaged"), true)
	equal(t, bytes.Equal(must(os.ReadFile(path)), file), true)

	path, _ = damaged("first")
	_, err = openAt(t, path, log.limits).Subscribe(0, Filter{}).Next(t.Context())
	equal(t, strings.Contains(fmt.Sprint(err), "is damaged"), true)

	path = newPath(t)
	equal(t, must(store.OpenBolt(path, formatVersion+1)).Close(), nil)
	_, err = Open(path, Options{})
	equal(t, strings.Contains(fmt.Sprint(err), "has format 2"), true)
}

// The fixture is never rewritten: it stands for the files that people already have.
func TestAFileOfFormatOneKeepsOpening(t *testing.T) {
	path, packed := newPath(t), bytes.NewReader(must(os.ReadFile("testdata/format1.db.gz")))
	equal(t, os.WriteFile(path, must(io.ReadAll(must(gzip.NewReader(packed)))), 0o600), nil)
	log := openAt(t, path, Options{Keep: 3}.limits())
	batch := must(log.Subscribe(2, Filter{Agent: "bob", Audience: sample().Audience}).Next(t.Context()))
	equal(t, decode(batch.Events[0]).Args, sample().Args)
	equal(t, log.Append(sample()), 6)
	equal(t, wholeStory(t, reopen(t, log)), "gap:1-3 4-6")
}
