package client

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"pairhub/hub/wire"
)

// Socket is a connection to /ws. One goroutine may Receive while others Send.
type Socket struct {
	conn *websocket.Conn
}

// Message is a text message, or a live frame.
type Message struct {
	wire.Outbound
	JPEG []byte `json:"-"`
}

// Dial opens a socket.
func (c *Client) Dial(ctx context.Context) (*Socket, error) {
	//nolint:bodyclose // The library does.
	conn, response, err := websocket.Dial(ctx, strings.TrimRight(c.URL, "/")+"/ws",
		&websocket.DialOptions{HTTPClient: c.HTTP, HTTPHeader: c.header()})
	switch {
	case err != nil && response != nil && response.Body != nil:
		return nil, c.failureIn(response)
	case err != nil:
		return nil, c.unreachable(ctx, err)
	}
	conn.SetReadLimit(8 * wire.MaxResultBytes)
	return &Socket{conn: conn}, nil
}

// Send writes one message.
func (s *Socket) Send(ctx context.Context, message wire.Inbound) error {
	return wsjson.Write(ctx, s.conn, message)
}

// Receive waits for the next message. If ctx ends first, the socket closes.
func (s *Socket) Receive(ctx context.Context) (message Message, err error) {
	kind, data, err := s.conn.Read(ctx)
	switch {
	case websocket.CloseStatus(err) == wire.CloseUnauthorized:
		return message, wire.Fail(wire.CodeUnauthorized, "Unauthorized", "The token has ended.")
	case err != nil:
		return message, wire.Fail(wire.CodeUnavailable, "The connection ended: "+err.Error(), "Reconnect.")
	case kind == websocket.MessageBinary:
		return Message{JPEG: data}, nil
	}
	err = json.Unmarshal(data, &message)
	return message, err
}

// Close drops the connection.
func (s *Socket) Close() { _ = s.conn.CloseNow() }
