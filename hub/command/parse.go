package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pairhub/hub/wire"
)

// Call is a command with validated arguments.
type Call struct {
	*Spec
	Args wire.Args
}

// Parse validates words against the row. Its errors never repeat a word that
// could be a secret.
func (s *Spec) Parse(words []string) (Call, error) {
	if len(words) > wire.MaxArgs {
		return Call{}, s.misuse(fmt.Sprintf("More than %d arguments", wire.MaxArgs))
	}
	p := parser{Call: Call{Spec: s, Args: wire.Args{}}, words: words}
	if err := p.readWords(); err != nil {
		return Call{}, err
	}
	for i := range s.Params {
		if err := p.finish(&s.Params[i]); err != nil {
			return Call{}, err
		}
	}
	return p.Call, nil
}

// Param returns the parameter with that name, or nil.
func (s *Spec) Param(name string) *Param {
	if i := slices.IndexFunc(s.Params, func(p Param) bool { return p.Name == name }); i >= 0 {
		return &s.Params[i]
	}
	return nil
}

// Words spells args so that Parse reads them back unchanged.
func (s *Spec) Words(args wire.Args) []string {
	var words []string
	for _, param := range s.Params {
		for _, value := range args[param.Name] {
			if param.Kind == Switch {
				words = append(words, "--"+param.Name)
			} else {
				words = append(words, "--"+param.Name+"="+value)
			}
		}
	}
	return words
}

func (s *Spec) misuse(cause string) *wire.Error {
	return wire.Usage(cause+". Usage: "+s.Usage(), "Run `help "+s.Name+"`. Text that starts with -- goes after a lone --.")
}

// mention quotes a stray word, unless the command takes secrets.
func (s *Spec) mention(word string) string {
	if slices.ContainsFunc(s.Params, Param.maybeSecret) {
		return ""
	}
	return ": " + wire.OneLine(withoutCredentials(word), 60)
}

func (p Param) maybeSecret() bool { return p.Kind == Secret || p.Kind == Typed || p.Kind == Script }

type parser struct {
	Call
	words []string
}

func (p *parser) next() string {
	word := p.words[0]
	p.words = p.words[1:]
	return word
}

func (p *parser) readWords() error {
	var positionals []string
	verbatim := slices.ContainsFunc(p.Params, func(param Param) bool { return param.Verbatim })
	for len(p.words) > 0 {
		word := p.next()
		switch {
		case verbatim && len(positionals) > 0:
			positionals = append(positionals, word)
		case word == "--":
			return p.place(append(positionals, p.words...))
		case p.isFlag(word):
			if err := p.readFlag(word); err != nil {
				return err
			}
		default:
			positionals = append(positionals, word)
		}
	}
	return p.place(positionals)
}

// isFlag tells flags from text such as "-5", "- item" or "--- rule". Where a
// command takes free text, one dash is text too.
func (p *parser) isFlag(word string) bool {
	name, long := strings.CutPrefix(word, "--")
	if !long {
		var short bool
		if name, short = strings.CutPrefix(word, "-"); !short || slices.ContainsFunc(p.Params, Param.maybeSecret) {
			return false
		}
	}
	name, _, _ = strings.Cut(name, "=")
	isLetter := func(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }
	return strings.IndexFunc(name, isLetter) == 0 && !strings.ContainsAny(name, " \n")
}

func (p *parser) readFlag(word string) error {
	spelling, value, inline := strings.Cut(word, "=")
	i := slices.IndexFunc(p.Params, func(param Param) bool {
		return strings.EqualFold(spelling, "--"+param.Name) || slices.Contains(param.Aliases, spelling)
	})
	if i < 0 {
		return p.misuse("Unknown " + p.Name + " flag" + p.mention(spelling))
	}
	param := &p.Params[i]
	switch {
	case param.Kind == Switch && inline:
		return p.misuse(spelling + " takes no value")
	case param.Kind == Switch:
		p.Args[param.Name] = []string{"true"}
		return nil
	case p.Args.Has(param.Name) && !param.List:
		return p.misuse(spelling + " is given twice")
	case inline:
		p.Args[param.Name] = append(p.Args[param.Name], value)
		return nil
	case len(p.words) == 0 || p.isFlag(p.words[0]):
		return p.misuse(spelling + " needs a value")
	}
	p.Args[param.Name] = append(p.Args[param.Name], p.next())
	for param.List && len(p.words) > 0 && !p.isFlag(p.words[0]) && param.fits(p.words[0]) {
		p.Args[param.Name] = append(p.Args[param.Name], p.next())
	}
	return nil
}

func (p Param) fits(word string) bool { return p.Fits == nil || p.Fits(strings.TrimSpace(word)) }

// place gives the positional words to the parameters that no flag has filled.
func (p *parser) place(words []string) error {
	for _, param := range p.Params {
		if len(words) == 0 {
			break
		}
		switch {
		case param.Flag || p.Args.Has(param.Name) || !param.fits(words[0]):
		case param.List:
			p.Args[param.Name], words = words, nil
		case param.Rest:
			p.Args[param.Name], words = []string{strings.Join(words, " ")}, nil
		default:
			p.Args[param.Name], words = words[:1:1], words[1:]
		}
	}
	if len(words) > 0 {
		return p.misuse("Unexpected argument" + p.mention(words[0]))
	}
	return nil
}

func (p *parser) finish(param *Param) error {
	values := p.Args[param.Name]
	if len(values) == 0 && param.Required {
		return p.misuse("Missing " + param.Name)
	}
	if len(values) == 0 && param.Default != "" && param.Kind != OutFile {
		p.Args[param.Name] = []string{param.Default}
	}
	for i, value := range values {
		if param.maybeSecret() {
			continue // Text for a page is kept exactly.
		}
		clean, err := p.clean(param, strings.TrimSpace(value))
		if err != nil {
			return err
		}
		values[i] = clean
	}
	return nil
}

func (p *parser) clean(param *Param, value string) (string, error) {
	switch {
	case value == "":
		return "", p.misuse(param.Name + " is empty")
	case param.Choices != nil:
		if value = strings.ToLower(value); !slices.Contains(param.Choices, value) {
			return "", p.misuse(param.Name + " must be one of: " + strings.Join(param.Choices, ", "))
		}
	case param.Kind == Int:
		if n, err := strconv.Atoi(value); err != nil || n < param.Min || n > param.Max {
			return "", p.misuse(fmt.Sprintf("%s must be a whole number from %d to %d", param.Name, param.Min, param.Max))
		}
	case param.Kind == Tab:
		if n, err := strconv.Atoi(value); err != nil || n < 1 {
			return "", p.misuse(param.Name + " must be a tab's number, as `tabs` lists them")
		}
	case param.Kind == URL, param.Kind == Link && !isRef(value):
		return NormalizeURL(value)
	}
	return value, nil
}

// Values lists the call's arguments of those kinds, in the row's order.
func (c Call) Values(kinds ...Kind) []string {
	var values []string
	for _, param := range c.Params {
		if slices.Contains(kinds, param.Kind) {
			values = append(values, c.Args[param.Name]...)
		}
	}
	return values
}

// URLs lists the addresses that the call would open.
func (c Call) URLs() []string { return slices.DeleteFunc(c.Values(URL, Link), isRef) }

// Shown spells the arguments for the log, with no secret in them. Typed text
// appears only if typedInClear.
func (c Call) Shown(typedInClear bool) []string {
	const longest = 200
	var words []string
	for _, param := range c.Params {
		for _, value := range c.Args[param.Name] {
			if value == param.Default && value != "" {
				continue
			}
			if param.Flag {
				words = append(words, "--"+param.Name)
			}
			switch {
			case param.Kind == Switch:
			case param.maybeSecret() && (param.Kind != Typed || !typedInClear):
				words = append(words, wire.Redacted)
			default:
				words = append(words, wire.OneLine(wire.Redact(value), longest))
			}
		}
	}
	return words
}
