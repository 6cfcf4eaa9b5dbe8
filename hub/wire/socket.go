package wire

import "encoding/json"

// The types of message on /ws. A command has none.
const (
	MessageAuth      = "auth"
	MessageCancel    = "cancel"
	MessageSubscribe = "subscribe"
	MessageWatch     = "watch"
	MessageUnwatch   = "unwatch"
	MessagePing      = "ping"

	MessageResult     = "result"
	MessageStep       = "step"
	MessageSubscribed = "subscribed"
	MessageEvents     = "events"
	MessageGap        = "gap"
	MessageReplayed   = "replayed"
	MessageLine       = "line"
	MessagePong       = "pong"
	MessageError      = "error"
)

// Close codes on /ws, which say whether to come back.
const (
	// CloseUnauthorized says that the token is no good: do not reconnect.
	CloseUnauthorized = 4401
	// CloseResume says to reconnect and subscribe after the last seq seen.
	CloseResume = 4408
)

// Inbound is any message to the hub.
type Inbound struct {
	Type string `json:"type,omitempty"`
	// ID is the sender's own label, a string or a number. Replies repeat it.
	ID json.RawMessage `json:"id,omitempty"`
	Request
	Token string  `json:"token,omitempty"`
	After *uint64 `json:"after,omitempty"`
	Agent string  `json:"agent,omitempty"`
	// Last, in place of After, starts that many seqs back. Once ends the
	// subscription, with a "replayed" message, when it has caught up.
	Last uint64 `json:"last,omitempty"`
	Once bool   `json:"once,omitempty"`
	// Console and Network, with subscribe, ask for the tabs' log lines too.
	Console bool `json:"console,omitempty"`
	Network bool `json:"network,omitempty"`
}

// Outbound is any text message from the hub.
type Outbound struct {
	Type    string          `json:"type"`
	ID      json.RawMessage `json:"id,omitempty"`
	Index   *int            `json:"index,omitempty"`
	Command string          `json:"command,omitempty"`
	Status  int             `json:"status,omitempty"`
	*Reply
	*Error
	Seq    *uint64           `json:"seq,omitempty"`
	Events []json.RawMessage `json:"events,omitempty"`
	From   uint64            `json:"from,omitempty"`
	To     uint64            `json:"to,omitempty"`
	Line   *Line             `json:"line,omitempty"`
}

// Line is one line of a tab's console or network log. Its text is page-written.
type Line struct {
	Log   EventType `json:"log"`
	TabID int       `json:"tabId"`
	Text  string    `json:"text"`
	// Skipped counts the lines before this one that came too fast to send.
	Skipped int `json:"skipped,omitempty"`
}
