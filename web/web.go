// Package web is the dashboard and the side panel.
package web

import (
	"net/http"

	"pairhub/hub"
)

// Handler serves / and /ui/.
func Handler(*hub.Hub) http.Handler { return http.NotFoundHandler() }
