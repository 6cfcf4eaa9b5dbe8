package registry

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"pairhub/hub/wire"
)

const maxName = 64

// parseName keeps a name as it was typed, but for the spaces around it.
func parseName(typed string) (string, error) {
	const hint = "Give the agent a short name, such as codex."
	name := trim(typed)
	switch {
	case utf8.RuneCountInString(name) > maxName:
		return "", wire.Usage(fmt.Sprintf("clientId is longer than %d characters", maxName), hint)
	case looksLike(name, ""):
		return "", wire.Usage("clientId must be a non-empty string", hint)
	case looksLike(name, wire.Operator):
		return "", wire.Usage("clientId 'root' is reserved", hint)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, steersText):
		return "", wire.Usage("clientId must be one line of text, with no control characters", hint)
	}
	return name, nil
}

func steersText(r rune) bool {
	return r < ' ' || r >= 0x7f && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// trim drops outer spaces, and the byte order mark of a value read from a file.
func trim(typed string) string {
	return strings.TrimFunc(typed, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

func invisible(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

// looksLike compares names as a reader would: without case, or characters that do not show.
func looksLike(a, b string) bool {
	visible := func(name string) string {
		return trim(strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Cf, r) {
				return -1
			}
			return r
		}, name))
	}
	return strings.EqualFold(visible(a), visible(b))
}
