package wire

// EventType names what happened.
type EventType string

// The events that the log records.
const (
	CommandStarted  EventType = "command.started"
	CommandFinished EventType = "command.finished"
	CommandRefused  EventType = "command.refused"

	TabOpened    EventType = "tab.opened"
	TabNavigated EventType = "tab.navigated"
	TabClosed    EventType = "tab.closed"
	TabCrashed   EventType = "tab.crashed"
	TabRestored  EventType = "tab.restored"

	DialogOpened     EventType = "dialog.opened"
	DialogClosed     EventType = "dialog.closed"
	DownloadFinished EventType = "download.finished"
	DownloadFailed   EventType = "download.failed"
	HostBlocked      EventType = "host.blocked"
	EventsSkipped    EventType = "events.skipped"
	HostAllowed      EventType = "host.allowed"

	AgentInvited EventType = "agent.invited"
	AgentPaired  EventType = "agent.paired"
	AgentRevoked EventType = "agent.revoked"
	AgentPaused  EventType = "agent.paused"
	AgentResumed EventType = "agent.resumed"
	AgentNoted   EventType = "agent.noted"
	LoginsLent   EventType = "logins.lent"
	LoginsSaved  EventType = "logins.saved"

	PairingRequested EventType = "pairing.requested"
	PairingApproved  EventType = "pairing.approved"
	PairingDenied    EventType = "pairing.denied"
	AccessRefused    EventType = "access.refused"

	HandoffRequested EventType = "handoff.requested"
	TakeoverStarted  EventType = "takeover.started"
	TakeoverEnded    EventType = "takeover.ended"
	ActionHeld       EventType = "action.held"
	ActionApproved   EventType = "action.approved"
	ActionDenied     EventType = "action.denied"

	TunnelOpened  EventType = "tunnel.opened"
	TunnelClosed  EventType = "tunnel.closed"
	TunnelConsent EventType = "tunnel.consent"
	BrowserLost   EventType = "browser.lost"
)

// Event is one entry of the log. It never holds a secret.
type Event struct {
	Seq   uint64    `json:"seq"`
	Time  Time      `json:"time"`
	Type  EventType `json:"type"`
	Agent string    `json:"agent"`
	TabID int       `json:"tabId,omitempty"`

	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Started is the seq of the command.started event that this one ends.
	Started    uint64  `json:"started,omitempty"`
	Status     int     `json:"status,omitempty"`
	DurationMS float64 `json:"durationMs,omitempty"`
	Error      string  `json:"error,omitempty"`
	Code       Code    `json:"code,omitempty"`
	Target     *Target `json:"target,omitempty"`

	URL    string `json:"url,omitempty"`
	Host   string `json:"host,omitempty"`
	Detail string `json:"detail,omitempty"`

	// Audience is the id of the one pairing that may read the event, besides
	// the operator. Names are reused after a revocation; ids are not.
	Audience string `json:"-"`
}

// Target is the element that a command acted on.
type Target struct {
	Role string `json:"role"`
	Name string `json:"name,omitempty"`
	Box  Box    `json:"box"`
}

// Box is a rectangle in CSS pixels of the tab's viewport.
type Box struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}
