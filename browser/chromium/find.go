package chromium

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"pairhub/hub/wire"
)

// PathVariable is the environment variable that names the browser.
const PathVariable = "PAIRHUB_CHROMIUM"

const installHint = "Install one (Debian, Ubuntu: `sudo apt-get install chromium`; Fedora: `sudo dnf install chromium`; " +
	"macOS: `brew install --cask google-chrome`), or set " + PathVariable + " to its program."

// Find returns the path of the browser to run.
func Find() (string, error) {
	if named := strings.TrimSpace(os.Getenv(PathVariable)); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", wire.Fail(wire.CodeUnavailable, PathVariable+" names "+named+", which is not a program", installHint)
		}
		return path, nil
	}
	for _, candidate := range candidates() {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", wire.Fail(wire.CodeUnavailable, "No Chromium, Chrome, Edge or Brave was found", installHint)
}

func candidates() []string {
	names := []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"microsoft-edge", "microsoft-edge-stable", "brave-browser", "brave",
		"/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/opt/brave.com/brave/brave",
	}
	home, _ := os.UserHomeDir()
	for _, app := range []string{"Chromium", "Google Chrome", "Microsoft Edge", "Brave Browser"} {
		bundled := filepath.Join("Applications", app+".app", "Contents", "MacOS", app)
		names = append(names, "/"+bundled, filepath.Join(home, bundled))
	}
	// The shell comes last: it has no window and no side panel.
	return append(names, "chromium-headless-shell", "chrome-headless-shell")
}
