package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"pairhub/hub/client"
	"pairhub/hub/command"
	"pairhub/hub/config"
	"pairhub/hub/daemon"
	"pairhub/hub/hostpath"
	"pairhub/hub/store"
	"pairhub/hub/wire"
)

// courier moves files between this machine and an agent's store on the hub, so
// that the agent's user can name local paths.
type courier struct {
	hub    *client.Client
	bounds hostpath.Bounds
	// targets are the paths, prefixes and folders that the user named for output.
	targets []target
	// spare is the folder for files that they did not name.
	spare string
	// paths holds the path that each name in the store stands for.
	paths map[string]string
}

func newCourier(hub *client.Client) *courier {
	dir, _ := os.Getwd()
	bounds := hostpath.Bounds{Workspace: workspaceOf(dir), Dir: dir, Own: daemon.PathsFromEnvironment().Own()}
	return &courier{hub: hub, bounds: bounds, paths: map[string]string{}}
}

type target struct {
	path     string
	isFolder bool
}

// sendInputs stores the files that a call reads, and returns its words.
func (c *courier) sendInputs(ctx context.Context, call command.Call, words []string) ([]string, error) {
	if call.Name == "chain" {
		steps, _ := command.ParseChain(call.Args.Text("steps")) // The hub explains one that does not parse.
		for _, step := range steps {
			if spec := command.Find(step.Command); spec != nil && spec.Name != "chain" {
				inner, _ := spec.Parse(step.Args)
				if err := c.sendFilesOf(ctx, inner); err != nil {
					return nil, err
				}
			}
		}
	}
	for _, script := range call.Values(command.Script) {
		if isRegular(script) {
			source, err := c.readScript(script)
			call.Args["source"] = []string{source}
			return call.Words(call.Args), cmp.Or(err, c.sendFilesOf(ctx, call))
		}
	}
	return words, c.sendFilesOf(ctx, call)
}

func (c *courier) readScript(path string) (string, error) {
	file, err := c.bounds.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return config.ReadText(file)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (c *courier) sendFilesOf(ctx context.Context, call command.Call) error {
	if call.Spec == nil {
		return nil
	}
	for _, path := range call.Values(command.InFile, command.OutFile) {
		name := filepath.Base(path)
		if other, taken := c.paths[name]; taken && other != filepath.Clean(path) {
			return wire.Usage("Two of the files are named "+name, "Rename one: the hub knows files by name alone.")
		}
		c.paths[name] = filepath.Clean(path)
	}
	for _, given := range call.Values(command.OutFile) {
		path, err := c.bounds.Resolve(given)
		if err != nil {
			return err
		}
		c.targets = append(c.targets, target{path: path, isFolder: call.Args.Text("dir") == given})
	}
	for _, path := range call.Values(command.InFile) {
		if err := c.sendFile(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

func (c *courier) sendFile(ctx context.Context, path string) error {
	if !isRegular(path) && path == filepath.Base(path) {
		return nil // A bare name can be a file that is in the store already.
	}
	file, err := c.bounds.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = c.hub.PutFile(ctx, filepath.Base(path), file)
	return err
}

// fetchOutputs saves the files that a reply names, and makes it say where they are.
func (c *courier) fetchOutputs(ctx context.Context, reply *wire.Reply) error {
	for _, effect := range reply.Effects {
		if escaped, stored := strings.CutPrefix(effect.URL, "/files/"); stored && effect.Type == wire.DownloadFinished {
			name, _ := url.PathUnescape(escaped)
			reply.Files = append(reply.Files, wire.StoredFile{Name: name, URL: effect.URL})
		}
	}
	for i, file := range reply.Files {
		path, err := c.fetch(ctx, file.Name)
		if err != nil {
			return err
		}
		reply.Files[i].Name = path
		reply.Result = strings.Replace(reply.Result, "\nFetch it with GET "+file.URL, "", 1) + "\nLocal copy: " + path
	}
	return nil
}

func (c *courier) fetch(ctx context.Context, name string) (string, error) {
	path, err := c.pathFor(filepath.Base(name))
	if err != nil {
		return "", err
	}
	content, err := c.hub.OpenFile(ctx, name)
	if err != nil {
		return "", err
	}
	defer content.Close()
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		err = atomic.WriteFile(path, content)
	}
	return path, store.WriteFailure(path, err)
}

// pathFor puts a name that the hub chose only where the user asked, or in a new folder.
func (c *courier) pathFor(name string) (path string, err error) {
	for _, named := range c.targets {
		if name == filepath.Base(named.path) {
			return named.path, nil
		}
	}
	for _, named := range c.targets {
		if named.isFolder {
			return filepath.Join(named.path, name), nil
		}
		if strings.HasPrefix(name, filepath.Base(named.path)+"-") {
			return filepath.Join(filepath.Dir(named.path), name), nil
		}
	}
	if c.spare == "" {
		if c.spare, err = os.MkdirTemp("", "pairhub-"); err != nil {
			return "", fmt.Errorf("make a folder for %s: %w", name, err)
		}
	}
	return filepath.Join(c.spare, name), nil
}
