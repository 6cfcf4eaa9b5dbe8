package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"pairhub/hub/client"
	"pairhub/hub/command"
	"pairhub/hub/daemon"
	"pairhub/hub/mcp"
	"pairhub/hub/wire"
)

func (c *cli) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "mcp", Short: "Serve MCP on stdin and stdout, for an editor or an agent program", Args: exactly(0),
		Example: `  pairhub mcp                          # a new agent, which ends with its client
  pairhub mcp --agent reviewer         # an agent whose tabs and logins last
  pairhub mcp --url URL --token TOKEN  # a paired agent, of any hub`,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.serveMCP(cmd.Context()) },
	}
}

func (c *cli) serveMCP(ctx context.Context) error {
	c.json = false // Stdout carries the protocol alone.
	session := &mcpSession{cli: c, life: ctx, release: func() {}}
	defer func() { session.release() }()
	server := mcp.Stdio{
		Version: version,
		May:     func(spec *command.Spec) bool { return spec.AllowedBy(wire.DefaultScopes) },
		Agent:   func(clientName string) mcp.Agent { return mcpAgent{session, clientName} },
	}
	if c.isScoped() {
		// Only the hub knows what an agent that may exist already is allowed.
		help, err := c.deliver(ctx, wire.Request{Command: "help"}, (*client.Client).Do)
		if err != nil {
			return err
		}
		server.May = func(spec *command.Spec) bool { return spec.ListedIn(help.Result) }
		c.force = false
	}
	if isTerminal(c.stdin) {
		c.notice("Waiting for an MCP client. Give this command to your editor or agent program to run.")
	}
	return server.Serve(ctx, c.stdin, c.stdout)
}

// mcpSession is the one client of this process.
type mcpSession struct {
	cli  *cli
	life context.Context

	mu      sync.Mutex
	release func()
}

// join makes the client an agent at its first call, so that an editor that
// never browses starts no daemon. The agent gets a token, and not just a name,
// since a revoked name would come back with the next call.
func (s *mcpSession) join(ctx context.Context, clientName string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cli.isScoped() {
		return nil
	}
	operator, err := s.cli.operator(ctx, true)
	if err != nil {
		return err
	}
	kind := slug(clientName)
	name := kind + "-" + strings.ToLower(rand.Text()[:6])
	s.release()
	if s.release, err = daemon.PathsFromEnvironment().Lease(name); err != nil {
		return err
	}
	session, err := operator.Mint(ctx, wire.PairRequest{
		ClientID: name, Kind: kind, Scopes: wire.DefaultScopes, RateLimit: new(0), ExpiresSeconds: json.RawMessage("null"),
	})
	s.cli.token, s.cli.force = session.Token, false
	return err
}

// slug makes the name that a client gives itself fit for an agent and a file.
func slug(clientName string) string {
	const longest = 24
	name := strings.Join(strings.FieldsFunc(strings.ToLower(clientName), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	return cmp.Or(strings.TrimSuffix(name[:min(len(name), longest)], "-"), "mcp")
}

// mcpAgent implements mcp.Agent. Each call looks for the daemon anew, so it
// finds one that has restarted.
type mcpAgent struct {
	*mcpSession
	clientName string
}

func (a mcpAgent) Do(ctx context.Context, request wire.Request) (wire.Reply, error) {
	if err := a.join(ctx, a.clientName); err != nil {
		return wire.Reply{}, err
	}
	return a.cli.deliver(ctx, request, (*client.Client).DoOrCancel)
}

// ReadFile reads the local copy that the courier made.
func (mcpAgent) ReadFile(path string) ([]byte, error) { return os.ReadFile(path) }

func (a mcpAgent) Life() context.Context { return a.life }
