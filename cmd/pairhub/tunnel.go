package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"pairhub/hub/client"
	"pairhub/hub/config"
	"pairhub/hub/wire"
)

func (c *cli) tunnelCommand() *cobra.Command {
	return group("tunnel <start | stop | status | agents | revoke <agent-name> | rotate>", "Let remote agents in, and list or revoke agents",
		c.tunnelStartCommand(),
		&cobra.Command{Use: "stop", Short: "Close the tunnel; remote agents stay paired", Args: exactly(0), RunE: c.ifEverRun(c.stopTunnel)},
		&cobra.Command{Use: "status", Short: "Report the tunnel's state", Args: exactly(0), RunE: c.ifRunning(c.showTunnel)},
		&cobra.Command{Use: "agents", Short: "List the agents and the unspent keys", Args: exactly(0), RunE: c.ifRunning(c.listAgents)},
		&cobra.Command{
			Use: "revoke NAME", Short: "End an agent, with its tabs, logins and files", Args: exactly(1), RunE: c.ifEverRun(c.revoke),
		},
		&cobra.Command{Use: "rotate", Short: "End every agent, and renew the root token", Args: exactly(0), RunE: c.ifEverRun(c.rotate)},
	)
}

func (c *cli) tunnelStartCommand() *cobra.Command {
	var request wire.TunnelRequest
	cmd := &cobra.Command{
		Use: "start", Short: "Open the tunnel, through ngrok or on an address of your own", Args: exactly(0),
		Example: `  pairhub tunnel start
  pairhub tunnel start --listen 0.0.0.0:8443 --public-url https://hub.example.com:8443 --tls-cert hub.crt --tls-key hub.key`,
		RunE: c.asOperator(func(ctx context.Context, hub *client.Client, _ []string) error {
			for _, path := range []*string{&request.TLSCert, &request.TLSKey} {
				if absolute, err := filepath.Abs(*path); *path != "" && err == nil {
					*path = absolute
				}
			}
			defer c.progress("Opening the tunnel")()
			status, err := hub.StartTunnel(ctx, request)
			if err != nil {
				return err
			}
			return c.show(status, "Tunnel: "+status.String())
		}),
	}
	cmd.Flags().StringVar(&request.Listen, "listen", "", "HOST:PORT to listen on, in place of ngrok")
	cmd.Flags().StringVar(&request.PublicURL, "public-url", "", "the URL at which agents reach that address")
	cmd.Flags().StringVar(&request.TLSCert, "tls-cert", "", "a PEM certificate, to serve HTTPS")
	cmd.Flags().StringVar(&request.TLSKey, "tls-key", "", "its PEM key")
	return cmd
}

func (c *cli) stopTunnel(ctx context.Context, hub *client.Client, _ []string) error {
	if err := hub.StopTunnel(ctx); err != nil {
		return err
	}
	return c.showTunnel(ctx, hub, nil)
}

func (c *cli) showTunnel(ctx context.Context, hub *client.Client, _ []string) error {
	status, err := hub.Tunnel(ctx)
	if err != nil {
		return err
	}
	return c.show(status, "Tunnel: "+status.String(), "Consent ("+config.PairAgent+"): "+config.Switch(status.Consent))
}

func (c *cli) configCommand() *cobra.Command {
	return group("config <get KEY | set KEY VALUE>", "Read or change a setting",
		&cobra.Command{
			Use: "get KEY", Short: "Print a setting", Args: exactly(1), ValidArgs: []string{config.PairAgent},
			RunE: func(_ *cobra.Command, args []string) error { return c.showSetting(args[0]) },
		},
		&cobra.Command{
			Use: "set KEY VALUE", Short: "Change a setting", Example: "  pairhub config set pair_agent on", Args: exactly(2),
			RunE: func(cmd *cobra.Command, args []string) error { return c.changeSetting(cmd.Context(), args[0], args[1]) },
		})
}

func (c *cli) showSetting(key string) error {
	value, err := config.Get(config.Home(), key)
	if err != nil {
		return err
	}
	return c.show(map[string]string{key: value}, value)
}

// changeSetting tells a running daemon too, so that a tunnel is closed by the time it returns.
func (c *cli) changeSetting(ctx context.Context, key, value string) error {
	hub, err := c.operator(ctx, false)
	if err == nil {
		err = config.Set(config.Home(), key, value)
	}
	if err == nil {
		value, err = config.Get(config.Home(), config.PairAgent)
	}
	if err == nil && hub != nil {
		ctx, done := c.unlessSilent(ctx)
		defer done()
		err = hub.SetConsent(ctx, value == config.On)
	}
	if err != nil {
		return err
	}
	return c.show(map[string]string{config.PairAgent: value}, config.PairAgent+": "+value)
}
