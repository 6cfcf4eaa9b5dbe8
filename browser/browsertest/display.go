package browsertest

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// VirtualDisplay starts an X server on a free number, and makes it the test's DISPLAY.
func VirtualDisplay(t testing.TB) {
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp")
	output, err := server.StdoutPipe()
	OK(t, err)
	OK(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Signal(os.Interrupt), server.Wait() })
	number, err := bufio.NewReader(output).ReadString('\n')
	OK(t, err)
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
}
