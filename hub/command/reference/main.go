// Command reference prints docs/commands.md: head.md, then the command table.
package main

import (
	_ "embed"
	"fmt"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

//go:embed head.md
var head string

func main() {
	fmt.Print("<!-- Written by `make generate` from hub/command. Edit the table there, or reference/head.md. -->\n\n", head)
	fmt.Print("\n## Index\n\n| Group | Commands |\n|-|-|\n")
	for _, group := range command.Groups {
		var links []string
		for _, spec := range group.Specs {
			links = append(links, fmt.Sprintf("[%s](#%s)", spec.Name, anchor(spec)))
		}
		fmt.Printf("| %s | %s |\n", group.Title, strings.Join(links, ", "))
	}
	for _, group := range command.Groups {
		fmt.Printf("\n## %s\n", group.Title)
		for _, spec := range group.Specs {
			printRow(spec)
		}
	}
}

// anchor allows for the number that Markdown adds where a group's heading has the same name.
func anchor(spec *command.Spec) string {
	for _, group := range command.Groups {
		if strings.EqualFold(group.Title, spec.Name) {
			return spec.Name + "-1"
		}
	}
	return spec.Name
}

func printRow(spec *command.Spec) {
	fmt.Printf("\n### %s\n\n`%s`\n\n%s. %s.\n", spec.Name, spec.Synopsis(), spec.Summary, strings.Join(facts(spec), "; "))
	if len(spec.Params) > 0 {
		fmt.Print("\n| Argument | Meaning |\n|-|-|\n")
	}
	cell := strings.NewReplacer("|", `\|`)
	prose := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "[", `\[`)
	for _, param := range spec.Params {
		fmt.Printf("| `%s` | %s |\n", cell.Replace(param.Spelling()), prose.Replace(param.Explanation()))
	}
	fmt.Printf("\n```sh\npairhub %s\n```\n", spec.ExampleLine())
}

func facts(spec *command.Spec) []string {
	facts := []string{"Scope: " + spec.Scopes.Join(" or ")}
	switch len(spec.Scopes) {
	case 0:
		facts[0] = "For the operator alone"
	case len(wire.AllScopes):
		facts[0] = "Scope: any"
	}
	if !spec.Tunnel {
		facts = append(facts, "not on the tunnel")
	}
	if spec.Action != "" {
		facts = append(facts, fmt.Sprintf("held by `--ask %s`", spec.Action))
	}
	if len(spec.Aliases) > 0 {
		facts = append(facts, "also spelled `"+strings.Join(spec.Aliases, "` or `")+"`")
	}
	return facts
}
