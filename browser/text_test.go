package browser

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestASafeNameIsOnePlainElementOfAPath(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"..", "/", `\`, "-", " ", "$(", "\n", "\x00", "\u202e", "日本", "a", ".csv", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		name := safeName(strings.Join(rapid.SliceOfN(pieces, 0, 150).Draw(t, "pieces"), ""))
		if !filepath.IsLocal(name) || len(name) > 100 || !utf8.ValidString(name) ||
			strings.ContainsAny(name, "/\\ $(\n\x00\u202e") || strings.ContainsAny(name[:1], ".-") {
			t.Fatalf("got %q", name)
		}
	})
}

func TestScrubbedHTMLKeepsATextAreaUnlessItIsNamedAsASecret(t *testing.T) {
	got := string(scrubHTML([]byte(`<textarea name=api_key>hush</textarea>a<textarea name=note>kept</textarea>`)))
	if want := `<textarea name=api_key></textarea>a<textarea name=note>kept</textarea>`; got != want {
		t.Fatalf("got %s", got)
	}
}
