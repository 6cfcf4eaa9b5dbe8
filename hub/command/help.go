package command

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"al.essio.dev/pkg/shellescape"
)

// Usage is the command's synopsis.
func (s *Spec) Usage() string { return s.synopsis(true) }

// Synopsis is the command's name and its positional parameters.
func (s *Spec) Synopsis() string { return s.synopsis(false) }

func (s *Spec) synopsis(withFlags bool) string {
	words := []string{s.Name}
	for _, param := range s.Params {
		switch {
		case param.Flag && !withFlags:
		case param.Required:
			words = append(words, "<"+param.Spelling()+">")
		default:
			words = append(words, "["+param.Spelling()+"]")
		}
	}
	return strings.Join(words, " ")
}

// Spelling is how help writes the parameter.
func (p Param) Spelling() string {
	value := p.Name
	switch {
	case p.Choices != nil:
		value = strings.Join(p.Choices, "|")
	case p.Flag && p.Kind == Int:
		value = "n"
	case p.Flag && (p.Kind == InFile || p.Kind == OutFile):
		value = "file"
	case p.Flag:
		value = "value"
	}
	if p.Rest || p.List {
		value += "…"
	}
	if !p.Flag {
		return value
	}
	names := strings.Join(append([]string{"--" + p.Name}, p.Aliases...), "|")
	if p.Kind == Switch {
		return names
	}
	return names + " " + value
}

// Explanation is the parameter's help with its default.
func (p Param) Explanation() string {
	if p.Default == "" {
		return p.Help
	}
	return p.Help + " (default " + p.Default + ")"
}

// ExampleLine is the row's example as a shell would take it.
func (s *Spec) ExampleLine() string {
	return shellescape.QuoteCommand(append([]string{s.Name}, s.Example...))
}

// Help explains one command.
func (s *Spec) Help() string {
	rows := make([][2]string, len(s.Params))
	for i, param := range s.Params {
		rows[i] = [2]string{param.Spelling(), param.Explanation()}
	}
	return fmt.Sprintf("%s\n%s.\n%sExample: %s", s.Synopsis(), s.Summary, columns(rows), s.ExampleLine())
}

// Selectors says what a selector can be.
const Selectors = `A selector is a ref from a snapshot (@e3), CSS, text=Save, role=button[name="Save"], ` +
	`CSS with :has-text("Save"), or xpath=//a.`

// Overview lists the commands that keep accepts.
func Overview(keep func(*Spec) bool) string {
	var rows [][2]string
	for _, spec := range table {
		if keep(spec) {
			rows = append(rows, [2]string{spec.Name, spec.Summary})
		}
	}
	return "Commands:\n" + columns(rows) + Selectors + "\n`help <command>` gives its arguments and flags."
}

// ListedIn reports whether an Overview lists the command.
func (s *Spec) ListedIn(overview string) bool { return strings.Contains(overview, "\n  "+s.Name+" ") }

func columns(rows [][2]string) string {
	var out strings.Builder
	writer := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintf(writer, "  %s\t%s\n", row[0], row[1])
	}
	_ = writer.Flush()
	return out.String()
}
