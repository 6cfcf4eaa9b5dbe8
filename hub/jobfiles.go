package hub

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"pairhub/hub/command"
	"pairhub/hub/hostpath"
	"pairhub/hub/store"
	"pairhub/hub/wire"
)

// bindFiles reads a call's input files into the job, and gives its output files
// their final names: host paths for the operator, names in the store for an agent.
func (t *task) bindFiles(call command.Call, job *wire.Job) error {
	for _, param := range call.Params {
		var err error
		switch given := call.Args.Text(param.Name); {
		case param.Kind == command.InFile:
			err = t.readInputs(call.Args[param.Name], job)
		case param.Kind == command.OutFile && (given != "" || param.Default != ""):
			given, err = t.outputName(given, param.Default)
			job.Args[param.Name] = []string{given}
		case param.Kind == command.Script && t.IsOperator():
			given, err = t.readScript(given)
			job.Args[param.Name] = []string{given}
		case strings.HasPrefix(given, "file://") && (param.Kind == command.URL || param.Kind == command.Link):
			given, err = t.fileURL(given)
			job.Args[param.Name] = []string{given}
		}
		if err != nil {
			return err
		}
	}
	if t.IsOperator() {
		job.Dir = t.member.filesDir()
	}
	return nil
}

func (t *task) readInputs(names []string, job *wire.Job) error {
	room := int64(wire.MaxFileBytes)
	for _, name := range names {
		file, err := t.readFile(name, room)
		if err != nil {
			return err
		}
		job.Files, room = append(job.Files, file), room-int64(len(file.Data))
	}
	return nil
}

// ReadFile reads a file as a command's argument or reply names it.
func (c *Caller) ReadFile(name string) ([]byte, error) {
	file, err := c.readFile(name, wire.MaxFileBytes)
	return file.Data, err
}

func (c *Caller) readFile(name string, limit int64) (wire.File, error) {
	open := c.OpenFile
	if c.IsOperator() {
		open = c.hostPaths().Open
	}
	file, err := open(name)
	if err != nil {
		return wire.File{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return wire.File{}, ErrFileTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return wire.File{Name: filepath.Base(file.Name()), Data: data}, err
}

func (t *task) readScript(name string) (string, error) {
	file, err := t.readFile(name, wire.MaxRequestBytes)
	if wire.HasCode(err, wire.CodeMissing) {
		// What was meant as source text may hold a secret.
		return "", wire.Fail(wire.CodeMissing, "File not found", "For the operator, `eval` takes a file. `js` takes source text.")
	}
	if err != nil {
		return "", err
	}
	return command.DecodeText(file.Data), nil
}

func (t *task) outputName(given, standard string) (string, error) {
	switch {
	case t.IsOperator() && given == "":
		return filepath.Join(os.TempDir(), standard), nil
	case t.IsOperator():
		return t.hostPaths().Resolve(given)
	case given == "":
		return standard, nil
	}
	return storeName(given)
}

// storeFiles writes what a command produced, and tells an agent where to fetch it.
func (t *task) storeFiles(call command.Call, produced wire.Outcome) (outcome, error) {
	result := outcome{Outcome: produced}
	// A name that the page chose never replaces a file.
	named := call.Name != "download" || call.Args.Has("path")
	for _, file := range produced.Files {
		stored, err := t.storeFile(file, named)
		if err != nil {
			return outcome{}, err
		}
		if !named {
			result.Text = strings.Replace(result.Text, file.Name, stored.Name, 1)
		}
		result.stored = append(result.stored, stored)
	}
	switch {
	case t.IsOperator() || len(result.stored) == 0:
	case len(result.stored) == 1:
		result.Footer = joinLines(result.Footer, "Fetch it with GET "+result.stored[0].URL)
	default:
		result.Footer = joinLines(result.Footer, fmt.Sprintf("Fetch each with GET %s<name>; GET %[1]s lists them.", filesRoute))
	}
	result.Files = nil
	return result, nil
}

func (t *task) storeFile(file wire.File, named bool) (wire.StoredFile, error) {
	if !t.IsOperator() || !named {
		return t.hub.keepFile(t.member, file, named)
	}
	path, err := t.hostPaths().Resolve(file.Name)
	if err != nil {
		return wire.StoredFile{}, err
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		err = atomic.WriteFile(path, bytes.NewReader(file.Data))
	}
	return wire.StoredFile{Name: path, Size: int64(len(file.Data))}, store.WriteFailure(path, err)
}

// hostPaths bounds what the operator may name.
func (c *Caller) hostPaths() hostpath.Bounds {
	return hostpath.Bounds{Workspace: c.workspace, Dir: c.dir, Own: c.hub.options.OwnPaths, Store: c.member.filesDir()}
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
	path, err := t.hostPaths().Resolve(location)
	return (&url.URL{Scheme: "file", Path: path}).String() + suffix, err
}
