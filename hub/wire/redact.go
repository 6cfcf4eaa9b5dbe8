package wire

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Redacted stands where a secret was.
const Redacted = "[REDACTED]"

// The patterns compile on first use, which keeps them out of CLI start-up.
var (
	secretName = lazyRegexp(`(?i)pass|pwd|^pw$|secret|token|auth|session|^sid$|sessid|cookie|credential|key$|^code$|otp|` +
		`^pin$|sig(nature)?$|jwt|csrf|xsrf|ticket|bearer|card|cvv|cvc|ssn|saml`)
	urlUserinfo  = lazyRegexp(`(://)[^/?#\s]*@`)
	urlParameter = lazyRegexp(`([?&#;])([^=&#?;\s]+)=([^&#\s]+)`)
	knownToken   = lazyRegexp(`gsk_[a-z]+_[0-9a-fA-F]+|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// IsSecretName reports whether a parameter, header or key of that name is
// likely to hold a credential.
func IsSecretName(name string) bool { return secretName().MatchString(name) }

// Redact removes tokens, and the credentials in any URL, from text.
func Redact(text string) string {
	if strings.Contains(text, "gsk_") || strings.Contains(text, "eyJ") {
		text = knownToken().ReplaceAllString(text, Redacted)
	}
	if strings.Contains(text, "@") && strings.Contains(text, "://") {
		text = urlUserinfo().ReplaceAllString(text, "${1}"+Redacted+"@")
	}
	if !strings.Contains(text, "=") {
		return text
	}
	return urlParameter().ReplaceAllStringFunc(text, func(parameter string) string {
		name, _, _ := strings.Cut(parameter[1:], "=")
		if plain, err := url.QueryUnescape(name); err != nil || IsSecretName(plain) {
			return parameter[:1] + name + "=" + Redacted
		}
		return parameter
	})
}

// Printable replaces whatever could steer a terminal or reorder the text around
// it. Line feeds and tabs stay.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069 {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// OneLine makes text printable, on one line, and at most limit characters long.
func OneLine(text string, limit int) string {
	count := 0
	for i := range text {
		if count++; count > limit {
			text = text[:i] + "…"
			break
		}
	}
	return Printable(strings.Join(strings.Fields(text), " "))
}

// RedactedLength stands for a stored credential, and says how long it is.
func RedactedLength(value string) string {
	return "[REDACTED — " + strconv.Itoa(len([]rune(value))) + " chars]"
}
