package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"pairhub/hub"
	"pairhub/hub/events"
	"pairhub/hub/store"
	"pairhub/hub/wire"
	"pairhub/registry"
)

// CheckPort tries the port that a daemon would take. It is 0 if any will do.
func (s Settings) CheckPort() (port int, err error) {
	hint := "End the program that has it, or set BROWSE_PORT to a free port."
	if port = s.Port; port == 0 {
		remembered, _ := s.recall() // CheckStores tells of a fault in it.
		port = remembered.Port
		hint = "End the program that has it. Otherwise the daemon takes another, which paired agents must be told."
	}
	listener, err := listenAt(port)
	if err != nil {
		return port, wire.Fail(wire.CodeUnavailable, fmt.Sprintf("Port %d cannot be used: %v", port, err), hint)
	}
	return port, listener.Close()
}

// CheckStores opens each store that exists, as a start would, and returns every
// fault. Those of a running daemon are locked, so there it only tries a write.
func (s Settings) CheckStores() []error {
	if !exists(s.DataDir()) {
		return nil
	}
	faults := []error{store.WriteFailure(s.DataDir(), tryWriting(s.DataDir()))}
	lock := s.lock(ownerLock)
	defer lock.Close()
	if held, _ := lock.TryLock(); !held {
		return faults
	}
	_, err := s.recall()
	faults = append(faults, err)
	if exists(s.EventsFile()) {
		log, err := events.Open(s.EventsFile(), events.Options{Keep: 1 << 30}) // A check prunes nothing.
		if err == nil {
			err = log.Close()
		}
		faults = append(faults, err)
	}
	if exists(s.RegistryFile()) {
		pairings, err := registry.Open(s.RegistryFile(), registry.Options{Root: registry.NewRootToken()})
		if err == nil {
			faults = append(faults, hub.CheckSaved(s.data("agents"), pairings)...)
			err = pairings.Close()
		}
		faults = append(faults, err)
	}
	return faults
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, "checkup-")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 64<<10))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}
