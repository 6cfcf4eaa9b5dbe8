//go:build unix

package main

import (
	"path/filepath"
	"testing"

	"pairhub/hub/hubtest"
)

func TestFilesOfOneNameAreNeverMixedUp(t *testing.T) {
	p := hubtest.NewProgram(t, noBrowser, "PAIRHUB_AGENT=mover")
	check(t, writePrivate(filepath.Join(p.Home, "front", "id.png"), "front"))
	check(t, writePrivate(filepath.Join(p.Home, "back", "id.png"), "back"))
	for _, steps := range []string{
		"upload #a front/id.png --timeout 0 | upload #b back/id.png --timeout 0",
		"screenshot before/s.png | screenshot after/s.png",
	} {
		wantFailure(t, p.Run("chain", steps), "Two of the files are named")
	}
}
