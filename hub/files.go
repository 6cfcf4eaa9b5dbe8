package hub

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"pairhub/hub/store"
	"pairhub/hub/wire"
)

// The quota of one member's store.
const (
	maxStoreBytes  = 500 << 20
	maxStoreFiles  = 1000
	maxUploads     = 4
	maxNameBytes   = 200
	filesRoute     = "/files/"
	incomingPrefix = "incoming-"
)

func (m *member) filesDir() string { return filepath.Join(m.dir, "files") }

// storeName reduces any path to a name in a member's store.
func storeName(given string) (string, error) {
	name := path.Base(strings.ReplaceAll(strings.TrimSpace(given), `\`, "/"))
	if name == "." || name == ".." || name == "/" || len(name) > maxNameBytes || name != wire.OneLine(name, maxNameBytes) {
		return "", wire.Usage(fmt.Sprintf("%q is not a file name", wire.OneLine(given, 80)),
			fmt.Sprintf("Use up to %d bytes of plain text with single spaces, such as report.pdf.", maxNameBytes))
	}
	return name, nil
}

func (m *member) stored(name string, size int64) wire.StoredFile {
	if m.isOperator() {
		return wire.StoredFile{Name: filepath.Join(m.filesDir(), name), Size: size}
	}
	return wire.StoredFile{Name: name, Size: size, URL: filesRoute + url.PathEscape(name)}
}

func describeFile(file wire.StoredFile) string {
	if file.URL == "" {
		return fmt.Sprintf("%s (%d bytes)", file.Name, file.Size)
	}
	return fmt.Sprintf("%d bytes. Fetch them with GET %s", file.Size, file.URL)
}

func (h *Hub) keepFile(m *member, file wire.File, replace bool) (wire.StoredFile, error) {
	name, err := storeName(file.Name)
	if err != nil && !replace {
		name, err = "download", nil // The name was the page's choice.
	}
	if err != nil {
		return wire.StoredFile{}, err
	}
	return h.receive(m, name, bytes.NewReader(file.Data), replace)
}

// receive puts a file in the member's store, whole or not at all. Without
// replace, a name that is taken gets a number.
func (h *Hub) receive(m *member, name string, content io.Reader, replace bool) (wire.StoredFile, error) {
	var incoming *os.File
	err := h.onDisk(m, func() (err error) {
		incoming, err = os.CreateTemp(m.dir, incomingPrefix)
		return store.WriteFailure(m.dir, err)
	})
	if err != nil {
		return wire.StoredFile{}, err
	}
	defer os.Remove(incoming.Name())
	size, err := io.Copy(incoming, io.LimitReader(content, wire.MaxFileBytes+1))
	if err = errors.Join(err, incoming.Close()); err != nil {
		return wire.StoredFile{}, store.WriteFailure(name, err)
	}
	if size > wire.MaxFileBytes {
		return wire.StoredFile{}, ErrFileTooLarge
	}
	err = h.onDisk(m, func() error {
		if !replace {
			name = freeName(m.filesDir(), name)
		}
		if err := m.checkQuota(name, size); err != nil {
			return err
		}
		return store.WriteFailure(name, os.Rename(incoming.Name(), filepath.Join(m.filesDir(), name)))
	})
	return m.stored(name, size), err
}

// ErrFileTooLarge refuses a file over wire.MaxFileBytes.
var ErrFileTooLarge = wire.Fail(wire.CodeTooLarge, "File too large (max 100MB)", "Split it, or use a smaller one.")

func freeName(dir, name string) string {
	extension := path.Ext(name)
	for n, free := 2, name; ; n++ {
		if _, err := os.Lstat(filepath.Join(dir, free)); err != nil {
			return free
		}
		free = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension)
	}
}

func (m *member) checkQuota(name string, size int64) error {
	files, err := m.files()
	if err != nil || m.isOperator() {
		return err
	}
	others := 0
	for _, file := range files {
		if file.Name != name {
			others, size = others+1, size+file.Size
		}
	}
	if others >= maxStoreFiles || size > maxStoreBytes {
		return wire.Fail(wire.CodeTooLarge,
			fmt.Sprintf("Your file store is full (max %d files, %d MB)", maxStoreFiles, maxStoreBytes>>20),
			"GET /files/ lists it, and DELETE /files/<name> makes room.")
	}
	return nil
}

func (m *member) files() ([]wire.StoredFile, error) {
	entries, err := os.ReadDir(m.filesDir())
	files := []wire.StoredFile{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, m.stored(entry.Name(), info.Size()))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return files, err
}

// Files lists the caller's store.
func (c *Caller) Files() ([]wire.StoredFile, error) {
	if err := c.checkMayReadFiles(); err != nil {
		return nil, err
	}
	return c.member.files()
}

// checkMayReadFiles keeps what the person downloads during a takeover from the agent meanwhile.
func (c *Caller) checkMayReadFiles() error {
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	return c.member.pausedBy(nil)
}

// PutFile writes a file into the caller's store.
func (c *Caller) PutFile(given string, content io.Reader) (wire.StoredFile, error) {
	h, m := c.hub, c.member
	name, err := storeName(given)
	if err != nil {
		return wire.StoredFile{}, err
	}
	if scopes := m.grant().Scopes; !c.IsOperator() && !scopes.Has(wire.ScopeWrite) && !scopes.Has(wire.ScopeAdmin) {
		return wire.StoredFile{}, wire.Fail(wire.CodeScope, `Storing a file requires the "write" scope`, c.scopeHint())
	}
	defer m.uploads.Add(-1)
	if m.uploads.Add(1) > maxUploads {
		return wire.StoredFile{}, limitReached(maxUploads, "uploads at once", "Send this one when another has ended.")
	}
	return h.receive(m, name, content, true)
}

// OpenFile opens a file in the caller's store.
func (c *Caller) OpenFile(given string) (*os.File, error) {
	name, err := storeName(given)
	if err == nil {
		err = c.checkMayReadFiles()
	}
	if err != nil {
		return nil, err
	}
	file, err := os.Open(filepath.Join(c.member.filesDir(), name))
	return file, explainMissing(name, err)
}

// DeleteFile removes a file from the caller's store.
func (c *Caller) DeleteFile(given string) error {
	name, err := storeName(given)
	if err != nil {
		return err
	}
	return explainMissing(name, os.Remove(filepath.Join(c.member.filesDir(), name)))
}

func explainMissing(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return wire.Fail(wire.CodeMissing, "File not found: "+name,
			"A file name means a file in your own store. Send it first with PUT "+filesRoute+url.PathEscape(name)+".")
	}
	return err
}
