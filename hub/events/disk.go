package events

import (
	"bytes"
	"encoding/binary"
	"errors"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"pairhub/hub/store"
)

const (
	formatVersion = 1
	// pruneStep bounds the extra work of one write after the retention was lowered.
	pruneStep = 20_000
)

var (
	eventsBucket = []byte("events")
	totalsBucket = []byte("totals")
	totalsKey    = []byte("totals")
)

// totals is written with every batch, so that opening never has to count.
type totals struct {
	// Reserved is a seq that no event given out so far exceeds.
	Reserved     uint64
	Count, Bytes uint64
}

// disk keeps entries in bbolt under their seq. Anyone may read; one goroutine
// at a time writes, and owns the fields after limits.
type disk struct {
	db     *bolt.DB
	path   string
	limits limits

	totals totals
	// newest and pruned are the highest seqs written and deleted since opening.
	newest, pruned uint64
}

// openDisk also returns the head: the last seq after a clean stop, and the end
// of the reserve after a crash.
func openDisk(path string, limits limits) (*disk, uint64, error) {
	db, err := store.OpenBolt(path, formatVersion, eventsBucket, totalsBucket)
	if err != nil {
		return nil, 0, err
	}
	d := &disk{db: db, path: path, limits: limits}
	err = store.Guard(path, func() error { return db.View(d.load) })
	head := d.totals.Reserved
	if err == nil {
		err = d.write(nil, head+limits.reserve)
	}
	if err != nil {
		_ = db.Close()
		return nil, 0, err
	}
	return d, head, nil
}

func (d *disk) load(tx *bolt.Tx) error {
	if sealed := tx.Bucket(totalsBucket).Get(totalsKey); sealed != nil {
		record, err := store.Unseal(sealed)
		if err != nil {
			return err
		}
		if _, err := binary.Decode(record, binary.BigEndian, &d.totals); err != nil {
			return err
		}
	}
	key, value := tx.Bucket(eventsBucket).Cursor().Last()
	if key == nil {
		return nil
	}
	last, err := unpack(key, value)
	if err == nil && last.seq > d.totals.Reserved {
		return errors.New("its events run past its last seq")
	}
	return err
}

func (d *disk) overfull() bool { return d.totals.exceed(d.limits) }

func (t totals) exceed(limits limits) bool {
	return t.Count > limits.keep || t.Bytes > limits.keepBytes
}

// write adds the batch, prunes and records the reserve, all or nothing.
func (d *disk) write(batch []*entry, reserved uint64) error {
	next, newest, pruned := d.totals, d.newest, d.pruned
	next.Reserved = reserved
	err := store.Update(d.db, func(tx *bolt.Tx) error {
		events := tx.Bucket(eventsBucket)
		events.FillPercent = 1 // keys only rise, so no page needs room to spare
		for _, e := range batch {
			value := pack(e)
			if err := events.Put(keyOf(e.seq), value); err != nil {
				return err
			}
			next.Count, next.Bytes, newest = next.Count+1, next.Bytes+uint64(len(value)), e.seq
		}
		for _, seq := range d.surplus(events, &next, len(batch)+pruneStep) {
			if err := events.Delete(keyOf(seq)); err != nil {
				return err
			}
			pruned = seq
		}
		record, err := binary.Append(nil, binary.BigEndian, next)
		if err != nil {
			return err
		}
		return tx.Bucket(totalsBucket).Put(totalsKey, store.Seal(record))
	})
	if err == nil {
		d.totals, d.newest, d.pruned = next, newest, pruned
	}
	return err
}

// surplus lists the oldest events that retention has no room for, and takes them off sum.
func (d *disk) surplus(events *bolt.Bucket, sum *totals, most int) (seqs []uint64) {
	cursor := events.Cursor()
	for key, value := cursor.First(); key != nil && sum.exceed(d.limits) && len(seqs) < most; key, value = cursor.Next() {
		seqs = append(seqs, binary.BigEndian.Uint64(key))
		sum.Count, sum.Bytes = sum.Count-1, sum.Bytes-uint64(len(value))
	}
	return seqs
}

// between copies out one page of the entries above low and below high, from
// the oldest or from the newest.
func (d *disk) between(low, high uint64, newestFirst bool) (page []*entry, err error) {
	read := func(tx *bolt.Tx) error {
		cursor := tx.Bucket(eventsBucket).Cursor()
		key, value := cursor.Seek(keyOf(low + 1))
		step := cursor.Next
		if newestFirst {
			if key, _ = cursor.Seek(keyOf(high)); key == nil {
				key, value = cursor.Last()
			} else {
				key, value = cursor.Prev()
			}
			step = cursor.Prev
		}
		for size := 0; key != nil && len(page) < pageCount && size < pageBytes; key, value = step() {
			e, err := unpack(key, value)
			if err != nil || e.seq <= low || e.seq >= high {
				return err
			}
			page, size = append(page, e), size+e.size()
		}
		return nil
	}
	closed := false
	err = store.Guard(d.path, func() error {
		err := d.db.View(read)
		closed = errors.Is(err, bolterrors.ErrDatabaseNotOpen)
		return err
	})
	if closed {
		return nil, ErrClosed
	}
	return page, err
}

func keyOf(seq uint64) []byte { return binary.BigEndian.AppendUint64(nil, seq) }

// pack lays out audience and agent, each after its length, and then the JSON.
func pack(e *entry) []byte {
	record := make([]byte, 0, len(e.audience)+len(e.agent)+len(e.encoded)+16)
	for _, label := range []string{e.audience, e.agent} {
		record = append(binary.AppendUvarint(record, uint64(len(label))), label...)
	}
	return store.Seal(append(record, e.encoded...))
}

// unpack copies, since bbolt's memory is good only within its transaction.
func unpack(key, value []byte) (*entry, error) {
	record, err := store.Unseal(value)
	if err != nil {
		return nil, err
	}
	e := &entry{seq: binary.BigEndian.Uint64(key)}
	for _, label := range []*string{&e.audience, &e.agent} {
		length, start := binary.Uvarint(record)
		end := start + int(length)
		*label, record = string(record[start:end]), record[end:]
	}
	e.encoded = bytes.Clone(record)
	return e, nil
}
