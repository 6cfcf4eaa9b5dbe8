package command

import (
	"net/netip"
	"strings"
	"unicode"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"pairhub/hub/wire"
)

const maxURLBytes = 64 << 10

// NormalizeURL reads an address as an address bar does, and spells it as the
// browser will, so that a check of its scheme or host is a check of what loads.
// A file URL is kept as typed: its path may be relative to the caller.
func NormalizeURL(typed string) (string, error) {
	if len(typed) > maxURLBytes {
		return "", wire.Usage("Invalid URL: longer than 64 KB", "Send large content with `load-html` or `upload`.")
	}
	// The parser skips these, so the guess at a scheme has to as well.
	typed = strings.TrimFunc(typed, func(r rune) bool { return r <= ' ' || r == '\ufeff' || unicode.IsSpace(r) })
	typed = strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(typed)
	if len(typed) > len("file://") && strings.EqualFold(typed[:len("file://")], "file://") {
		return "file://" + typed[len("file://"):], nil
	}
	address, guessed := typed, !hasScheme(typed)
	if guessed {
		address = "http://" + strings.TrimPrefix(typed, "//")
	}
	parsed, err := whatwg.Parse(address)
	if err != nil || guessed && (!strings.HasPrefix(typed, "//") && strings.IndexAny(typed, "/.~") == 0) {
		return "", wire.Usage("Invalid URL: "+wire.OneLine(withoutCredentials(typed), 200), "Write it as https://example.com/page.")
	}
	// The parser drops a scheme's own port, so a typed 80 shows only under the other scheme.
	if guessed && isPublicName(parsed.Hostname()) {
		if secure, err := whatwg.Parse("https" + strings.TrimPrefix(address, "http")); err == nil && secure.Port() == "" {
			parsed = secure
		}
	}
	return parsed.Href(false), nil
}

// SchemeAndHost splits an address that NormalizeURL or a browser spelled.
func SchemeAndHost(address string) (scheme, host, port string) {
	parsed, err := whatwg.Parse(address)
	if err != nil {
		return "", "", ""
	}
	return parsed.Scheme(), parsed.Hostname(), parsed.Port()
}

// withoutCredentials hides a password even in an address that does not parse.
func withoutCredentials(typed string) string {
	if at := strings.LastIndexByte(typed, '@'); at >= 0 && strings.Contains(typed[:at], ":") {
		typed = wire.Redacted + typed[at:]
	}
	return wire.Redact(typed)
}

// hasScheme tells "about:blank" from "localhost:3000" and "user:password@host".
func hasScheme(address string) bool {
	before, after, found := strings.Cut(address, ":")
	if !found || before == "" || strings.ContainsAny(before, "/?#[") {
		return false
	}
	if end := strings.IndexAny(after, "/?#"); end >= 0 {
		after = after[:end]
	}
	if strings.Contains(after, "@") {
		return isOneOf("http", "https", "mailto", "javascript", "data")(before)
	}
	return !isNumber(after)
}

// isPublicName reports whether a host is likely to serve HTTPS.
func isPublicName(host string) bool {
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return false
	}
	host = strings.TrimSuffix(host, ".")
	dot := strings.LastIndexByte(host, '.')
	return dot >= 0 && !isOneOf("localhost", "test", "local", "internal", "lan")(host[dot+1:])
}
