package hostpath_test

import (
	"testing"

	"pairhub/hub/hostpath"
)

func TestOnlyTheWorkspaceAndTheTemporaryFolderCanBeNamed(t *testing.T) {
	t.Setenv("HOME", "/people/me")
	for _, c := range []struct{ workspace, given, want string }{
		{"/people/me/app", "shots/../a.png", "/people/me/app/a.png"},
		{"/people/me/app", ".reports/a.png", "/people/me/app/.reports/a.png"},
		{"/people/me/app", "/tmp/a.png", "/tmp/a.png"},
		{"/people/me/app", "~/app/a.png", "/people/me/app/a.png"},
		{"/people/me/app", "../app2/a.png", ""},
		{"/people/me/app", "~/.ssh/id_ed25519", ""},
		{"/people/me/app", "hub/registry.db", ""},
		{"/people/me/app", "hub/files/a.csv", "/people/me/app/hub/files/a.csv"},
		{"/people/me", "Documents/a.pdf", "/people/me/Documents/a.pdf"},
		{"/people/me", ".ssh/id_ed25519", ""},
		{"/people", "me/.netrc", ""},
		{"/people/me/.worktrees/app", "a.png", "/people/me/.worktrees/app/a.png"},
		{"/", "etc/hostname", ""},
	} {
		bounds := hostpath.Bounds{Workspace: c.workspace, Own: []string{"/people/me/app/hub"}, Store: "/people/me/app/hub/files"}
		if got, err := bounds.Resolve(c.given); got != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%s in %s: got %q and %v, want %q", c.given, c.workspace, got, err, c.want)
		}
	}
}
