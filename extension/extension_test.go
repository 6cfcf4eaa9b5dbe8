package extension_test

import (
	"crypto/sha256"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"pairhub/extension"
)

func TestTheWrittenExtensionHasThePinnedIDAndNoStaleFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "extension")
	for _, name := range []string{"old/page.js", "new/page.js"} {
		if err := extension.Write(dir, map[string][]byte{name: nil}); err != nil {
			t.Fatal(err)
		}
	}
	if pages, _ := filepath.Glob(filepath.Join(dir, "*", "page.js")); len(pages) != 1 || pages[0] != filepath.Join(dir, "new", "page.js") {
		t.Errorf("the folder holds %q", pages)
	}

	var manifest struct{ Key []byte }
	content, _ := os.ReadFile(filepath.Join(dir, "manifest.json"))
	if err := json.Unmarshal(content, &manifest); err != nil {
		t.Fatal(err)
	}
	var id []byte
	hash := sha256.Sum256(manifest.Key)
	for _, pair := range hash[:16] {
		id = append(id, 'a'+pair>>4, 'a'+pair&15)
	}
	if string(id) != extension.ID {
		t.Errorf("the manifest's key gives the id %s", id)
	}
}
