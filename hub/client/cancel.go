package client

import (
	"context"
	"encoding/json"
	"time"

	"pairhub/hub/wire"
)

const cancelTimeout = 5 * time.Second

// DoOrCancel is Do, but the end of ctx also cancels a command with a RequestID.
// Such a command outlives an HTTP request, so it goes over a socket.
func (c *Client) DoOrCancel(ctx context.Context, request wire.Request) (wire.Reply, error) {
	if request.RequestID == "" {
		return c.Do(ctx, request)
	}
	socket, err := c.Dial(ctx)
	if err != nil {
		return wire.Reply{}, err
	}
	defer socket.Close()
	id := json.RawMessage("1")
	if err := socket.Send(ctx, wire.Inbound{ID: id, Request: request}); err != nil {
		return wire.Reply{}, c.unreachable(ctx, err)
	}
	listening, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(cancelTimeout, giveUp)
		_ = socket.Send(listening, wire.Inbound{Type: wire.MessageCancel, ID: id}) // Receive reports a broken socket.
	})()
	for {
		switch message, err := socket.Receive(listening); {
		case err != nil:
			return wire.Reply{}, err
		case message.Type == wire.MessageStep:
		case message.Error != nil:
			return wire.Reply{}, message.Error
		case message.Reply != nil:
			return *message.Reply, nil
		}
	}
}
