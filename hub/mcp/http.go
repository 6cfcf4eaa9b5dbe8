// Package mcp offers the command table as MCP tools.
package mcp

import (
	"net/http"

	"pairhub/hub"
)

// Handler serves /mcp.
func Handler(string) func(http.ResponseWriter, *http.Request, *hub.Caller) {
	return func(w http.ResponseWriter, _ *http.Request, _ *hub.Caller) { w.WriteHeader(http.StatusNotImplemented) }
}
