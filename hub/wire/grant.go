package wire

import (
	"slices"
	"strings"
)

// Scope is a class of commands that a token may run.
type Scope string

// The five scopes.
const (
	ScopeRead    Scope = "read"
	ScopeWrite   Scope = "write"
	ScopeAdmin   Scope = "admin"
	ScopeMeta    Scope = "meta"
	ScopeControl Scope = "control"
)

// Scopes is a set of scopes, in the order in which it is shown.
type Scopes []Scope

// AllScopes lists every scope.
var AllScopes = Scopes{ScopeRead, ScopeWrite, ScopeAdmin, ScopeMeta, ScopeControl}

// DefaultScopes are those of an agent for which none are named.
var DefaultScopes = Scopes{ScopeRead, ScopeWrite, ScopeMeta}

// Has reports whether the set holds scope.
func (s Scopes) Has(scope Scope) bool { return slices.Contains(s, scope) }

// Join spells the set with sep between the scopes.
func (s Scopes) Join(sep string) string { return join(s, sep) }

func join[S ~string](items []S, sep string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = string(item)
	}
	return strings.Join(words, sep)
}

// TabPolicy says whose tabs an agent works in.
type TabPolicy string

// OwnTabs is a private browser context. SharedTabs is the operator's profile.
const (
	OwnTabs    TabPolicy = "own-only"
	SharedTabs TabPolicy = "shared"
)

// Action is a kind of step that the operator can ask to approve each time.
type Action string

// The actions that can be held.
const (
	ActionSubmit   Action = "submit"
	ActionUpload   Action = "upload"
	ActionDownload Action = "download"
	ActionEval     Action = "eval"
)

// AllActions lists every action that can be held.
var AllActions = []Action{ActionSubmit, ActionUpload, ActionDownload, ActionEval}

// Grant is everything that an agent is allowed.
type Grant struct {
	Scopes    Scopes    `json:"scopes"`
	Domains   Domains   `json:"domains,omitempty"`
	TabPolicy TabPolicy `json:"tabPolicy"`
	// RateLimit is in requests a second; 0 is unlimited.
	RateLimit int      `json:"rateLimit"`
	Ask       []Action `json:"ask,omitempty"`
	// ShareLogins names the sites whose logins the operator lends.
	ShareLogins []string `json:"shareLogins,omitempty"`
}

// Domains is a list of host patterns in lower-case ASCII. "*.a.test" matches
// a.test and every name below it; any other pattern matches one host.
type Domains []string

// Allows reports whether host may be reached. An empty list allows any.
func (d Domains) Allows(host string) bool { return len(d) == 0 || d.Names(host) }

// Names reports whether a pattern in the list matches host.
func (d Domains) Names(host string) bool {
	host = strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
	return slices.ContainsFunc(d, func(pattern string) bool {
		parent, wild := strings.CutPrefix(pattern, "*.")
		return host == parent || wild && strings.HasSuffix(host, "."+parent)
	})
}
