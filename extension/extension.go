// Package extension is the Manifest V3 shell of the side panel: its manifest,
// and the worker that keeps the badge. The panel's page comes from package web.
package extension

import (
	"embed"
	"errors"
	"os"
	"path/filepath"
)

const (
	// ID follows from the public key in the manifest.
	ID = "bhjhblocohglmjgndhkbdjgipcldepff"
	// Origin is that of the panel and the worker.
	Origin = "chrome-extension://" + ID
)

//go:embed manifest.json worker.js icon.png
var files embed.FS

// Write makes dir an unpacked extension with the panel's files, in place of what it held.
func Write(dir string, panel map[string][]byte) error {
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, files)); err != nil {
		return err
	}
	for name, content := range panel {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}
