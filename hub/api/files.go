package api

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"pairhub/hub"
	"pairhub/hub/wire"
)

func fileName(r *http.Request) string { return strings.TrimPrefix(r.URL.Path, "/files/") }

// cutOnRevocation ends a transfer under way when its caller's token ends.
func cutOnRevocation(w http.ResponseWriter, caller *hub.Caller) (stop func() bool) {
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(transferTimeout))
	return context.AfterFunc(caller.Life(), func() {
		_, _ = controller.SetReadDeadline(time.Now()), controller.SetWriteDeadline(time.Now())
	})
}

func getFile(w http.ResponseWriter, r *http.Request, caller *hub.Caller) error {
	if fileName(r) == "" {
		files, err := caller.Files()
		if err != nil {
			return err
		}
		return writeJSON(w, map[string]any{"files": files})
	}
	file, err := caller.OpenFile(fileName(r))
	if err != nil {
		return err
	}
	defer file.Close()
	setHeaders(w, cmp.Or(mime.TypeByExtension(filepath.Ext(file.Name())), "application/octet-stream"), transferTimeout)
	defer cutOnRevocation(w, caller)()
	// A page's file must never run as a page of the hub's.
	w.Header().Set("Content-Security-Policy", "sandbox")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filepath.Base(file.Name())}))
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func putFile(w http.ResponseWriter, r *http.Request, caller *hub.Caller) error {
	if r.ContentLength > wire.MaxFileBytes {
		return hub.ErrFileTooLarge
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data") {
		return wire.Usage("The body must be the file's bytes, not a form", "With curl, use -T FILE in place of -F.")
	}
	defer cutOnRevocation(w, caller)()
	stored, err := caller.PutFile(fileName(r), r.Body)
	if err != nil {
		return err
	}
	return writeJSON(w, stored)
}

func deleteFile(w http.ResponseWriter, r *http.Request, caller *hub.Caller) error {
	if err := caller.DeleteFile(fileName(r)); err != nil {
		return err
	}
	return writeJSON(w, map[string]string{"deleted": fileName(r)})
}
