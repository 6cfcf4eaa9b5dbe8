package browser

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"pairhub/browser/page"
	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// idleTime is how long the network has to be quiet to count as idle.
const idleTime = 500 * time.Millisecond

// loadStates holds the reply for each state that can be waited for.
var loadStates = map[string]string{
	"domcontentloaded": "DOM content loaded", "load": "Page loaded", "networkidle": "Network idle",
}

// wait takes the conditions that are given one after another, within one limit.
func (t *turn) wait(ctx context.Context) (outcome wire.Outcome, err error) {
	args := t.job.Args
	limit := time.Duration(args.Int("timeout")) * time.Millisecond
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var reached []string
	timedOut := func(err error, what string) error {
		if ctx.Err() != nil || limited.Err() == nil {
			return err
		}
		return wire.Fail(wire.CodeTimeout, fmt.Sprintf("Operation timed out: no %s within %d ms; the tab is at %s",
			what, limit.Milliseconds(), t.shownURL()), "Take a snapshot to see the page, or wait longer.")
	}
	if args.Has("url") {
		pattern, err := urlPattern(args.Text("url"))
		if err != nil {
			return outcome, err
		}
		matches := func() bool { return pattern.MatchString(t.url) != args.Has("gone") && t.document.ready }
		if err := t.await(limited, matches); err != nil {
			return outcome, timedOut(err, "such URL")
		}
		reached = append(reached, "URL is "+t.shownURL())
	}
	for _, state := range []string{"domcontentloaded", "load", "networkidle"} {
		if args.Has(state) {
			if err := t.awaitState(limited, state); err != nil {
				return outcome, timedOut(err, state)
			}
			reached = append(reached, loadStates[state])
		}
	}
	if len(reached) == 0 || args.Has("selector") || args.Has("text") {
		if outcome, err = page.HandlerFor("wait")(t.page, ctx, t.job); err != nil {
			return outcome, err
		}
		reached = append(reached, outcome.Text)
	}
	outcome.Text = strings.Join(reached, "\n")
	return outcome, nil
}

// urlPattern matches any address that holds the given part, in which * is any text.
func urlPattern(part string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(part), `\*`, ".*"))
	if err != nil {
		return nil, wire.Usage("--url is not valid text", "Give part of the address; * matches anything.")
	}
	return pattern, nil
}

func (t *tab) awaitState(ctx context.Context, state string) error {
	if state != "networkidle" {
		return t.await(ctx, func() bool { return t.arrived() && (state != "load" || t.document.loaded) })
	}
	for {
		var since time.Time
		if err := t.await(ctx, func() bool { since = t.lastTraffic; return t.arrived() && t.quiet() }); err != nil {
			return err
		}
		rest := time.Until(since.Add(idleTime))
		if rest <= 0 {
			return nil
		}
		t.awaitBriefly(ctx, rest, func() bool { return t.lastTraffic != since })
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

// borrow runs a command of package page as a step of this one.
func (t *turn) borrow(ctx context.Context, name string, words ...string) (wire.Outcome, error) {
	call, err := command.Find(name).Parse(words)
	if err != nil {
		return wire.Outcome{}, err
	}
	return page.HandlerFor(name)(t.page, ctx, wire.Job{TabID: t.id, Command: name, Args: call.Args})
}
