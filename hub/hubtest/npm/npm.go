// Package npm gives tests the JavaScript packages that hub/hubtest/testdata lists.
package npm

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Dir returns the testdata folder, with its packages installed.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := installed()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var installed = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	dir := filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), "hub", "hubtest", "testdata")

	// The tests of several packages run at once.
	lock := flock.New(filepath.Join(dir, ".install.lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if isComplete(dir) {
		return dir, nil
	}
	install := exec.Command("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = dir
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm ci in %s: %w\n%s", dir, err, output)
	}
	return dir, nil
})

// isComplete reports whether each package is installed in the version that package.json pins.
func isComplete(dir string) bool {
	read := func(name string, into any) bool {
		data, err := os.ReadFile(filepath.Join(dir, name))
		return err == nil && json.Unmarshal(data, into) == nil
	}
	var wanted struct{ DevDependencies map[string]string }
	var have struct {
		Packages map[string]struct{ Version string }
	}
	// npm writes its own record last.
	if !read("package.json", &wanted) || !read("node_modules/.package-lock.json", &have) {
		return false
	}
	for name, version := range wanted.DevDependencies {
		if have.Packages["node_modules/"+name].Version != version {
			return false
		}
	}
	return true
}
