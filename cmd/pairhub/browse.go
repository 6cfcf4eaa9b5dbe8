package main

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"pairhub/hub/client"
	"pairhub/hub/command"
	"pairhub/hub/config"
	"pairhub/hub/wire"
)

// tableCommands lets cobra list, explain and complete the table's commands.
func (c *cli) tableCommands() []*cobra.Command {
	var commands []*cobra.Command
	for _, spec := range command.All() {
		if isOwnCommand(spec) {
			continue
		}
		cmd := &cobra.Command{
			Use: spec.Name, Short: spec.Summary, DisableFlagParsing: true,
			RunE:              func(cmd *cobra.Command, args []string) error { return c.runTableCommand(cmd.Context(), spec, args) },
			ValidArgsFunction: completionsOf(spec),
		}
		cmd.SetHelpFunc(func(*cobra.Command, []string) { say(c.stdout, spec.Help()) })
		commands = append(commands, cmd)
	}
	return commands
}

func completionsOf(spec *command.Spec) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var words []cobra.Completion
		for _, param := range spec.Params {
			if param.Flag {
				words = append(words, cobra.CompletionWithDesc("--"+param.Name, param.Help))
			} else {
				words = append(words, param.Choices...)
			}
		}
		return words, cobra.ShellCompDirectiveDefault
	}
}

func (c *cli) runTableCommand(ctx context.Context, spec *command.Spec, words []string) error {
	if len(words) == 1 && slices.Contains([]string{"-h", "--help"}, words[0]) {
		say(c.stdout, spec.Help())
		return nil
	}
	words, err := c.takeGlobals(words, func(name string) bool { return spec.Param(name) != nil }, false)
	if err == nil {
		err = c.checkGlobals()
	}
	if err == nil && spec.Name == "chain" {
		words, err = c.withChainFromStdin(words)
	}
	if err != nil {
		return err
	}
	// A mistake is told at once, and starts no daemon.
	if _, err := spec.Parse(words); err != nil {
		return err
	}
	reply, err := c.deliver(ctx, wire.Request{Command: spec.Name, Args: words}, (*client.Client).Do)
	if err != nil && reply.Result == "" {
		return err
	}
	if err == nil && reply.FailedSteps > 0 && slices.Contains(words, "--bail") && !c.json {
		err = wire.Fail(wire.CodePageRefused, "The chain stopped at a step that failed", "")
	}
	return cmp.Or(c.show(reply, reply.Result), err)
}

func (c *cli) withChainFromStdin(words []string) ([]string, error) {
	if slices.ContainsFunc(words, func(word string) bool { return word != "--bail" }) || isTerminal(c.stdin) {
		return words, nil
	}
	steps, err := config.ReadText(io.LimitReader(c.stdin, wire.MaxRequestBytes+1))
	return append(words, "--", steps), err
}

// isScoped reports whether the program acts as an agent, and not as the operator.
func (c *cli) isScoped() bool { return c.token != "" || c.agent != "" }

// deliver runs a command, and moves an agent's files to and from the hub. If
// one cannot be fetched, it returns the reply as well as the error.
func (c *cli) deliver(
	ctx context.Context, request wire.Request, do func(*client.Client, context.Context, wire.Request) (wire.Reply, error),
) (wire.Reply, error) {
	hub, err := c.caller(ctx)
	if err != nil {
		return wire.Reply{}, err
	}
	ctx, done := c.unlessSilent(ctx)
	defer done()
	request.TabID = cmp.Or(request.TabID, c.tabID)
	if !c.isScoped() {
		return do(hub, ctx, request)
	}
	files := newCourier(hub)
	if spec := command.Find(request.Command); spec != nil {
		if call, misuse := spec.Parse(request.Args); misuse == nil { // The hub explains a misuse.
			if request.Args, err = files.sendInputs(ctx, call, request.Args); err != nil {
				return wire.Reply{}, err
			}
		}
	}
	reply, err := do(hub, ctx, request)
	if err == nil {
		err = files.fetchOutputs(ctx, &reply)
	}
	return reply, err
}
