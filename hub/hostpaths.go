package hub

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pairhub/hub/wire"
)

// hostPath resolves a path that the operator named. It must lie in the temporary
// folder or their workspace: the holder of the root token is often an agent too,
// and a page can talk it into uploading a key.
func (c *Caller) hostPath(given string) (string, error) {
	daemonDir, _ := os.Getwd()
	dir := cmp.Or(c.dir, c.workspace, daemonDir)
	path := given
	if rest, found := strings.CutPrefix(given, "~/"); found {
		home, _ := os.UserHomeDir()
		path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	roots := slices.Compact([]string{"/tmp", os.TempDir(), cmp.Or(c.workspace, dir)})
	holds := func(root string) bool {
		relative, err := filepath.Rel(withoutLinks(root), withoutLinks(path))
		return err == nil && filepath.IsLocal(relative)
	}
	switch {
	case holds(c.member.filesDir()):
	case holds(c.hub.options.Dir) || slices.ContainsFunc(c.hub.options.OwnPaths, holds):
		return "", wire.Fail(wire.CodeForbidden, "That path is one of the hub's own files", "Name another.")
	case !slices.ContainsFunc(roots, holds):
		return "", wire.Fail(wire.CodeForbidden, "Path must be within: "+strings.Join(roots, ", "),
			"Copy the file there, or run the command from its folder.")
	}
	return filepath.Clean(path), nil
}

// withoutLinks resolves the symbolic links in as much of path as exists.
func withoutLinks(path string) string {
	path = filepath.Clean(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(withoutLinks(parent), filepath.Base(path))
	}
	return path
}

func (c *Caller) openHostFile(given string) (*os.File, error) {
	path, err := c.hostPath(given)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, wire.Usage("Cannot read "+path, "Check its permissions.")
	case err != nil:
		return nil, wire.Fail(wire.CodeMissing, "File not found: "+wire.OneLine(path, 300), "Check the path.")
	case !info.Mode().IsRegular():
		return nil, wire.Usage(path+" is not a regular file", "Name a file.")
	}
	return os.Open(path)
}

// fileURL resolves a file URL, whose path may start with . or ~.
func (t *task) fileURL(address string) (string, error) {
	if !t.tab.profile.owner.isOperator() {
		return "", wire.Fail(wire.CodeForbidden, "Blocked: an agent's tab cannot show a file", "Open it in a tab of your own.")
	}
	location, suffix := strings.TrimPrefix(strings.TrimPrefix(address, "file://"), "localhost"), ""
	if end := strings.IndexAny(location, "?#"); end >= 0 {
		location, suffix = location[:end], location[end:]
	}
	if plain, err := url.PathUnescape(location); err == nil {
		location = plain
	}
	path, err := t.hostPath(location)
	return (&url.URL{Scheme: "file", Path: path}).String() + suffix, err
}
