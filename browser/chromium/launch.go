package chromium

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"pairhub/hub/wire"
)

// unlockProfile removes the lock that a killed browser left, which Chromium
// honours if the machine's name has changed or the process id is in use again.
// A browser whose parent has just died gets a moment to save and leave.
func unlockProfile(ctx context.Context, dir string) error {
	const pause, attempts = 20 * time.Millisecond, 250
	for attempt := 0; profileInUse(dir); attempt++ {
		if attempt == attempts || ctx.Err() != nil {
			return wire.Fail(wire.CodeUnavailable, "Another browser is using the profile in "+dir, "Close it, then try again.")
		}
		time.Sleep(pause)
	}
	for _, name := range []string{"SingletonLock", "SingletonSocket", "SingletonCookie"} {
		_ = os.Remove(filepath.Join(dir, name))
	}
	return nil
}

// profileInUse asks the socket that a live browser links to from its profile.
func profileInUse(dir string) bool {
	socket, err := os.Readlink(filepath.Join(dir, "SingletonSocket"))
	if err != nil {
		return false
	}
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// launchFailure explains a failed start, with the browser's last words.
func launchFailure(options Options, cause, stderr string) *wire.Error {
	const linesShown = 6
	message := []string{"The browser " + options.Path + " did not start: " + cause}
	lines := strings.FieldsFunc(stderr, func(r rune) bool { return r == '\n' })
	for _, line := range lines[max(0, len(lines)-linesShown):] {
		message = append(message, wire.OneLine(line, 400))
	}
	hint := "Run `pairhub doctor`, or set " + PathVariable + " to another browser."
	switch said := strings.ToLower(stderr); {
	case strings.Contains(said, "sandbox") || strings.Contains(said, "namespace"):
		hint = "The browser cannot set up its sandbox. Install its sandbox package (Debian: chromium-sandbox), " +
			"or allow unprivileged user namespaces."
	case options.Headed && (strings.Contains(said, "display") || strings.Contains(said, "x server")):
		hint = "There is no display to open a window on. Run headless, and watch through the dashboard."
	}
	return wire.Fail(wire.CodeUnavailable, strings.Join(message, "\n  "), hint)
}

// tail keeps the end of what is written to it.
type tail struct {
	copyTo io.Writer

	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(data []byte) (int, error) {
	const kept = 8 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data...)
	t.text = t.text[max(0, len(t.text)-kept):]
	if t.copyTo != nil {
		_, _ = t.copyTo.Write(data) // A full log must not stop the browser.
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
