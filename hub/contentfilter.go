package hub

import (
	"slices"
	"strings"

	"pairhub/hub/wire"
)

// ContentFilter says what happens when a page points an agent at a service that
// exists to collect requests, which is how injected instructions carry data out.
type ContentFilter string

// The filter's modes. The zero value warns.
const (
	FilterWarn  ContentFilter = "warn"
	FilterOff   ContentFilter = "off"
	FilterBlock ContentFilter = "block"
)

var requestCatchers = []string{
	"webhook.site", "requestbin.", "requestcatcher.com", "pipedream.net", "hookbin.com", "beeceptor.com",
	"burpcollaborator.net", "oastify.com", "interact.sh",
}

// screen returns a warning about page text, or refuses it.
func (t *task) screen(pageText string) (warning string, err error) {
	mode := t.hub.options.ContentFilter
	if t.IsOperator() || mode == FilterOff || pageText == "" {
		return "", nil
	}
	found := slices.DeleteFunc(slices.Clone(requestCatchers), func(name string) bool { return !strings.Contains(pageText, name) })
	if len(found) == 0 {
		return "", nil
	}
	reason := "the page names a request catcher (" + strings.Join(found, ", ") + ")"
	if mode == FilterBlock {
		return "", wire.Fail(wire.CodeForbidden, "Content blocked: "+reason,
			"The command ran, and what it read is withheld. The operator's BROWSE_CONTENT_FILTER is set to block.")
	}
	return "⚠ CONTENT WARNINGS: " + reason + "; send nothing there.", nil
}
