package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/wire"
)

func (c *cli) dashboardCommand() *cobra.Command {
	var noOpen bool
	cmd := &cobra.Command{
		Use: "dashboard", Short: "Open the dashboard, and print a link that signs in once", Args: exactly(0),
		RunE: c.asOperator(func(ctx context.Context, hub *client.Client, _ []string) error {
			link, err := hub.DashboardURL(ctx)
			if err != nil {
				return err
			}
			if err := c.show(wire.Link{URL: link}, "Dashboard: "+link); err != nil || noOpen || !hasDisplay() {
				return err
			}
			// The printed link stays unspent.
			if link, err = hub.DashboardURL(ctx); err == nil {
				c.openInBrowser(link)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	return cmd
}

// openInBrowser does not wait for an opener that stays as long as its browser.
func (c *cli) openInBrowser(link string) {
	browser.Stdout, browser.Stderr = nil, nil
	opened := make(chan error, 1)
	go func() { opened <- browser.OpenURL(link) }()
	select {
	case err := <-opened:
		if err != nil {
			c.notice("No browser could be opened. Use the link.")
		}
	case <-time.After(2 * time.Second):
	}
}

// feed is one run of `events`.
type feed struct {
	*cli
	follow bool
	only   string
	// after is the last seq that was printed or passed over; nil until the first subscription.
	after *uint64
}

func (c *cli) eventsCommand() *cobra.Command {
	f := &feed{cli: c}
	var after uint64
	cmd := &cobra.Command{
		Use: "events", Short: "Print the stored events, or with --follow the latest and those to come", Args: exactly(0),
		Example: "  pairhub events --follow --agent codex\n  pairhub events --json > events.jsonl",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("after") {
				f.after = &after
			}
			return f.run(cmd.Context())
		},
	}
	cmd.Flags().BoolVarP(&f.follow, "follow", "f", false, "keep printing events as they come")
	cmd.Flags().StringVar(&f.only, "agent", "", "only this agent's events")
	cmd.Flags().Uint64Var(&after, "after", 0, "start after this seq")
	return cmd
}

func (f *feed) run(ctx context.Context) error {
	for connected := false; ; connected = true {
		hub, err := f.hub(ctx, connected)
		if err == nil {
			err = f.print(ctx, hub)
		}
		if !f.follow || !wire.HasCode(err, wire.CodeUnavailable) || f.after == nil {
			return err
		}
		time.Sleep(500 * time.Millisecond)
	}
}

// hub starts the daemon only the first time, so that following does not undo a `stop`.
func (f *feed) hub(ctx context.Context, again bool) (*client.Client, error) {
	if state, _ := daemon.PathsFromEnvironment().Running(); again && state == nil && f.url == "" {
		return nil, wire.Fail(wire.CodeUnavailable, "No daemon running", "")
	}
	return f.caller(ctx)
}

func (f *feed) print(ctx context.Context, hub *client.Client) error {
	socket, err := hub.Dial(ctx)
	if err != nil {
		return err
	}
	defer socket.Close()
	subscribe := wire.Inbound{Type: wire.MessageSubscribe, Agent: f.only, After: f.after, Once: !f.follow}
	if f.after == nil && !f.follow {
		subscribe.After = new(uint64)
	} else if f.after == nil {
		subscribe.Last = 100
	}
	if err := socket.Send(ctx, subscribe); err != nil {
		return err
	}
	for {
		message, err := socket.Receive(ctx)
		switch {
		case err != nil:
			return err
		case message.Error != nil:
			return message.Error
		case message.Type == wire.MessageReplayed:
			return nil
		case message.Type == wire.MessageSubscribed && f.after == nil && f.follow:
			f.after = message.Seq
		case message.Type == wire.MessageGap:
			f.notice("Events %d to %d, if there were any, are pruned or were lost in a crash.", message.From, message.To)
			f.after = &message.To
		}
		for _, encoded := range message.Events {
			var event wire.Event
			if err := json.Unmarshal(encoded, &event); err != nil {
				return err
			}
			if f.after = &event.Seq; f.json {
				_, _ = io.WriteString(f.stdout, wire.Printable(string(encoded))+"\n")
			} else {
				say(f.stdout, describeEvent(event))
			}
		}
	}
}

func describeEvent(event wire.Event) string {
	parts := []string{event.Time.Local().Format("15:04:05.000"), cmp.Or(event.Agent, "-"), string(event.Type)}
	add := func(present bool, format string, args ...any) {
		if present {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(event.TabID != 0, "tab %d", event.TabID)
	add(event.Command != "", "%s", strings.Join(append([]string{event.Command}, event.Args...), " "))
	if target := event.Target; target != nil {
		add(true, "[%s] %q", target.Role, target.Name)
	}
	add(event.URL != "" && event.Command == "", "%s", event.URL)
	add(event.Host != "", "%s", event.Host)
	add(event.Detail != "", "%s", event.Detail)
	add(event.Status != 0, "%d", event.Status)
	add(event.DurationMS != 0, "%.1f ms", event.DurationMS)
	add(event.Error != "", "%s", event.Error)
	return strings.ReplaceAll(strings.Join(parts, "  "), "\n", " ")
}
