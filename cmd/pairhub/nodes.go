package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"pairhub/hub/client"
	"pairhub/hub/cluster"
	"pairhub/hub/daemon"
	"pairhub/hub/wire"
)

// natsFlags gives cmd the flags that say how to reach NATS. The function that it
// returns is wanted with those flags laid over their variables.
func (c *cli) natsFlags(cmd *cobra.Command) func() (daemon.Settings, error) {
	var given cluster.Options
	flags := cmd.Flags()
	flags.StringVar(&given.URL, "nats", "", "the NATS server between the hub and its nodes (PAIRHUB_NATS)")
	flags.StringVar(&given.Credentials, "nats-creds", "", "a NATS .creds file (PAIRHUB_NATS_CREDS)")
	flags.StringVar(&given.TLSCA, "nats-ca", "", "the authority that signed the server's certificate (PAIRHUB_NATS_CA)")
	flags.StringVar(&given.TLSCert, "nats-cert", "", "a PEM client certificate (PAIRHUB_NATS_CERT)")
	flags.StringVar(&given.TLSKey, "nats-key", "", "its PEM key (PAIRHUB_NATS_KEY)")
	return func() (daemon.Settings, error) {
		settings, err := c.wanted()
		n := &settings.NATS
		n.URL, n.Credentials = cmp.Or(given.URL, n.URL), cmp.Or(given.Credentials, n.Credentials)
		n.TLSCA, n.TLSCert = cmp.Or(given.TLSCA, n.TLSCA), cmp.Or(given.TLSCert, n.TLSCert)
		n.TLSKey = cmp.Or(given.TLSKey, n.TLSKey)
		if err == nil && given.URL == "" && flags.Changed("nats") {
			err = wire.Usage("--nats is empty", "Give it a value, or leave it out.")
		}
		return settings, err
	}
}

func (c *cli) nodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "node", Short: "Run agents' browsers on this machine, for a hub on another", Args: exactly(0),
		Example: "  pairhub node --nats nats://127.0.0.1:4222 --name one --capacity 10",
	}
	wanted := c.natsFlags(cmd)
	name := cmd.Flags().String("name", "", "what the hub calls this node (default: the machine's name)")
	capacity := cmd.Flags().Int("capacity", 20, "how many agents it takes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := wanted()
		if err = cmp.Or(daemon.ErrPlatform, err); err != nil {
			return err
		}
		machine, _ := os.Hostname()
		machine, _, _ = strings.Cut(machine, ".")
		slog.SetDefault(slog.New(slog.NewTextHandler(c.stderr, nil)))
		ctx, ignoreSignals := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer ignoreSignals()
		return daemon.ServeNode(ctx, settings, strings.ToLower(cmp.Or(*name, machine)), *capacity)
	}
	return cmd
}

func (c *cli) nodesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "nodes", Short: "List the nodes and their load, or drain one", Args: exactly(0),
		RunE: c.ifRunning(func(ctx context.Context, hub *client.Client, _ []string) error {
			nodes, err := hub.Nodes(ctx)
			if err != nil {
				return err
			}
			return c.showNodes(nodes)
		}),
	}
	cmd.AddCommand(&cobra.Command{
		Use: "drain NAME", Short: "Move a node's agents to the others, and give it no more", Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if hub, err := c.operator(cmd.Context(), false); hub == nil {
				return cmp.Or[error](err, wire.Fail(wire.CodeUnavailable, "No daemon running", "Run `pairhub serve --nats URL`."))
			}
			return c.asOperator(c.drainNode)(cmd, args)
		},
	})
	return cmd
}

func (c *cli) drainNode(ctx context.Context, hub *client.Client, args []string) error {
	defer c.progress("Waiting for running commands")()
	nodes, err := hub.DrainNode(ctx, strings.ToLower(args[0]))
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(nodes, func(n wire.Node) bool { return !n.Draining && n.Agents < n.Capacity }) {
		c.notice("No node has room, so its agents cannot carry on until you start one.")
	}
	return c.showNodes(nodes)
}

func (c *cli) showNodes(nodes []wire.Node) error {
	var lines []string
	for _, node := range nodes {
		lines = append(lines, node.String())
	}
	return c.show(map[string][]wire.Node{"nodes": nodes}, cmp.Or(strings.Join(lines, "\n"), "No nodes."))
}
