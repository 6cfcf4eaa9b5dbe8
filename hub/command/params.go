package command

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"pairhub/hub/wire"
)

// The pieces from which rows are built.

var (
	read    = wire.Scopes{wire.ScopeRead}
	write   = wire.Scopes{wire.ScopeWrite}
	admin   = wire.Scopes{wire.ScopeAdmin}
	meta    = wire.Scopes{wire.ScopeMeta}
	control = wire.Scopes{wire.ScopeControl}
)

const maxWaitMS = 300_000

var (
	element         = Param{Name: "selector", Kind: Selector, Required: true, Help: "a ref or a selector"}
	optionalElement = Param{Name: "selector", Kind: Selector, Help: "a ref or a selector"}
	thenSnapshot    = toggle("snapshot", "also list the interactive elements that changed")
	elementTimeout  = number("timeout", 0, maxWaitMS, "5000", "milliseconds to wait for the element")
	clearLog        = toggle("clear", "empty the log")
	asDataURL       = toggle("base64", "reply with a data URL and write no file")
)

func toggle(name, help string, aliases ...string) Param {
	return Param{Name: name, Kind: Switch, Flag: true, Aliases: aliases, Help: help}
}

func option(name string, kind Kind, help string, aliases ...string) Param {
	return Param{Name: name, Kind: kind, Flag: true, Aliases: aliases, Help: help}
}

func number(name string, low, high int, standard, help string, aliases ...string) Param {
	return Param{Name: name, Kind: Int, Flag: true, Min: low, Max: high, Default: standard, Aliases: aliases, Help: help}
}

func outputPath(standard string) Param {
	return Param{Name: "path", Kind: OutFile, Default: standard, Help: "the file to write"}
}

func isNumber(word string) bool {
	_, err := strconv.Atoi(word)
	return err == nil
}

func isNotNumber(word string) bool { return !isNumber(word) }

func isOneOf(words ...string) func(string) bool {
	return func(word string) bool { return slices.Contains(words, strings.ToLower(word)) }
}

// isRef reports whether word has the form of a snapshot's ref.
func isRef(word string) bool {
	return len(word) > 2 && word[0] == '@' && (word[1] == 'e' || word[1] == 'c') && isNumber(word[2:])
}

// isNotImagePath tells a screenshot's selector from its file.
func isNotImagePath(word string) bool {
	if isOneOf(".png", ".jpg", ".jpeg", ".webp")(path.Ext(word)) {
		return false
	}
	return !strings.Contains(word, "/") || strings.ContainsAny(word, "[=")
}
