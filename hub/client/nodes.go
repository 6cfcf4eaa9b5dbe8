package client

import (
	"context"
	"net/http"
	"net/url"

	"pairhub/hub/wire"
)

type nodeList struct{ Nodes []wire.Node }

// Nodes lists the machines that run agents' browsers.
func (c *Client) Nodes(ctx context.Context) ([]wire.Node, error) {
	list, err := call[nodeList](ctx, c, http.MethodGet, "/nodes", nil)
	return list.Nodes, err
}

// DrainNode moves a node's agents to the others, and lists the nodes afterwards.
func (c *Client) DrainNode(ctx context.Context, name string) ([]wire.Node, error) {
	list, err := call[nodeList](ctx, c, http.MethodPost, "/nodes/"+url.PathEscape(name)+"/drain", nil)
	return list.Nodes, err
}
