package main

import (
	"context"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"pairhub/hub/client"
	"pairhub/hub/command"
	"pairhub/hub/daemon"
	"pairhub/hub/wire"
)

func (c *cli) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "Stop the daemon; pairings and logins are kept", Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return c.stop(cmd.Context()) },
	}
}

func (c *cli) disconnectCommand() *cobra.Command {
	cmd := c.stopCommand()
	cmd.Use, cmd.Short = "disconnect", "Close the browser's window, and stop the daemon"
	return cmd
}

func (c *cli) stop(ctx context.Context) error {
	paths := daemon.PathsFromEnvironment()
	state, err := paths.Running()
	switch {
	case err != nil:
		return err
	case state == nil && c.url == "":
		return c.showText("No daemon running, nothing to stop.")
	case c.force && c.isOperator():
		if err := paths.ForceStop(state); err != nil {
			return err
		}
		return c.showText("Daemon stopped (forced).")
	}
	reply, err := c.endDaemon(ctx, state, "stop")
	if err != nil {
		return err
	}
	return c.show(reply, reply.Result)
}

func (c *cli) isOperator() bool { return c.token == "" && c.agent == "" }

func (c *cli) showText(text string) error { return c.show(wire.Reply{Result: text}, text) }

// endDaemon sends stop or restart, and waits until a local daemon has gone.
func (c *cli) endDaemon(ctx context.Context, state *wire.State, name string) (wire.Reply, error) {
	c.force = false
	hub, err := c.caller(ctx)
	if err != nil {
		return wire.Reply{}, err
	}
	asking, done := c.unlessSilent(ctx)
	reply, err := hub.Do(asking, wire.Request{Command: name})
	done()
	if err != nil || c.url != "" {
		return reply, err
	}
	defer c.progress("Waiting for the daemon to save and exit")()
	ctx, cancel := context.WithTimeout(ctx, 2*command.DefaultTimeout)
	defer cancel()
	if daemon.PathsFromEnvironment().AwaitExit(ctx, state) != nil {
		return reply, wire.Fail(wire.CodeTimeout, "The daemon has not exited", "Run `pairhub stop --force-restart`.")
	}
	return reply, nil
}

func (c *cli) restartCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restart", Short: command.Find("restart").Summary, Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, paths := cmd.Context(), daemon.PathsFromEnvironment()
			state, _ := paths.Running()
			if c.url == "" && (state == nil || c.force && c.isOperator()) {
				if _, err := c.ensureDaemon(ctx); err != nil {
					return err
				}
				return c.showText("Daemon started.")
			}
			reply, err := c.endDaemon(ctx, state, "restart")
			if err == nil && c.url == "" {
				ctx, cancel := context.WithTimeout(ctx, startTimeout())
				defer cancel()
				err = paths.AwaitReady(ctx)
			}
			if err != nil {
				return err
			}
			return c.show(reply, reply.Result)
		},
	}
}

func hasDisplay() bool {
	return runtime.GOOS != "linux" || os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

func (c *cli) connectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "connect", Short: "Run the browser with a window and the side panel", Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			c.headed = true
			// Checked first, so that --force-restart does not end a daemon for nothing.
			if state, _ := daemon.PathsFromEnvironment().Running(); !hasDisplay() && (state == nil || c.force) {
				return wire.Fail(wire.CodeUnavailable, "There is no display for the browser's window",
					"Set DISPLAY, or stay headless and use `pairhub dashboard`.")
			}
			hub, err := c.operator(cmd.Context(), true)
			if err != nil {
				return err
			}
			return c.showStatus(cmd.Context(), hub)
		},
	}
	cmd.Flags().Bool("supervise", false, "accepted for gstack's scripts: the daemon always relaunches its browser")
	return cmd
}

func (c *cli) showStatus(ctx context.Context, hub *client.Client) error {
	reply, err := hub.Do(ctx, wire.Request{Command: "status"})
	if err != nil {
		return err
	}
	return c.show(reply, "Connected.", reply.Result)
}
