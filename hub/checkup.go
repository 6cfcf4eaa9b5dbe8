package hub

import (
	"path/filepath"

	"pairhub/hub/store"
	"pairhub/hub/wire"
	"pairhub/registry"
)

// CheckSaved reads what New would restore from dir, and changes nothing. It
// returns one result for each file, nil for those that are well.
func CheckSaved(dir string, pairings *registry.Registry) (results []error) {
	ids := []string{wire.Operator}
	for _, agent := range pairings.Agents() {
		ids = append(ids, agent.ID)
	}
	for _, id := range ids {
		m := member{dir: filepath.Join(dir, id)}
		results = append(results, store.ReadJSON(m.sessionPath(), sessionFormat, &session{}), newJournal(m.journalPath()).load())
	}
	return results
}
