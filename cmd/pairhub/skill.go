package main

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"pairhub/hub/wire"
)

//go:embed skill.md
var skillText string

// skillMark tells our skill from another of the same name.
const skillMark = "<!-- Written by `pairhub skill install`. -->"

var skillHosts = []string{"claude", "codex", "cursor", "openclaw"}

func (c *cli) skillCommand() *cobra.Command {
	var force bool
	install := &cobra.Command{
		Use: "install HOST", Short: "Write the pair-agent skill for " + strings.Join(skillHosts, ", "),
		Example: "  pairhub skill install claude", Args: exactly(1), ValidArgs: skillHosts,
		RunE: func(_ *cobra.Command, args []string) error { return c.installSkill(args[0], force) },
	}
	install.Flags().BoolVar(&force, "force", false, "set aside a pair-agent skill that pairhub did not write")
	cmd := group("skill install HOST", "Teach an agent program to pair other agents", install)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return wire.Usage("usage: "+cmd.UseLine(), "pairhub does not have gstack's stored scripts; `chain` runs a list of commands.")
	}
	return cmd
}

func (c *cli) installSkill(host string, force bool) error {
	host = strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(host)), " ", "-"), "-code")
	if !slices.Contains(skillHosts, host) {
		return wire.Usage("There is no skill for "+wire.OneLine(host, 40), "Name one of: "+strings.Join(skillHosts, ", ")+".")
	}
	skills, err := skillsDir(host)
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	dir := filepath.Join(skills, "pair-agent")
	path := filepath.Join(dir, "SKILL.md")
	if existing, err := os.ReadFile(path); err == nil && !strings.Contains(string(existing), skillMark) {
		if !force {
			return wire.Fail(wire.CodeConflict, "Another pair-agent skill is at "+path, "Add --force to move it aside.")
		}
		// The whole folder moves, because gstack's is a link into its own checkout.
		aside := filepath.Join(filepath.Dir(skills), "pair-agent-skill.replaced")
		if err := os.Rename(dir, aside); err != nil {
			return wire.Fail(wire.CodeConflict, "Could not move the other skill aside: "+err.Error(), "Move it yourself.")
		}
		c.notice("Moved the other skill to %s.", aside)
	}
	text := strings.NewReplacer("{pairhub}", shellescape.Quote(program), "{mark}", skillMark).Replace(skillText)
	if err := writePrivate(path, text); err != nil {
		return err
	}
	return c.showText("Skill written to: " + path)
}
