package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"time"
)

//go:embed assets styles
var embedded embed.FS

const (
	shellFile  = "index.html"
	stylesheet = "ui/assets/pairhub.css"
)

// PanelFiles returns the side panel's page and all that it loads, by their paths in the extension.
func PanelFiles() map[string][]byte { return pageFiles(true) }

func pageFiles(panel bool) map[string][]byte {
	files := map[string][]byte{shellFile: []byte(render(shell(panel)))}
	for _, name := range embeddedNames("assets/*") {
		files["ui/"+name], _ = embedded.ReadFile(name)
	}
	for _, name := range embeddedNames("styles/*.css") {
		rules, _ := embedded.ReadFile(name)
		files[stylesheet] = append(files[stylesheet], rules...)
	}
	return files
}

func embeddedNames(pattern string) []string {
	names, _ := fs.Glob(embedded, pattern)
	return names
}

func serveFile(w http.ResponseWriter, r *http.Request, files map[string][]byte, name string) {
	content, found := files[name]
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
