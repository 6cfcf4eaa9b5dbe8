// Package hostpath bounds the files of this machine that a command may name.
// Whoever runs the CLI or the stdio MCP server is often an agent, and a page can
// talk it into uploading a key or saving over one.
package hostpath

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pairhub/hub/wire"
)

// Bounds allow the temporary folder and one workspace.
type Bounds struct {
	// Dir is where relative paths start. Each defaults to the other, then to the working directory.
	Workspace, Dir string
	// Own are the hub's own files, which are refused wherever they lie, except for what is in Store.
	Own   []string
	Store string
}

// Resolve makes a path absolute, or refuses it.
func (b Bounds) Resolve(given string) (string, error) {
	here, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	dir := cmp.Or(b.Dir, b.Workspace, here)
	path := filepath.Clean(given)
	if rest, found := strings.CutPrefix(given, "~/"); found {
		path = filepath.Join(home, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	roots := slices.Compact([]string{"/tmp", os.TempDir()})
	// A program that was started from no folder in particular has the whole disk as its workspace.
	workspace := cmp.Or(b.Workspace, dir)
	if workspace != filepath.Dir(workspace) {
		roots = append(roots, workspace)
	}
	holdsPath := func(folder string) bool { return below(folder, path) != "" }
	switch {
	case holdsPath(b.Store):
	case slices.ContainsFunc(b.Own, holdsPath):
		return "", wire.Fail(wire.CodeForbidden, "That path is one of the hub's own files", "Name another.")
	case !slices.ContainsFunc(roots, holdsPath):
		return "", wire.Fail(wire.CodeForbidden, "Path must be within: "+strings.Join(roots, ", "),
			"Copy the file there, or run the command from its folder.")
	case isHidden(below(home, path)) && (!isHidden(below(home, workspace)) || !holdsPath(workspace)):
		return "", wire.Fail(wire.CodeForbidden, "That path is among the hidden files of your home folder, where keys are kept",
			"Copy the file to "+os.TempDir()+", or run the command from its folder.")
	}
	return path, nil
}

func isHidden(relative string) bool { return len(relative) > 1 && relative[0] == '.' }

// below returns path relative to folder, or "" if it lies elsewhere. Links are followed.
func below(folder, path string) string {
	relative, err := filepath.Rel(withoutLinks(folder), withoutLinks(path))
	if folder == "" || err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	return relative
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

// Open opens a regular file within the bounds.
func (b Bounds) Open(given string) (*os.File, error) {
	path, err := b.Resolve(given)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, wire.Usage(path+" is not a regular file", "Name a file.")
	}
	file, err := os.Open(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, wire.Usage("Cannot read "+path, "Check its permissions.")
	case err != nil:
		return nil, wire.Fail(wire.CodeMissing, "File not found: "+wire.OneLine(path, 300), "Check the path.")
	}
	return file, nil
}
