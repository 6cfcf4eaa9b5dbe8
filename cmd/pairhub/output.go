package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"pairhub/hub/wire"
)

// say is the one way to the terminal, so that no page or agent can steer it.
func say(to io.Writer, text string) { _, _ = io.WriteString(to, wire.Printable(text)+"\n") }

// show prints value with --json, and else the lines.
func (c *cli) show(value any, lines ...string) error {
	if !c.json {
		say(c.stdout, strings.Join(lines, "\n"))
		return nil
	}
	encoder := json.NewEncoder(c.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (c *cli) notice(format string, args ...any) {
	_, _ = io.WriteString(c.stderr, paint(c.stderr, dim, "[pairhub] ")+wire.Printable(fmt.Sprintf(format, args...))+"\n")
}

// progress says what is going on if it takes long enough to wonder.
func (c *cli) progress(doing string) (done func()) {
	timer := time.AfterFunc(time.Second, func() { c.notice("%s...", doing) })
	return func() { timer.Stop() }
}

func (c *cli) report(err error) {
	failure := wire.AsError(err)
	if c.json {
		_ = c.show(failure)
	}
	_, _ = io.WriteString(c.stderr, paint(c.stderr, red, wire.Printable(failure.Message))+"\n")
	if failure.Hint != "" {
		say(c.stderr, failure.Hint)
	}
}

// The SGR parameters of the colours in use.
const (
	dim   = "2"
	red   = "31"
	green = "32"
)

func paint(to io.Writer, colour, text string) string {
	if !isTerminal(to) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
