// Package command is the one table of commands, and the parsing of their
// arguments. Help, scope checks, the tunnel allowlist, redaction, MCP schemas
// and the reference page all derive from it. A row's zero values deny.
package command

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"pairhub/hub/wire"
)

// Spec is one row of the table.
type Spec struct {
	Name    string
	Aliases []string
	Summary string
	// Example is the arguments of a call that works on the example page.
	Example []string
	Params  []Param
	// Everyday commands get an MCP tool of their own, and a line in the instruction block.
	Everyday bool

	// Scopes lists the scopes of which a token needs one. With none, the command
	// is the operator's alone.
	Scopes wire.Scopes
	Tunnel bool
	// ReadOnly says that the command changes nothing in the page.
	ReadOnly bool
	Output   Output
	Turn     Turn
	// Action is what `--ask` must name to hold the command for approval.
	Action wire.Action
	// Timeout bounds the command once it has its turn; 0 is DefaultTimeout.
	Timeout time.Duration
}

// DefaultTimeout bounds a command whose row names no other limit.
const DefaultTimeout = 20 * time.Second

// Output says who gets a command's page-written text inside the envelope.
type Output uint8

const (
	// PageText is enveloped for every caller.
	PageText Output = iota
	// PageData is enveloped for agents. The operator's scripts parse it bare.
	PageData
)

// Turn says how a command gets at its tab.
type Turn uint8

const (
	// Queued commands run one at a time in each tab.
	Queued Turn = iota
	// Immediate commands skip the queue, since they unblock it.
	Immediate
	// NoTab commands need no tab.
	NoTab
)

// Kind is the type of a parameter.
type Kind uint8

const (
	// Secret is text that no event shows.
	Secret Kind = iota
	// Text is text that events show.
	Text
	// Typed is text for a page, shown only once the field is known not to be secret.
	Typed
	// Selector is a ref or a selector.
	Selector
	// URL is normalized as in an address bar and checked against the caller's limits.
	URL
	// Link is a URL, or a ref to an element that has one.
	Link
	// InFile names a file to read.
	InFile
	// OutFile names a file, a folder or a prefix to write to.
	OutFile
	// Script is a file of source for the operator, and source text for an agent.
	Script
	// Int is a whole number from Min to Max.
	Int
	// Tab is a tab id, whose owner is checked.
	Tab
	// Switch is a flag with no value.
	Switch
)

// Param is one parameter. Any parameter can be given as --name=value.
type Param struct {
	Name string
	Help string
	Kind Kind
	// Flag says that the parameter has no position. Aliases are its other
	// spellings, with their dashes.
	Flag    bool
	Aliases []string

	Required bool
	Default  string
	// Rest takes all remaining words and joins them; List keeps them apart. A
	// Verbatim list takes flags too.
	Rest, List, Verbatim bool
	Choices              []string
	Min, Max             int
	// Fits tells an optional positional from the next one.
	Fits func(word string) bool
	// Scope is one more scope that the parameter's use needs.
	Scope wire.Scope
}

// All returns every row, grouped by purpose.
func All() []*Spec { return table }

// Group is the rows with one purpose.
type Group struct {
	Title string
	Specs []*Spec
}

// Groups is the table, as the reference page divides it.
var Groups = []Group{
	{"Navigating", navigation}, {"Reading", reading}, {"Acting", acting}, {"Capturing", capturing},
	{"Cookies and settings", profile}, {"Tabs", tabs}, {"The session", session},
}

var table = func() (rows []*Spec) {
	for _, group := range Groups {
		rows = append(rows, group.Specs...)
	}
	return rows
}()

// Find returns the row with that name or alias, in any letter case, or nil.
func Find(name string) *Spec {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, spec := range table {
		if spec.Name == name || slices.Contains(spec.Aliases, name) {
			return spec
		}
	}
	return nil
}

// Names lists the names of the rows that keep accepts, sorted.
func Names(keep func(*Spec) bool) []string {
	var names []string
	for _, spec := range table {
		if keep(spec) {
			names = append(names, spec.Name)
		}
	}
	slices.Sort(names)
	return names
}

// AllowedBy reports whether a token with those scopes may run the command.
func (s *Spec) AllowedBy(scopes wire.Scopes) bool { return slices.ContainsFunc(s.Scopes, scopes.Has) }

// nearest names what to use for the gstack commands that pairhub leaves out.
var nearest = map[string]string{
	"skill":                 "`chain` runs a list of commands",
	"domain-skill":          "`chain` runs a list of commands",
	"cdp":                   "`js` runs a script in the page",
	"memory":                "`perf` and `status` report timings and state",
	"ux-audit":              "`snapshot` outlines the page",
	"cookie-import-browser": "`cookie-import` reads exported cookies",
}

// Unknown explains that no row has that name.
func Unknown(name string) *wire.Error {
	name = wire.OneLine(name, 40)
	if instead, absent := nearest[name]; absent {
		return wire.Fail(wire.CodeUnknownCommand,
			fmt.Sprintf("Unknown command: '%s'. It is a gstack command that pairhub does not have.", name), instead+".")
	}
	names := Names(func(*Spec) bool { return true })
	message := fmt.Sprintf("Unknown command: '%s'.", name)
	distance := func(to string) int { return levenshtein.ComputeDistance(name, to) }
	closest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	if len(name) >= 4 && distance(closest) <= 2 {
		message += fmt.Sprintf(" Did you mean '%s'?", closest)
	}
	return wire.Fail(wire.CodeUnknownCommand, message, "Available commands: "+strings.Join(names, ", "))
}
