// Package store opens the hub's data files. Each carries a format version, and
// one that is damaged or newer than this program is refused and left as it is.
package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"github.com/natefinch/atomic"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"pairhub/hub/wire"
)

var formatBucket, versionKey = []byte("format"), []byte("version")

// OpenBolt opens or creates a bbolt file of that format version, with its buckets.
func OpenBolt(path string, version int, buckets ...[]byte) (*bolt.DB, error) {
	var db *bolt.DB
	err := Guard(path, func() (err error) {
		if db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second}); err != nil {
			return err
		}
		fresh := false
		err = db.View(func(tx *bolt.Tx) error {
			if first, _ := tx.Cursor().First(); first == nil {
				fresh = true
				return nil
			}
			return checkLayout(tx, path, version, buckets)
		})
		if err != nil || !fresh {
			return err
		}
		return Update(db, func(tx *bolt.Tx) error { return createLayout(tx, version, buckets) })
	})
	if err != nil && db != nil {
		_ = db.Close()
		db = nil
	}
	return db, err
}

func checkLayout(tx *bolt.Tx, path string, version int, buckets [][]byte) error {
	format := tx.Bucket(formatBucket)
	if format == nil {
		return errors.New("it has no format version")
	}
	found, _ := strconv.Atoi(string(format.Get(versionKey)))
	if err := CheckVersion(path, found, version); err != nil {
		return err
	}
	for _, name := range buckets {
		if tx.Bucket(name) == nil {
			return fmt.Errorf("its %s are missing", name)
		}
	}
	return nil
}

func createLayout(tx *bolt.Tx, version int, buckets [][]byte) error {
	for _, name := range append([][]byte{formatBucket}, buckets...) {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	return tx.Bucket(formatBucket).Put(versionKey, []byte(strconv.Itoa(version)))
}

// CheckVersion refuses a format that this program does not read. Call it under Guard.
func CheckVersion(path string, found, known int) error {
	switch {
	case found > known:
		return wire.Fail(wire.CodeUnavailable,
			fmt.Sprintf("%s has format %d, and this pairhub reads format %d", path, found, known),
			"A newer pairhub wrote it. Upgrade pairhub; the file is unchanged.")
	case found != known:
		return errors.New("it has no format version")
	}
	return nil
}

// Guard runs read, and explains any failure of it as a fault of the file at
// path. bbolt panics, or faults in its memory map, on a damaged page.
func Guard(path string, read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if _, explained := errors.AsType[*wire.Error](err); err == nil || explained {
			return
		}
		err = explain(path, err)
	}()
	return read()
}

// explain calls a file damaged only when nothing else is at fault, since the
// advice for damage is to give the file up.
func explain(path string, err error) error {
	if errors.Is(err, bolterrors.ErrTimeout) {
		return wire.Fail(wire.CodeUnavailable, path+" is in use by another process",
			"Stop the other pairhub, or give this one its own BROWSE_STATE_FILE.")
	}
	if _, system := errors.AsType[syscall.Errno](err); system {
		return wire.Fail(wire.CodeUnavailable, fmt.Sprintf("Could not use %s: %v", path, err),
			"Check the folder's permissions and the free disk space and memory, then try again.")
	}
	return wire.Fail(wire.CodeUnavailable, fmt.Sprintf("%s is damaged: %v", path, err),
		"The file is unchanged. Restore it from a backup, or move it away to start without what it held.")
}

// Update commits write, or explains why it could not.
func Update(db *bolt.DB, write func(*bolt.Tx) error) error {
	return Guard(db.Path(), func() error { return WriteFailure(db.Path(), db.Update(write)) })
}

// WriteFailure explains that path could not be written. A nil err stays nil.
func WriteFailure(path string, err error) error {
	if err == nil {
		return nil
	}
	return wire.Fail(wire.CodeUnavailable, fmt.Sprintf("Could not write %s: %v", path, err),
		"Free some disk space or mend the folder's permissions, then try again.")
}

type versioned[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// ReadJSON reads a file that WriteJSON wrote. A missing file leaves value as it is.
func ReadJSON(path string, version int, value any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return explain(path, err)
	}
	return Guard(path, func() error {
		var file versioned[json.RawMessage]
		if err := json.Unmarshal(data, &file); err != nil {
			return err
		}
		if err := CheckVersion(path, file.Version, version); err != nil {
			return err
		}
		return json.Unmarshal(file.Data, value)
	})
}

// WriteJSON replaces the file at path, whole or not at all. A new file is 0600.
func WriteJSON(path string, version int, value any) error {
	data, err := json.Marshal(versioned[any]{version, value})
	if err != nil {
		return err
	}
	return WriteFailure(path, atomic.WriteFile(path, bytes.NewReader(data)))
}
