package hub

import (
	"context"

	"pairhub/hub/wire"
)

// Tunnel reports the tunnel's state.
func (o *Operator) Tunnel() wire.TunnelStatus {
	status := o.hub.options.Daemon.Tunnel()
	status.RequestsUntil = wire.At(o.hub.registry.OpenUntil())
	return status
}

// StartTunnel opens the tunnel, given the standing consent.
func (o *Operator) StartTunnel(ctx context.Context, request wire.TunnelRequest) (wire.TunnelStatus, error) {
	return o.hub.options.Daemon.StartTunnel(ctx, request)
}

// StopTunnel closes the tunnel. Remote agents stay paired, and cannot get in.
func (o *Operator) StopTunnel() error { return o.hub.options.Daemon.StopTunnel() }

// SetConsent gives or withdraws the standing consent to a tunnel.
func (o *Operator) SetConsent(on bool) error { return o.hub.options.Daemon.SetConsent(on) }

// OpenToRequests lets the tunnel take keyless pairing requests for ten minutes, or ends that.
func (o *Operator) OpenToRequests(open bool) { o.hub.registry.OpenToRequests(open) }
