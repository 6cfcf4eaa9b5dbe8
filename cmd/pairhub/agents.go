package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/wire"
)

// operatorAction is what a command does as the operator.
type operatorAction func(ctx context.Context, hub *client.Client, args []string) error

// asOperator runs action against the daemon, which it starts if need be.
func (c *cli) asOperator(action operatorAction) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		hub, err := c.operator(cmd.Context(), true)
		if err != nil {
			return err
		}
		ctx, done := c.unlessSilent(cmd.Context())
		defer done()
		return action(ctx, hub, args)
	}
}

// ifRunning is asOperator for a command that only looks, and so starts no daemon.
func (c *cli) ifRunning(action operatorAction) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if hub, err := c.operator(cmd.Context(), false); hub == nil && err == nil {
			return c.showText("No daemon running. Pairings from an earlier run come back when it starts.")
		}
		return c.asOperator(action)(cmd, args)
	}
}

// ifEverRun is asOperator for a command that takes access away. Pairings outlast
// the daemon, so it is started if it has any store to change.
func (c *cli) ifEverRun(action operatorAction) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		hub, err := c.operator(cmd.Context(), false)
		if hub == nil && err == nil && !isRegular(daemon.PathsFromEnvironment().RegistryFile()) {
			return c.showText("No daemon running, and nothing is paired.")
		}
		return c.asOperator(action)(cmd, args)
	}
}

func (c *cli) agentCommand() *cobra.Command {
	pause := func(verb, short, done string, paused bool) *cobra.Command {
		return &cobra.Command{
			Use: verb + " NAME", Short: short, Args: exactly(1),
			RunE: c.asOperator(func(ctx context.Context, hub *client.Client, args []string) error {
				if err := hub.SetPaused(ctx, args[0], paused); err != nil {
					return err
				}
				return c.showText(fmt.Sprintf("%s %q.", done, args[0]))
			}),
		}
	}
	return group("agent <pause NAME | resume NAME>", "Pause an agent, or let it go on",
		pause("pause", "End an agent's commands, and refuse more", "Paused", true),
		pause("resume", "Let a paused agent go on", "Resumed", false))
}

func (c *cli) listAgents(ctx context.Context, hub *client.Client, _ []string) error {
	agents, err := hub.Agents(ctx)
	if err != nil {
		return because("Could not read the agent list", err)
	}
	return c.show(map[string]any{"agents": agents}, linesOf(agents, "No paired agents.", wire.AgentInfo.String)...)
}

func linesOf[T any](items []T, none string, line func(T) string) []string {
	if len(items) == 0 {
		return []string{none}
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return lines
}

func because(what string, err error) error {
	failure := *wire.AsError(err)
	failure.Message = what + ": " + failure.Message
	return &failure
}

// revoke reads the list again afterwards, and reports only what that shows.
func (c *cli) revoke(ctx context.Context, hub *client.Client, args []string) error {
	name := strings.TrimSpace(args[0])
	revoked, err := hub.Revoke(ctx, name)
	agents, listErr := hub.Agents(ctx)
	names := linesOf(agents, "none", func(agent wire.AgentInfo) string { return agent.ClientID })
	switch {
	case wire.HasCode(err, wire.CodeMissing):
		return wire.Fail(wire.CodeMissing, fmt.Sprintf("No paired agent named %q.", name), "Active agents: "+strings.Join(names, ", "))
	case err != nil:
		return because("Revoke failed", err)
	case listErr != nil:
		return wire.Fail(wire.CodeUnavailable, "Revoked, but could not verify against the agent list.", "Run `pairhub tunnel agents`.")
	case len(agents) > 0 && slices.Contains(names, name):
		return wire.Fail(wire.CodeConflict, fmt.Sprintf("Revocation incomplete: %q is still listed", name), "Run it again.")
	}
	return c.show(revoked, fmt.Sprintf("Revoked %q (%s).", name, wire.Count(revoked.TokensDeleted, "token")),
		"Verified: not in the active agent list.")
}

func (c *cli) rotate(ctx context.Context, hub *client.Client, _ []string) error {
	rotated, err := hub.Rotate(ctx)
	if err != nil {
		return err
	}
	return c.show(rotated, fmt.Sprintf("Rotated: %s revoked, dashboards signed out, root token renewed.",
		wire.Count(rotated.AgentsRevoked, "agent")))
}

func describeRequest(request wire.PairingRequest) string {
	line := fmt.Sprintf("%s  %s  from=%s  scopes=%s  domains=%s  expires=%s", request.Code, request.Agent, request.Origin,
		request.Scopes.Join(","), cmp.Or(strings.Join(request.Domains, ","), "any"), request.Expires)
	if request.Remote {
		line += "  remote"
	}
	if request.Reason != "" {
		line += fmt.Sprintf("  reason=%q", request.Reason)
	}
	return line
}

func (c *cli) requestsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "requests", Short: "List the agents that ask to be paired", Args: exactly(0),
		RunE: c.ifRunning(func(ctx context.Context, hub *client.Client, _ []string) error {
			requests, err := hub.Requests(ctx)
			if err != nil {
				return err
			}
			return c.show(map[string]any{"requests": requests}, linesOf(requests, "No pairing requests.", describeRequest)...)
		}),
	}
	window := func(verb, short string, open bool) *cobra.Command {
		return &cobra.Command{
			Use: verb, Short: short, Args: exactly(0),
			RunE: c.asOperator(func(ctx context.Context, hub *client.Client, _ []string) error {
				status, err := hub.OpenToRequests(ctx, open)
				switch {
				case err != nil:
					return err
				case !open:
					return c.show(status, "The tunnel takes no requests without a key.")
				}
				return c.show(status, fmt.Sprintf("The tunnel takes requests without a key until %s.", status.RequestsUntil),
					"Tunnel: "+status.String())
			}),
		}
	}
	cmd.AddCommand(window("open", "Let the tunnel take requests without a key, for ten minutes", true),
		window("close", "End that early", false))
	return cmd
}

func (c *cli) approveCommand() *cobra.Command {
	var grant grantFlags
	cmd := &cobra.Command{
		Use: "approve CODE", Short: "Let a waiting agent in, with what it asked for or with less", Args: exactly(1),
		Example: "  pairhub approve K7QF-2M --restrict read --domain example.com",
	}
	cmd.RunE = c.asOperator(func(ctx context.Context, hub *client.Client, args []string) error {
		narrowed, err := grant.pairRequest(cmd.Flags())
		if err != nil {
			return err
		}
		approved, err := hub.Approve(ctx, args[0], narrowed)
		if err != nil {
			return err
		}
		return c.show(approved, "Approved "+describeRequest(approved))
	})
	grant.addTo(cmd.Flags())
	cmd.SetFlagErrorFunc(explainFlagError)
	return cmd
}

func (c *cli) denyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "deny CODE", Short: "Turn a waiting agent away", Args: exactly(1),
		RunE: c.asOperator(func(ctx context.Context, hub *client.Client, args []string) error {
			denied, err := hub.Deny(ctx, args[0])
			if err != nil {
				return err
			}
			return c.show(denied, fmt.Sprintf("Denied %s (%s).", denied.Code, denied.Agent))
		}),
	}
}
