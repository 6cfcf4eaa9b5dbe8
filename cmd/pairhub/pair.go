package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pairhub/hub"
	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/wire"
)

func (c *cli) pairAgentCommand() *cobra.Command {
	var grant grantFlags
	var host string
	var headless bool
	cmd := &cobra.Command{
		Use: "pair-agent", Short: "Make a setup key, and print the block that gets an agent in", Args: exactly(0),
		Example: `  pairhub pair-agent --client codex
  pairhub pair-agent --client helper --domain github.com,*.githubassets.com --share-logins github.com --ask submit
  pairhub pair-agent --client reader --restrict read --open https://example.com/report
  pairhub pair-agent --local claude`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			request, err := grant.pairRequest(cmd.Flags())
			if err == nil && cmd.Flags().Changed("local") {
				host, err = forLocalHost(&request, host)
			}
			if err == nil && headless && c.headed {
				err = wire.Usage("--headed and --headless contradict each other", "Use one of them.")
			}
			if err = cmp.Or(err, hub.CheckPairing(request)); err != nil {
				return err
			}
			return c.pair(cmd.Context(), request, host, headless)
		},
	}
	grant.addTo(cmd.Flags())
	grant.addPairingFlagsTo(cmd.Flags())
	cmd.Flags().StringVar(&host, "local", "", "write the credentials for this agent program, such as claude or codex")
	cmd.Flags().BoolVar(&headless, "headless", false, "start the browser with no window")
	cmd.SetFlagErrorFunc(explainFlagError)
	return cmd
}

func forLocalHost(request *wire.PairRequest, host string) (string, error) {
	host = strings.ToLower(strings.TrimSpace(host))
	if host == "" || host[0] == '-' || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return "", wire.Usage("--local needs the name of an agent program", "Such as claude, codex, cursor, openclaw or opencode.")
	}
	if request.Approve {
		return "", wire.Usage("--local writes a ready token, so --approve would never be asked", "Leave one of them out.")
	}
	request.Local, request.Kind, request.ClientID = true, host, cmp.Or(request.ClientID, host)
	return host, nil
}

func (c *cli) pair(ctx context.Context, request wire.PairRequest, host string, headless bool) error {
	state, _ := daemon.PathsFromEnvironment().Running()
	switch {
	case headless:
	case state == nil || c.force:
		c.headed = c.headed || hasDisplay()
	case state.Mode != wire.ModeHeaded && hasDisplay():
		c.notice("A headless daemon is running; continuing against it. --force-restart gives it a window.")
	}
	operator, err := c.operator(ctx, true)
	if err != nil {
		return err
	}
	ctx, done := c.unlessSilent(ctx)
	defer done()
	if request.ClientID == "" && (request.Scopes != nil || request.Domains != nil) {
		c.notice("With no --client this is a new agent, and narrows none that is paired already.")
	}
	if !request.Local && request.TabPolicy != wire.SharedTabs {
		c.tryTunnel(ctx, operator)
	}
	pairing, err := operator.Pair(ctx, request)
	if err != nil {
		return err
	}
	if ended := pairing.Superseded; ended != nil {
		c.notice("Superseded the previous session of %s: %s deleted, %s released.",
			pairing.Agent, wire.Count(ended.TokensDeleted, "token"), wire.Count(ended.TabsReleased, "tab"))
	}
	if request.Local {
		return c.writeCredentials(ctx, operator, pairing, host)
	}
	c.notice("Paste this block to the agent. `pairhub dashboard` shows what it does.")
	return c.show(pairing, pairing.Instructions)
}

// tryTunnel opens the tunnel if it may, and else says why the block is for this machine alone.
func (c *cli) tryTunnel(ctx context.Context, operator *client.Client) {
	if status, err := operator.Tunnel(ctx); err == nil && status.Online {
		return
	}
	done := c.progress("Opening the tunnel")
	status, err := operator.StartTunnel(ctx, wire.TunnelRequest{})
	done()
	switch {
	case err != nil:
		c.notice("The block works on this machine only. %s. %s", err, wire.AsError(err).Hint)
	case !status.Online:
		c.notice("The block works on this machine only. The tunnel is reconnecting; try again soon.")
	}
}

// skillsDir is where an agent program looks for skills.
func skillsDir(host string) (string, error) {
	home, err := os.UserHomeDir()
	if host == "opencode" {
		return filepath.Join(home, ".config", "opencode", "skills"), err
	}
	return filepath.Join(home, "."+host, "skills"), err
}

func (c *cli) writeCredentials(ctx context.Context, operator *client.Client, pairing wire.PairReply, host string) error {
	dir, err := skillsDir(host)
	if err != nil {
		return err
	}
	session, err := (&client.Client{URL: operator.URL}).Connect(ctx, wire.ConnectRequest{SetupKey: pairing.SetupKey}, nil)
	if err != nil {
		return err
	}
	credentials, err := json.MarshalIndent(map[string]any{
		"url": pairing.ServerURL, "setup_key": pairing.SetupKey, "scopes": pairing.Scopes,
		"expires_at": pairing.ExpiresAt, "token": session.Token,
	}, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "gstack", "browse-remote.json")
	if err := writePrivate(path, string(credentials)+"\n"); err != nil {
		return err
	}
	return c.show(map[string]string{"agent": pairing.Agent, "config": path},
		fmt.Sprintf("Connected. %s can now use the browser.", host), "Config written to: "+path)
}
