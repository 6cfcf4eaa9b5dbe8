package page

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"pairhub/hub/wire"
)

// A secret that is shorter than this is masked in its own field alone: elsewhere
// the same characters are chance, and masking them would give the secret away.
const distinctiveLength = 8

// suspect is a value in a document that may be a credential.
type suspect struct {
	Name  string
	Value string
	// Kind is "secret" for a secret field, "hidden" for a hidden input, and else empty.
	Kind string
	// Spellings holds the value as HTML and JSON write it.
	Spellings []string
	// Markup is a field's HTML, and Masked the same without its value.
	Markup, Masked string
}

func (s suspect) isCredential() bool {
	switch s.Kind {
	case "secret":
		return true
	case "hidden":
		return wire.IsSecretName(s.Name) || looksRandom(s.Value, 24)
	}
	return wire.IsSecretName(s.Name) && looksRandom(s.Value, 16)
}

// looksRandom reports whether value is one long word that mixes letters with
// digits or with the other case, and is no address.
func looksRandom(value string, shortest int) bool {
	if len(value) < shortest || strings.ContainsAny(value, " {[") || value[0] == '/' || strings.Contains(value, "://") {
		return false
	}
	return strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit) ||
		strings.ContainsFunc(value[1:], unicode.IsUpper) && strings.ContainsFunc(value, unicode.IsLower)
}

// masker takes a document's credentials out of what is read from it, wherever
// the page has copied them to.
type masker struct{ replacer *strings.Replacer }

// masker knows the credentials that the frame holds at present.
func (f *frame) masker(ctx context.Context) (masker, error) {
	var suspects []suspect
	err := f.call(ctx, "suspects", &suspects)
	return newMasker(suspects), err
}

func newMasker(suspects []suspect) masker {
	var fields, values []string
	for _, s := range suspects {
		if !s.isCredential() {
			continue
		}
		if s.Markup != s.Masked {
			fields = append(fields, s.Markup, s.Masked)
		}
		if len(s.Value) >= distinctiveLength {
			values = append(values, s.Spellings...)
		}
	}
	// Longest first, or a secret that starts with another would keep its end.
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	pairs := make([]string, 0, 2*len(values)+len(fields))
	for _, value := range values {
		pairs = append(pairs, value, wire.Redacted)
	}
	others := strings.NewReplacer(pairs...)
	for i := 0; i < len(fields); i += 2 {
		pairs = append(pairs, fields[i], others.Replace(fields[i+1]))
	}
	return masker{strings.NewReplacer(pairs...)}
}

// text masks markup, JSON or a plain value. URLs are redacted word by word, which
// leaves the quotes and tags around them whole.
func (m masker) text(text string) string {
	text = m.replacer.Replace(text)
	var masked strings.Builder
	masked.Grow(len(text))
	for text != "" {
		end := strings.IndexAny(text, "\"'<>\\ \n")
		if end < 0 {
			end = len(text)
		}
		word := text[:end]
		if mayHoldCredential(word) {
			word = wire.Redact(word)
		}
		masked.WriteString(word)
		next := min(end+1, len(text))
		masked.WriteString(text[end:next])
		text = text[next:]
	}
	return masked.String()
}

// mayHoldCredential spares scripts, where ";code=1" is no parameter of a URL.
func mayHoldCredential(word string) bool {
	return !strings.Contains(word, "=") || strings.ContainsAny(word, "?#") || strings.Contains(word, "://") ||
		strings.Contains(word, "eyJ") || strings.Contains(word, "gsk_")
}

func (p *Page) html(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	var reply struct {
		HTML     string
		Suspects []suspect
	}
	if err := p.read(ctx, "readHTML", &reply, job.Args.Text("selector")); err != nil {
		return wire.Outcome{}, err
	}
	return contentOr(newMasker(reply.Suspects).text(reply.HTML), "(the element is empty)"), nil
}

func (p *Page) attrs(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	var reply struct {
		Attributes map[string]string
		Own        *suspect
		Suspects   []suspect
	}
	if err := p.read(ctx, "readAttributes", &reply, job.Args.Text("selector")); err != nil {
		return wire.Outcome{}, err
	}
	mask := newMasker(reply.Suspects)
	for name, value := range reply.Attributes {
		reply.Attributes[name] = mask.text(value)
		if own := reply.Own; value != "" && own != nil && own.isCredential() &&
			(name == "value" || value == own.Value && strings.Contains(name, "-")) {
			reply.Attributes[name] = wire.Redacted
		}
	}
	return jsonContent(reply.Attributes)
}

type form struct {
	Index  int         `json:"index"`
	Action string      `json:"action,omitempty"`
	Method string      `json:"method,omitempty"`
	ID     string      `json:"id,omitempty"`
	Fields []formField `json:"fields"`
}

type formField struct {
	Tag         string `json:"tag"`
	Type        string `json:"type,omitempty"`
	Name        string `json:"name,omitempty"`
	ID          string `json:"id,omitempty"`
	Placeholder string `json:"placeholder,omitempty"`
	Required    bool   `json:"required,omitempty"`
	Checked     bool   `json:"checked,omitempty"`
	Value       string `json:"value,omitempty"`
	Options     []struct {
		Value string `json:"value"`
		Text  string `json:"text"`
	} `json:"options,omitempty"`
	// Own comes from the script, and is cleared before the field is printed.
	Own *suspect `json:"own,omitempty"`
}

func (p *Page) forms(ctx context.Context, _ wire.Job) (wire.Outcome, error) {
	var reply struct {
		Forms    []form
		Suspects []suspect
	}
	if err := p.current().call(ctx, "readForms", &reply); err != nil {
		return wire.Outcome{}, err
	}
	mask := newMasker(reply.Suspects)
	for i := range reply.Forms {
		form := &reply.Forms[i]
		form.Action = mask.text(form.Action)
		for j := range form.Fields {
			field := &form.Fields[j]
			field.Value = mask.text(field.Value)
			if field.Value != "" && field.Own != nil && field.Own.isCredential() {
				field.Value = "[redacted]"
			}
			field.Own = nil
		}
	}
	return jsonContent(reply.Forms)
}

func (p *Page) storage(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	args := job.Args
	if args.Has("action") {
		if !args.Has("key") {
			return wire.Outcome{}, wire.Usage("Usage: storage set <key> <value>", "For example: storage set theme dark")
		}
		err := p.current().call(ctx, "writeStorage", nil, args.Text("key"), args.Text("value"))
		return wire.Outcome{Text: fmt.Sprintf("Set localStorage[%q]", args.Text("key"))}, err
	}
	var reply struct {
		// Each entry is a key, its value, and the keys inside a value that is JSON.
		Stores   map[string][][]string
		Suspects []suspect
	}
	if err := p.current().call(ctx, "readStorage", &reply); err != nil {
		return wire.Outcome{}, err
	}
	mask := newMasker(reply.Suspects)
	stores := map[string]map[string]string{}
	for name, entries := range reply.Stores {
		stores[name] = map[string]string{}
		for _, entry := range entries {
			key, value := entry[0], entry[1]
			isNamed := wire.IsSecretName(key) || slices.ContainsFunc(entry[2:], wire.IsSecretName)
			if value != "" && (isNamed || looksRandom(value, 32) || mask.text(value) != value) {
				value = wire.RedactedLength(value)
			}
			stores[name][mask.text(key)] = value
		}
	}
	return jsonContent(stores)
}
