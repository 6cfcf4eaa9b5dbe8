package daemon

import (
	"os"
	"path/filepath"
	"strings"

	"pairhub/hub"
	"pairhub/hub/store"
	"pairhub/hub/wire"
)

// A lease ties an agent to a process. It is a lock, so it ends however the
// process does, and holds while the daemon restarts or the machine sleeps.
const (
	leaseDir    = "leases"
	leaseSuffix = ".lock"
)

// Lease has the daemon revoke an agent once release is called or this process
// ends. The agent's name has to be a plain file name.
func (p Paths) Lease(agent string) (release func(), err error) {
	// The file gets its name once it is locked, or the daemon could take it for a dead one.
	lock := p.lock(filepath.Join(leaseDir, agent+".new"))
	if err = os.MkdirAll(p.data(leaseDir), 0o700); err == nil {
		err = lock.Lock()
	}
	if err == nil {
		err = os.Rename(lock.Path(), p.data(filepath.Join(leaseDir, agent+leaseSuffix)))
	}
	return func() { _ = lock.Close() }, store.WriteFailure(lock.Path(), err)
}

func (d *Daemon) endLapsedLeases() {
	files, _ := os.ReadDir(d.settings.data(leaseDir))
	for _, file := range files {
		name := filepath.Join(leaseDir, file.Name())
		agent, isLease := strings.CutSuffix(file.Name(), leaseSuffix)
		if !isLease || d.settings.isHeld(name) {
			continue
		}
		err := d.revoke(agent)
		if err == nil || wire.HasCode(err, wire.CodeMissing) {
			err = os.Remove(d.settings.data(name))
		}
		warn("end an agent whose program has gone", err)
	}
}

func (d *Daemon) revoke(agent string) error {
	root, err := d.Hub.Authenticate(hub.Credentials{Token: d.State().Token})
	if err != nil {
		return err
	}
	operator, err := root.Operator()
	if err == nil {
		_, err = operator.Revoke(agent)
	}
	return err
}
