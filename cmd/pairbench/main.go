// Command pairbench times pairhub beside agent-browser, Playwright MCP and a
// floor of raw CDP, on one Chromium and the same pages. It checks that each
// command did its job, and prints Markdown tables with a verdict on each target.
// It runs on Linux, since it reads memory and CPU time from /proc.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

// suite is a group of rows that share a table.
type suite struct {
	name string
	rows func(*lab) []row
}

// row is the unit that flags select, and that fails without stopping the rest.
type row struct {
	name string
	run  func(ctx context.Context, sheet *sheet) error
}

// rowTimeout ends a row that hangs. It is far above what any row needs.
const rowTimeout = 5 * time.Minute

func suites() []suite {
	return []suite{
		{"snapshot", snapshotRows}, {"action", actionRows}, {"flow", flowRows}, {"cold", coldRows},
		{"agents", agentRows}, {"hub", hubRows}, {"events", eventRows}, {"live", liveRows}, {"wide", wideRows},
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "pairbench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	options, err := parseOptions(args)
	if err != nil {
		return err
	}
	l := &lab{options: options}
	rows := l.chosenRows()
	if len(rows) == 0 {
		return errors.New("no row matches; --list shows them all")
	}
	if options.list {
		for _, r := range rows {
			fmt.Println(r.suite + "/" + r.name)
		}
		return nil
	}
	defer l.close()
	if err := l.open(ctx); err != nil {
		return err
	}
	began := time.Now()
	out := &report{to: os.Stdout}
	out.heading(l.describe(ctx))
	for i, r := range rows {
		if ctx.Err() != nil {
			break
		}
		out.add(r.perform(ctx))
		if i+1 == len(rows) || rows[i+1].suite != r.suite {
			out.endSuite()
		}
	}
	return errors.Join(out.finish(time.Since(began)), ctx.Err())
}

type chosenRow struct {
	suite string
	row
}

func (l *lab) chosenRows() (rows []chosenRow) {
	for _, s := range suites() {
		for _, r := range s.rows(l) {
			if slices.Contains(l.suites, s.name) && l.rows.MatchString(s.name+"/"+r.name) {
				rows = append(rows, chosenRow{s.name, r})
			}
		}
	}
	return rows
}

func (r chosenRow) perform(ctx context.Context) *sheet {
	ctx, cancel := context.WithTimeout(ctx, rowTimeout)
	defer cancel()
	s, began := &sheet{suite: r.suite, row: r.name}, time.Now()
	if err := r.run(ctx, s); err != nil {
		s.failures = append(s.failures, err)
	}
	fmt.Fprintf(os.Stderr, "%5.1f s  %s/%s\n", time.Since(began).Seconds(), r.suite, r.name)
	for _, failure := range s.failures {
		fmt.Fprintln(os.Stderr, "         failed:", cell(failure.Error()))
	}
	return s
}
