package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// PairRequest asks for a setup key (POST /pair), a token (POST /token) or a
// narrower grant (POST /requests/<code>/approve). Every field is optional.
type PairRequest struct {
	ClientID  string    `json:"clientId,omitempty"`
	Scopes    Scopes    `json:"scopes,omitempty"`
	Domains   []string  `json:"domains,omitempty"`
	TabPolicy TabPolicy `json:"tabPolicy,omitempty"`
	RateLimit *int      `json:"rateLimit,omitempty"`
	// Admin adds the admin scope; Control adds admin and control.
	Admin       bool     `json:"admin,omitempty"`
	Control     bool     `json:"control,omitempty"`
	Ask         []Action `json:"ask,omitempty"`
	ShareLogins []string `json:"shareLogins,omitempty"`
	// ExpiresSeconds is the token's life: absent is 24 hours, null is for ever.
	ExpiresSeconds json.RawMessage `json:"expiresSeconds,omitempty"`
	// Approve makes the key wait for the operator when it is used.
	Approve bool `json:"approve,omitempty"`
	// Open is a URL that the agent finds in its first tab.
	Open string `json:"open,omitempty"`
	// Kind is the kind of agent, such as codex. It is only shown.
	Kind string `json:"kind,omitempty"`
	// Local says that the agent is on this machine, so it is not sent to the tunnel.
	Local bool `json:"local,omitempty"`
}

// PairReply answers POST /pair.
type PairReply struct {
	SetupKey   string      `json:"setup_key"`
	ExpiresAt  Time        `json:"expires_at"`
	Scopes     Scopes      `json:"scopes"`
	TunnelURL  *string     `json:"tunnel_url"`
	ServerURL  string      `json:"server_url"`
	Superseded *Superseded `json:"superseded,omitempty"`
	Agent      string      `json:"agent"`
	// Instructions is the block to paste to the agent.
	Instructions string `json:"instructions"`
}

// Superseded counts what a revocation ended.
type Superseded struct {
	TokensDeleted int `json:"tokens_deleted"`
	TabsReleased  int `json:"tabs_released"`
}

// Revoked answers DELETE /token/<name>.
type Revoked struct {
	Name string `json:"revoked"`
	Superseded
}

// ConnectRequest is the body of POST /connect: a setup key, a request to be
// paired, or the id of such a request.
type ConnectRequest struct {
	SetupKey      string   `json:"setup_key,omitempty"`
	SetupKeyCamel string   `json:"setupKey,omitempty"`
	Agent         string   `json:"agent,omitempty"`
	Scopes        Scopes   `json:"scopes,omitempty"`
	Domains       []string `json:"domains,omitempty"`
	Reason        string   `json:"reason,omitempty"`
	Request       string   `json:"request,omitempty"`
}

// Session answers POST /connect and POST /token with a token.
type Session struct {
	Token     string    `json:"token"`
	Expires   Time      `json:"expires"`
	Scopes    Scopes    `json:"scopes"`
	Agent     string    `json:"agent"`
	ClientID  string    `json:"clientId"`
	ExpiresAt Time      `json:"expiresAt"`
	TabPolicy TabPolicy `json:"tabPolicy"`
}

// Waiting answers POST /connect while the operator has not decided.
type Waiting struct {
	Request string `json:"request"`
	Code    string `json:"code"`
	Expires Time   `json:"expires"`
}

// PairingRequest is an agent that waits for the operator's decision.
type PairingRequest struct {
	Code   string `json:"code"`
	Agent  string `json:"agent"`
	Reason string `json:"reason,omitempty"`
	// Origin is the address that the request came from.
	Origin string `json:"origin"`
	Remote bool   `json:"remote"`
	Grant
	Since   Time `json:"since"`
	Expires Time `json:"expires"`
}

// AgentInfo is one row of GET /agents: a session, or a key that is still unspent.
type AgentInfo struct {
	ClientID string `json:"clientId"`
	Grant
	ExpiresAt    Time   `json:"expiresAt"`
	CommandCount int64  `json:"commandCount"`
	CreatedAt    Time   `json:"createdAt"`
	Pending      bool   `json:"pending"`
	Remote       bool   `json:"remote"`
	Paused       bool   `json:"paused"`
	Kind         string `json:"kind,omitempty"`
}

// String is the row as the CLI and `status` list it.
func (a AgentInfo) String() string {
	line := a.ClientID
	if a.Pending {
		line += "  (pending setup key)"
	}
	line += fmt.Sprintf("  scopes=%s  domains=%s  expires=%s  commands=%d",
		a.Scopes.Join(","), cmp.Or(strings.Join(a.Domains, ","), "any"), a.ExpiresAt, a.CommandCount)
	if a.Remote {
		line += "  remote"
	}
	if a.Paused {
		line += "  paused"
	}
	return line
}
