package daemon

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"pairhub/hub/config"
	"pairhub/hub/store"
	"pairhub/hub/wire"
)

// Paths say where one daemon keeps its files.
type Paths struct {
	StateFile string
}

// PathsFromEnvironment follows BROWSE_STATE_FILE and GSTACK_HOME.
func PathsFromEnvironment() Paths {
	file := cmp.Or(variable("BROWSE_STATE_FILE"), filepath.Join(config.Home(), "pairhub", "browse.json"))
	if absolute, err := filepath.Abs(file); err == nil {
		file = absolute
	}
	return Paths{StateFile: file}
}

// DataDir is named for the state file, so two daemons can share a folder.
func (p Paths) DataDir() string { return strings.TrimSuffix(p.StateFile, ".json") + ".data" }

// Own lists what no command may name as a file.
func (p Paths) Own() []string { return []string{p.StateFile, p.DataDir()} }

// LogFile is the daemon's own log.
func (p Paths) LogFile() string { return p.data("daemon.log") }

// RegistryFile holds the pairings.
func (p Paths) RegistryFile() string { return p.data("registry.db") }

// EventsFile holds the event log.
func (p Paths) EventsFile() string { return p.data("events.db") }

func (p Paths) data(name string) string { return filepath.Join(p.DataDir(), name) }

// Locks, not pids, say what a daemon is doing, because a killed one can linger
// as a zombie and a pid can be reused.
const (
	ownerLock = "owner.lock" // held from before the stores open until after they close
	readyLock = "ready.lock" // held while the state file is true
	spawnLock = "spawn.lock" // held by the one client that is starting a daemon
)

func (p Paths) lock(name string) *flock.Flock { return flock.New(p.data(name)) }

func (p Paths) isHeld(name string) bool {
	lock := flock.New(p.data(name), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close()
	return err == nil && !free
}

func (p Paths) makeDataDir() error {
	err := os.MkdirAll(p.DataDir(), 0o700)
	if ignore := p.data(".gitignore"); err == nil {
		if _, missing := os.Stat(ignore); missing != nil {
			err = os.WriteFile(ignore, []byte("*\n"), 0o600)
		}
	}
	return store.WriteFailure(p.DataDir(), err)
}

// Running returns the state of the daemon, or nil if none is serving. A state
// file that a killed daemon left is never trusted: another program may have its port.
func (p Paths) Running() (*wire.State, error) {
	if !p.isHeld(readyLock) {
		return nil, nil
	}
	state, err := p.readState()
	if err != nil && p.isHeld(readyLock) {
		return nil, wire.Fail(wire.CodeUnavailable, "The daemon is running, but its state file is unreadable: "+err.Error(),
			"The daemon writes it again within seconds. Try again.")
	}
	return state, nil
}

func (p Paths) readState() (*wire.State, error) {
	data, err := os.ReadFile(p.StateFile)
	if err != nil {
		return nil, err
	}
	var state wire.State
	if err := json.Unmarshal(data, &state); err != nil {
		return nil, err
	}
	return &state, nil
}

func (p Paths) writeState(state wire.State) error {
	data, err := json.MarshalIndent(state, "", "  ")
	if err != nil {
		return err
	}
	// The new file takes the mode of one that is there.
	_ = os.Chmod(p.StateFile, 0o600)
	return store.WriteFailure(p.StateFile, atomic.WriteFile(p.StateFile, bytes.NewReader(data)))
}
