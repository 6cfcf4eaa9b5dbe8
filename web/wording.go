package web

import (
	"cmp"
	"encoding/json"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"pairhub/hub/wire"
)

// scopeWords names a scope in a word or two, and says what it allows.
func scopeWords(scope wire.Scope) (name, meaning string) {
	switch scope {
	case wire.ScopeRead:
		return "Read pages", "Text, structure and screenshots"
	case wire.ScopeWrite:
		return "Act on pages", "Open, click, type, upload, download"
	case wire.ScopeMeta:
		return "Work in steps", "Chains, frames, tabs and your notes"
	case wire.ScopeAdmin:
		return "Run scripts", "Also reads its cookies, lent ones included"
	}
	return "Stop the hub", "For everyone. Includes running scripts"
}

func isEveryday(scope wire.Scope) bool { return scope != wire.ScopeAdmin && scope != wire.ScopeControl }

func sitesOf(domains []string) string { return cmp.Or(strings.Join(domains, ", "), "any site") }

func placeOf(remote bool) string {
	if remote {
		return "remote"
	}
	return "local"
}

func deeds(actions []wire.Action) string {
	var words []string
	for _, action := range actions {
		words = append(words, deed(action))
	}
	return strings.Join(words, ", ")
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// mcpConfig is the JSON that MCP clients take, for one server.
func mcpConfig(server any) string {
	var config strings.Builder
	encoder := json.NewEncoder(&config)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]any{"mcpServers": map[string]any{"pairhub": server}})
	return strings.TrimSpace(config.String())
}

// stdioConfig has the client run `pairhub mcp` with these flags.
func stdioConfig(flags ...string) string {
	return mcpConfig(struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}{"pairhub", append([]string{"mcp"}, flags...)})
}

func httpConfig(server string) string {
	return mcpConfig(struct {
		Type    string            `json:"type"`
		URL     string            `json:"url"`
		Headers map[string]string `json:"headers"`
	}{"http", server + "/mcp", map[string]string{"Authorization": "Bearer <token>"}})
}

func cliLine(server, key string) string {
	return shellescape.QuoteCommand([]string{"pairhub", "--url", server, "--token", key, "tabs"})
}
