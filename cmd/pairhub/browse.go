package main

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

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
	call, err := spec.Parse(words)
	if err != nil {
		return err
	}
	return c.send(ctx, call, words)
}

func (c *cli) withChainFromStdin(words []string) ([]string, error) {
	if slices.ContainsFunc(words, func(word string) bool { return word != "--bail" }) || isTerminal(c.stdin) {
		return words, nil
	}
	steps, err := config.ReadText(io.LimitReader(c.stdin, wire.MaxRequestBytes+1))
	return append(words, "--", steps), err
}

func (c *cli) send(ctx context.Context, call command.Call, words []string) error {
	hub, err := c.caller(ctx)
	if err != nil {
		return err
	}
	ctx, done := c.unlessSilent(ctx)
	defer done()
	request := wire.Request{Command: call.Name, Args: words, TabID: c.tabID}
	files := &courier{hub: hub}
	scoped := c.token != "" || c.agent != ""
	if scoped {
		if request.Args, err = files.sendInputs(ctx, call, words); err != nil {
			return err
		}
	}
	reply, err := hub.Do(ctx, request)
	if err != nil {
		return err
	}
	if scoped {
		err = files.fetchOutputs(ctx, &reply)
	}
	return cmp.Or(c.show(reply, reply.Result), err)
}
