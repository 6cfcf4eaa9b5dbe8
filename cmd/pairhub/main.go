// Command pairhub lets several AI agents share one person's Chromium. It is the
// CLI, the daemon and the MCP server in one program. The CLI is thin: it
// parses, calls hub/client, and prints.
package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// version is set by the Makefile.
var version = "dev"

func main() {
	c := &cli{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	if err := c.run(context.Background(), os.Args[1:]); err != nil {
		c.report(err)
		os.Exit(1)
	}
}

func (c *cli) run(ctx context.Context, args []string) error {
	args, err := c.takeGlobals(args, nil, true)
	if err != nil {
		return err
	}
	// A browser command is the hot path, and the table parses it, not cobra.
	if len(args) > 0 {
		if spec := command.Find(args[0]); spec != nil && !isOwnCommand(spec) {
			return c.runTableCommand(ctx, spec, args[1:])
		}
	}
	root := c.rootCommand()
	root.SetArgs(append([]string{}, args...))
	return root.ExecuteContext(ctx)
}

// isOwnCommand reports whether the CLI does more for a row than send it.
func isOwnCommand(spec *command.Spec) bool {
	return spec.Name == "help" || spec.Name == "stop" || spec.Name == "restart"
}

// The groups of the help page.
const (
	pairingGroup = "pairing"
	daemonGroup  = "daemon"
	browserGroup = "browser"
)

func (c *cli) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pairhub",
		Short: "Share your browser with AI agents, and watch what they do",
		Example: `  pairhub pair-agent --client codex --domain github.com   # print a block to paste to an agent
  pairhub dashboard                                       # watch, approve, take over, revoke
  pairhub goto example.com && pairhub snapshot -i         # drive the browser yourself`,
		Version:       version,
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(cmd, args[0])
			}
			return cmd.Help()
		},
		PersistentPreRunE: func(*cobra.Command, []string) error { return c.checkGlobals() },
	}
	root.SetIn(c.stdin)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if words := cmd.Flags().Args(); cmd == root && len(words) > 0 {
			return unknownCommand(cmd, words[0])
		}
		return wire.Usage(err.Error(), "Run `"+cmd.CommandPath()+" --help`.")
	})
	root.PersistentFlags().AddFlagSet(c.globalFlags())
	root.SetHelpCommandGroupID(daemonGroup)
	root.SetCompletionCommandGroupID(daemonGroup)

	add := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	add(pairingGroup, "Pairing and watching:",
		c.pairAgentCommand(), c.dashboardCommand(), c.eventsCommand(), c.requestsCommand(), c.approveCommand(),
		c.denyCommand(), c.agentCommand(), c.tunnelCommand(), c.skillCommand(), c.mcpCommand())
	add(daemonGroup, "The daemon:",
		c.serveCommand(), c.connectCommand(), c.disconnectCommand(), c.stopCommand(), c.restartCommand(),
		c.nodeCommand(), c.nodesCommand(), c.configCommand(), c.doctorCommand(), c.versionCommand())
	add(browserGroup, "The browser:", c.tableCommands()...)
	return root
}

func unknownCommand(root *cobra.Command, name string) error {
	failure := command.Unknown(name)
	root.SuggestionsMinimumDistance = 2
	for _, near := range root.SuggestionsFor(name) {
		if command.Find(near) == nil {
			failure.Hint = "Did you mean '" + near + "'? " + failure.Hint
		}
	}
	return failure
}

// exactly refuses any other number of arguments, with the command's usage.
func exactly(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return usageOf(cmd)
		}
		return nil
	}
}

func usageOf(cmd *cobra.Command) error {
	return wire.Usage("usage: "+cmd.UseLine(), "Run `"+cmd.CommandPath()+" --help`.")
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.ArbitraryArgs, DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return usageOf(cmd) },
	}
	cmd.AddCommand(commands...)
	return cmd
}

func (c *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: exactly(0),
		RunE: func(*cobra.Command, []string) error {
			return c.show(map[string]string{"version": version}, "pairhub version "+version)
		},
	}
}
