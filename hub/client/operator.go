package client

import (
	"context"
	"net/http"
	"net/url"

	"pairhub/hub/wire"
)

// These need the root token.

// Pair makes a setup key and its instruction block.
func (c *Client) Pair(ctx context.Context, request wire.PairRequest) (wire.PairReply, error) {
	return call[wire.PairReply](ctx, c, http.MethodPost, "/pair", request)
}

// Mint makes a session token.
func (c *Client) Mint(ctx context.Context, request wire.PairRequest) (wire.Session, error) {
	return call[wire.Session](ctx, c, http.MethodPost, "/token", request)
}

// Agents lists the sessions and the unspent keys.
func (c *Client) Agents(ctx context.Context) ([]wire.AgentInfo, error) {
	list, err := call[struct{ Agents []wire.AgentInfo }](ctx, c, http.MethodGet, "/agents", nil)
	return list.Agents, err
}

// Revoke ends an agent.
func (c *Client) Revoke(ctx context.Context, name string) (wire.Revoked, error) {
	return call[wire.Revoked](ctx, c, http.MethodDelete, "/token/"+url.PathEscape(name), nil)
}

// Rotate ends every agent and renews the root token, this client's included.
func (c *Client) Rotate(ctx context.Context) (wire.Rotated, error) {
	return call[wire.Rotated](ctx, c, http.MethodPost, "/rotate", nil)
}

// SetPaused pauses an agent or lets it go on.
func (c *Client) SetPaused(ctx context.Context, name string, paused bool) error {
	verb := "/resume"
	if paused {
		verb = "/pause"
	}
	return c.Call(ctx, http.MethodPost, "/agents/"+url.PathEscape(name)+verb, nil, nil)
}

// Requests lists the agents that wait for a decision.
func (c *Client) Requests(ctx context.Context) ([]wire.PairingRequest, error) {
	list, err := call[struct{ Requests []wire.PairingRequest }](ctx, c, http.MethodGet, "/requests", nil)
	return list.Requests, err
}

// OpenToRequests lets the tunnel take keyless requests for ten minutes, or ends that.
func (c *Client) OpenToRequests(ctx context.Context, open bool) (wire.TunnelStatus, error) {
	return call[wire.TunnelStatus](ctx, c, http.MethodPost, "/requests/open", wire.Switch{On: open})
}

// Approve lets a waiting agent in, with what it asked for or with less.
func (c *Client) Approve(ctx context.Context, code string, narrowed wire.PairRequest) (wire.PairingRequest, error) {
	return call[wire.PairingRequest](ctx, c, http.MethodPost, "/requests/"+url.PathEscape(code)+"/approve", narrowed)
}

// Deny turns a waiting agent away.
func (c *Client) Deny(ctx context.Context, code string) (wire.PairingRequest, error) {
	return call[wire.PairingRequest](ctx, c, http.MethodPost, "/requests/"+url.PathEscape(code)+"/deny", nil)
}

// Tunnel reports the tunnel's state.
func (c *Client) Tunnel(ctx context.Context) (wire.TunnelStatus, error) {
	return call[wire.TunnelStatus](ctx, c, http.MethodGet, "/tunnel", nil)
}

// StartTunnel opens the tunnel.
func (c *Client) StartTunnel(ctx context.Context, request wire.TunnelRequest) (wire.TunnelStatus, error) {
	return call[wire.TunnelStatus](ctx, c, http.MethodPost, "/tunnel/start", request)
}

// StopTunnel closes the tunnel.
func (c *Client) StopTunnel(ctx context.Context) error {
	return c.Call(ctx, http.MethodPost, "/tunnel/stop", nil, nil)
}

// SetConsent gives or withdraws the standing consent to a tunnel.
func (c *Client) SetConsent(ctx context.Context, on bool) error {
	return c.Call(ctx, http.MethodPost, "/tunnel/consent", wire.Switch{On: on}, nil)
}

// DashboardURL is a link that signs one browser tab in, once.
func (c *Client) DashboardURL(ctx context.Context) (string, error) {
	link, err := call[wire.Link](ctx, c, http.MethodPost, "/dashboard", nil)
	return link.URL, err
}
