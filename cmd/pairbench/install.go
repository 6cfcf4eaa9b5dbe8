package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	agentBrowserVersion = "0.41.2"
	playwrightVersion   = "0.0.88"
)

func (l *lab) module(path string) string { return filepath.Join(l.peers, "node_modules", path) }

// installPeers installs the chosen peers, unless they are there in the right version.
func (l *lab) installPeers(ctx context.Context) error {
	for _, peer := range []struct{ tool, module, version string }{
		{agentBrowser, "agent-browser", agentBrowserVersion}, {playwright, "@playwright/mcp", playwrightVersion},
	} {
		var installed struct{ Version string }
		manifest, _ := os.ReadFile(l.module(peer.module + "/package.json"))
		_ = json.Unmarshal(manifest, &installed)
		if !slices.Contains(l.tools, peer.tool) || installed.Version == peer.version {
			continue
		}
		npm := exec.CommandContext(ctx, "npm", "install", "--prefix", l.peers, "--save-exact", "--ignore-scripts",
			"--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error", peer.module+"@"+peer.version)
		npm.Stdout, npm.Stderr = os.Stderr, os.Stderr
		if err := npm.Run(); err != nil {
			return fmt.Errorf("install %s in %s: %w", peer.module, l.peers, err)
		}
	}
	if !slices.Contains(l.tools, agentBrowser) {
		return nil
	}
	// Its install script, which is not run, would do this.
	return os.Chmod(l.agentBrowserProgram(), 0o755)
}
