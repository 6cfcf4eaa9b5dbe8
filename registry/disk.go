package registry

import (
	"encoding/json"
	"errors"
	"maps"

	bolt "go.etcd.io/bbolt"

	"pairhub/hub/store"
)

const formatVersion = 1

var (
	sessionsBucket = []byte("sessions")
	offersBucket   = []byte("offers")
	lapsesBucket   = []byte("lapses")
	viewersBucket  = []byte("viewers")
)

// disk keeps each record as sealed JSON.
type disk struct {
	db *bolt.DB
	// saved is what the file holds.
	saved records
}

func openDisk(path string) (*disk, error) {
	db, err := store.OpenBolt(path, formatVersion, sessionsBucket, offersBucket, lapsesBucket, viewersBucket)
	if err != nil {
		return nil, err
	}
	d := &disk{db: db}
	if err := store.Guard(path, func() error { return db.View(d.load) }); err != nil {
		_ = db.Close()
		return nil, err
	}
	return d, nil
}

func (d *disk) load(tx *bolt.Tx) error {
	err := errors.Join(
		loadTable(tx.Bucket(sessionsBucket), &d.saved.sessions),
		loadTable(tx.Bucket(offersBucket), &d.saved.offers),
		loadTable(tx.Bucket(lapsesBucket), &d.saved.lapses),
		loadTable(tx.Bucket(viewersBucket), &d.saved.viewers),
	)
	for name, s := range d.saved.sessions {
		if name != s.Name {
			return errors.New("a session is filed under another name")
		}
		s.usage = newUsage(s)
	}
	return err
}

func loadTable[T any](bucket *bolt.Bucket, table *map[string]*T) error {
	*table = map[string]*T{}
	return bucket.ForEach(func(key, sealed []byte) error {
		data, err := store.Unseal(sealed)
		if err != nil {
			return err
		}
		record := new(T)
		(*table)[string(key)] = record
		return json.Unmarshal(data, record)
	})
}

// save writes how next differs from the file, all or nothing.
func (d *disk) save(next records, revoked bool) error {
	if maps.Equal(d.saved.sessions, next.sessions) && maps.Equal(d.saved.offers, next.offers) &&
		maps.Equal(d.saved.lapses, next.lapses) && maps.Equal(d.saved.viewers, next.viewers) {
		return nil
	}
	err := store.Update(d.db, func(tx *bolt.Tx) error {
		return errors.Join(
			saveTable(tx.Bucket(sessionsBucket), d.saved.sessions, next.sessions),
			saveTable(tx.Bucket(offersBucket), d.saved.offers, next.offers),
			saveTable(tx.Bucket(lapsesBucket), d.saved.lapses, next.lapses),
			saveTable(tx.Bucket(viewersBucket), d.saved.viewers, next.viewers),
		)
	})
	if err != nil {
		return err
	}
	d.saved = next
	if revoked {
		// When its newest header is damaged, bbolt silently goes back one commit. An
		// empty commit keeps that from undoing a revocation, which is saved either way.
		_ = store.Update(d.db, func(*bolt.Tx) error { return nil })
	}
	return nil
}

func saveTable[T any](bucket *bolt.Bucket, saved, next map[string]*T) error {
	for key := range saved {
		if next[key] != nil {
			continue
		}
		if err := bucket.Delete([]byte(key)); err != nil {
			return err
		}
	}
	for key, record := range next {
		if saved[key] == record {
			continue
		}
		data, err := json.Marshal(record)
		if err != nil {
			return err
		}
		if err := bucket.Put([]byte(key), store.Seal(data)); err != nil {
			return err
		}
	}
	return nil
}
