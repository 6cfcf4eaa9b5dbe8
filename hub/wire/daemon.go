package wire

// Headers by which the operator's CLI says on whose behalf it calls. Values are
// percent-encoded. They count only beside the root token.
const (
	AgentHeader     = "X-Pairhub-Agent"
	WorkspaceHeader = "X-Pairhub-Workspace"
	DirHeader       = "X-Pairhub-Dir"
)

// The modes in which the browser runs.
const (
	ModeHeadless = "launched"
	ModeHeaded   = "headed"
)

// State is the state file, by which clients find the daemon.
type State struct {
	PID             int          `json:"pid"`
	Port            int          `json:"port"`
	Token           string       `json:"token"`
	StartedAt       Time         `json:"startedAt"`
	ServerPath      string       `json:"serverPath"`
	Mode            string       `json:"mode"`
	BinaryVersion   string       `json:"binaryVersion"`
	ConfigHash      string       `json:"configHash"`
	Tunnel          *TunnelState `json:"tunnel,omitempty"`
	TunnelLocalPort int          `json:"tunnelLocalPort,omitempty"`
}

// TunnelState describes an open tunnel.
type TunnelState struct {
	URL       string `json:"url"`
	Domain    string `json:"domain"`
	StartedAt Time   `json:"startedAt"`
}

// TunnelRequest is the body of POST /tunnel/start. With no Listen it means ngrok.
type TunnelRequest struct {
	Listen    string `json:"listen,omitempty"`
	PublicURL string `json:"publicUrl,omitempty"`
	TLSCert   string `json:"tlsCert,omitempty"`
	TLSKey    string `json:"tlsKey,omitempty"`
}

// TunnelStatus answers the /tunnel routes.
type TunnelStatus struct {
	// URL is empty while no tunnel is open.
	URL           string `json:"url,omitempty"`
	Online        bool   `json:"online"`
	Consent       bool   `json:"consent"`
	AlreadyActive bool   `json:"already_active,omitempty"`
	// Problem says why a tunnel that should be open is not.
	Problem string `json:"problem,omitempty"`
	// RequestsUntil is when the tunnel stops taking keyless pairing requests.
	RequestsUntil Time `json:"requestsUntil"`
}

func (t TunnelStatus) String() string {
	switch {
	case t.URL == "" && t.Problem != "":
		return "closed: " + t.Problem
	case t.URL == "":
		return "closed"
	case !t.Online:
		return t.URL + " (reconnecting)"
	}
	return t.URL
}

// Health answers GET /health.
type Health struct {
	Status string `json:"status"`
	Mode   string `json:"mode"`
	Uptime int    `json:"uptime"`
	Tabs   int    `json:"tabs"`
	// TerminalPort is always null: pairhub has no terminal pane.
	TerminalPort *int `json:"terminalPort"`
}

// Switch is the body of the routes that turn something on or off.
type Switch struct {
	On bool `json:"on"`
}

// Link answers POST /dashboard.
type Link struct {
	URL string `json:"url"`
}

// Rotated answers POST /rotate. The new root token is in the state file alone.
type Rotated struct {
	AgentsRevoked int `json:"agents_revoked"`
}
