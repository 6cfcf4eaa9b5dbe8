// Package cluster runs agents' browser contexts on other machines, over NATS. A
// Pool is the hub's wire.Browser; Serve is a node, which lends it a local one.
//
// Calls are plain NATS messages, so nothing stores or repeats them. Notices go
// through a JetStream stream, beats through a key-value bucket, and whatever is
// too large for one message through an object store for each node. All of a
// node's subjects hold its name, so the server can confine it to them, and the
// hub takes the name from the subject alone.
//
// A node acts only under a lease. It counts the lease from when it sent a beat
// and the hub from when the beat arrived, so a node has stopped before the hub
// gives its agents to another.
package cluster

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"pairhub/hub/wire"
)

// protocolVersion rises when a hub and a node can no longer work together.
const protocolVersion = 1

const (
	// hubSubject is where a running hub answers, so that a second one stays out.
	hubSubject    = "pairhub.hub"
	noticeStream  = "pairhub-notices"
	membersBucket = "pairhub-nodes"

	beatsPerLease = 10
	// grace is how long an answer may take after its call has ended.
	grace = 2 * time.Second
	// retryPause is the wait before what was certainly not delivered is sent again.
	retryPause = 50 * time.Millisecond
)

// The last part of a node's subjects.
const (
	toNode    = "call"
	toCaller  = "reply"
	toStream  = "notice"
	toTabIDs  = "tabid"
	toInbox   = "inbox"
	toRunning = "running"
)

func subject(node, kind string) string { return "pairhub." + node + "." + kind }

func beatSubject(node string) string { return "$KV." + membersBucket + "." + node }

func payloadBucket(node string) string { return "pairhub-payloads-" + node }

// nodeOf returns the name in one of a node's subjects.
func nodeOf(subject string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(subject, "pairhub."), ".")
	return name
}

// op is what the hub asks of a node.
type op string

const (
	opOpenProfile  op = "open"
	opCloseProfile op = "close"
	opOpenTab      op = "tab"
	opRun          op = "run"
	opLogins       op = "logins"
	opAddLogins    op = "add-logins"
	opFrame        op = "frame"
	opInput        op = "input"

	// These have no reply.
	opCancel  op = "cancel"
	opUnwatch op = "unwatch"
	opRenew   op = "renew"
)

// header is the first line of a message. The rest is its body, in JSON.
type header struct {
	Op op     `json:"op,omitempty"`
	ID string `json:"id,omitempty"`
	// Session is a secret between the hub and one node, and ends with the lease.
	Session string `json:"session,omitempty"`
	// Profile is the id of a placement. It is new each time that an agent is
	// placed, so nothing meant for an earlier context reaches a later one.
	Profile string `json:"profile,omitempty"`
	// Budget is the time left, since two machines' clocks differ.
	Budget time.Duration `json:"budget,omitempty"`
	// Object names the body in the node's object store, if it is there.
	Object string `json:"object,omitempty"`

	// Notice numbers a profile's notices: the first of a batch, or in a reply the latest.
	Notice uint64      `json:"notice,omitempty"`
	Error  *wire.Error `json:"error,omitempty"`
	// Interrupted says that Error is only the end of the call's context.
	Interrupted bool `json:"interrupted,omitempty"`
	// Unknown says that the node has no such session or profile, and did nothing.
	Unknown bool `json:"unknown,omitempty"`
}

type message struct {
	header
	body []byte
}

func (m message) encode() []byte {
	line, _ := json.Marshal(m.header) // Plain data always encodes.
	return append(append(line, '\n'), m.body...)
}

func decode(data []byte) (m message, err error) {
	line, body, _ := bytes.Cut(data, []byte("\n"))
	m.body = body
	return m, json.Unmarshal(line, &m.header)
}

// small makes a message of a body that always fits.
func small(h header, body any) []byte {
	data, _ := json.Marshal(body) // Plain data always encodes.
	return message{h, data}.encode()
}

// beat is a node's entry in the members bucket.
type beat struct {
	Version int    `json:"version"`
	Session string `json:"session"`
	// Hub is the hub that the session serves, once one has answered.
	Hub string `json:"hub,omitempty"`
	// Sent is on the node's own clock, and comes back in the renewal.
	Sent     time.Duration `json:"sent"`
	Capacity int           `json:"capacity"`
	Draining bool          `json:"draining,omitempty"`
	Leaving  bool          `json:"leaving,omitempty"`
}

// renewal is the hub's answer to a beat. With no Hub, it ends the session.
type renewal struct {
	Version int           `json:"version"`
	Hub     string        `json:"hub,omitempty"`
	Sent    time.Duration `json:"sent"`
	Lease   time.Duration `json:"lease"`
	// Profiles is all that the node may have open. It destroys any other, which
	// is how a revocation that it missed takes hold.
	Profiles []string `json:"profiles,omitempty"`
	Draining bool     `json:"draining,omitempty"`
}

// frameRequest asks for a tab's first frame after the one with that number.
type frameRequest struct {
	Watch string `json:"watch"`
	TabID int    `json:"tabId"`
	After uint64 `json:"after"`
}

// frameReply has no Frame if the page stood still.
type frameReply struct {
	Frame  *wire.Frame `json:"frame,omitempty"`
	Number uint64      `json:"number,omitempty"`
	Ended  bool        `json:"ended,omitempty"`
}

type inputRequest struct {
	TabID int        `json:"tabId"`
	Input wire.Input `json:"input"`
}
