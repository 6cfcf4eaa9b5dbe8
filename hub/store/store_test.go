package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"pairhub/hub/wire"
)

var things = []byte("things")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if !wire.HasCode(err, wire.CodeUnavailable) || !strings.Contains(err.Error(), want) || wire.AsError(err).Hint == "" {
		t.Fatalf("got %#v, want a refusal with %q and a hint", err, want)
	}
}

func private(t *testing.T, path string) {
	t.Helper()
	if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o600 {
		t.Fatalf("%s has mode %o", path, mode)
	}
}

// refusedUnchanged offers a file with those contents to open.
func refusedUnchanged(t *testing.T, contents []byte, want string, open func(path string) error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	succeeds(t, os.WriteFile(path, contents, 0o600))
	refused(t, open(path), want)
	if !bytes.Equal(must(os.ReadFile(path)), contents) {
		t.Fatal("the file was changed")
	}
}

func boltFile(t *testing.T, version int, edit func(*bolt.Tx) error) string {
	path := filepath.Join(t.TempDir(), "store.db")
	db := must(OpenBolt(path, version, things))
	succeeds(t, Update(db, edit))
	succeeds(t, db.Close())
	return path
}

func putThing(tx *bolt.Tx) error { return tx.Bucket(things).Put([]byte("key"), []byte("value")) }

func TestABoltFileIsPrivateAndKeepsItsData(t *testing.T) {
	path := boltFile(t, 1, putThing)
	private(t, path)
	db := must(OpenBolt(path, 1, things))
	defer db.Close()
	succeeds(t, db.View(func(tx *bolt.Tx) error {
		if got := tx.Bucket(things).Get([]byte("key")); string(got) != "value" {
			return fmt.Errorf("got %q", got)
		}
		return nil
	}))
}

func TestABadBoltFileIsRefusedUnchanged(t *testing.T) {
	read := func(version int, edit func(*bolt.Tx) error) []byte {
		return must(os.ReadFile(boltFile(t, version, edit)))
	}
	good, headers := read(1, putThing), 2*os.Getpagesize()
	for name, c := range map[string]struct {
		contents []byte
		want     string
	}{
		"newer":       {read(2, putThing), "has format 2, and this pairhub reads format 1"},
		"foreign":     {read(1, func(tx *bolt.Tx) error { return tx.DeleteBucket(formatBucket) }), "no format version"},
		"incomplete":  {read(1, func(tx *bolt.Tx) error { return tx.DeleteBucket(things) }), "its things are missing"},
		"text":        {[]byte("not a database"), "is damaged"},
		"zeroed":      {make([]byte, len(good)), "is damaged"},
		"cut short":   {good[:headers], "is damaged"},
		"overwritten": {append(good[:headers:headers], bytes.Repeat([]byte{0xa5}, len(good)-headers)...), "is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			refusedUnchanged(t, c.contents, c.want, func(path string) error {
				_, err := OpenBolt(path, 1, things)
				return err
			})
		})
	}
}

func TestASoundFileIsNeverCalledDamaged(t *testing.T) {
	path := boltFile(t, 1, putThing)
	db := must(OpenBolt(path, 1, things))
	defer db.Close()
	_, err := OpenBolt(path, 1, things)
	refused(t, err, "in use by another process")
	_, err = OpenBolt(filepath.Join(t.TempDir(), "missing", "store.db"), 1)
	refused(t, err, "Could not use")
	refused(t, ReadJSON(t.TempDir(), 1, new(int)), "Could not use")
	refused(t, Update(db, func(*bolt.Tx) error { return errors.New("no space left") }), "Could not write "+path)
}

func TestAJSONFileIsPrivateAndReplacedWhole(t *testing.T) {
	path, got := filepath.Join(t.TempDir(), "data.json"), "untouched"
	if succeeds(t, ReadJSON(path, 1, &got)); got != "untouched" {
		t.Fatalf("a missing file gave %q", got)
	}
	succeeds(t, WriteJSON(path, 1, "a long first value"))
	succeeds(t, WriteJSON(path, 1, "second"))
	private(t, path)
	if succeeds(t, ReadJSON(path, 1, &got)); got != "second" {
		t.Fatalf("got %q", got)
	}
	refused(t, WriteJSON(filepath.Join(path, "below"), 1, 0), "Could not write")
}

func TestABadJSONFileIsRefusedUnchanged(t *testing.T) {
	for contents, want := range map[string]string{
		``:                          "is damaged",
		`{"version":1,"data":"cut`:  "is damaged",
		`{"version":1,"data":[1]}`:  "is damaged",
		`{"data":"text"}`:           "no format version",
		`{"version":2,"data":"ok"}`: "has format 2",
	} {
		refusedUnchanged(t, []byte(contents), want, func(path string) error { return ReadJSON(path, 1, new(string)) })
	}
}

func TestASealShowsAnyChangedOrMissingByte(t *testing.T) {
	sealed := Seal([]byte("record"))
	if got := must(Unseal(sealed)); string(got) != "record" {
		t.Fatalf("got %q", got)
	}
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 1
		for _, bad := range [][]byte{changed, sealed[:i]} {
			if _, err := Unseal(bad); err == nil {
				t.Fatalf("%q passed", bad)
			}
		}
	}
}
