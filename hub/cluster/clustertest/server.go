// Package clustertest runs a real nats-server on loopback for tests. The server
// is a program built from its own module, and is never linked into ours.
package clustertest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const version = "v2.15.3"

// program is the server that make names, else the one in .tools, which is built if need be.
var program = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("PAIRHUB_TEST_NATS_SERVER"); path != "" {
		return path, nil
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(string(bytes.TrimSpace(module))), ".tools", version, "nats-server")
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return path, err
	}
	install := exec.Command("go", "install", "github.com/nats-io/nats-server/v2@"+version)
	install.Env = append(os.Environ(), "GOBIN="+filepath.Dir(path))
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build nats-server: %w\n%s", err, output)
	}
	return path, nil
})

// Server is a nats-server with JetStream that lasts as long as its test.
type Server struct {
	// Addr is its host and port, and URL the same after nats://.
	Addr, URL string
	// Dir is its working folder. JetStream keeps its files below it.
	Dir string

	t      testing.TB
	port   string
	config bool
	cmd    *exec.Cmd
}

// Start runs a server that lets anyone do anything.
func Start(t testing.TB) *Server { return StartWith(t, nil) }

// StartWith runs a server in a folder of files. If nats.conf is among them it
// is the configuration, but for the address.
func StartWith(t testing.TB, files map[string]string) *Server {
	t.Helper()
	s := &Server{t: t, Dir: t.TempDir(), port: "-1", config: files["nats.conf"] != ""}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(s.Dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// Kill ends the server with no warning.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}

// Restart kills the server if it is running, and starts it on the same port and files.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	path, err := program()
	if err != nil {
		s.t.Fatal(err)
	}
	setup := []string{"--jetstream", "--store_dir", s.Dir}
	if s.config {
		setup = []string{"--config", "nats.conf"}
	}
	cmd := exec.Command(path, append(setup, "--addr", "127.0.0.1", "--port", s.port)...)
	cmd.Dir = s.Dir
	output, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.cmd = cmd

	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(output, &said)); lines.Scan(); {
		if _, addr, found := strings.Cut(lines.Text(), "Listening for client connections on "); found {
			s.Addr, s.URL = addr, "nats://"+addr
			_, s.port, _ = net.SplitHostPort(addr)
		}
		if strings.HasSuffix(lines.Text(), "Server is ready") {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return
		}
	}
	s.t.Fatalf("nats-server did not start:\n%s", &said)
}
