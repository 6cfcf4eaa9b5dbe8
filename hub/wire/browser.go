package wire

import (
	"context"
	"strconv"
)

// Browser is all that the hub asks of a browser. Its arguments are plain data,
// so the browser can be on another machine. Methods are safe for concurrent
// use, return soon after ctx ends, and fail with an *Error wherever the cause
// is the page's or the caller's.
type Browser interface {
	// OpenProfile creates a private browser context, or replaces the rules of
	// one that is open and cuts the connections that they no longer allow. The
	// id Operator names the persistent profile, which has no rules.
	OpenProfile(ctx context.Context, profile Profile) error
	// CloseProfile destroys a private context with its tabs, data and
	// connections. An unknown id is not an error.
	CloseProfile(ctx context.Context, profileID string) error
	// OpenTab opens a blank tab in the background.
	OpenTab(ctx context.Context, tab NewTab) error
	// Run performs one command in a tab. Every Notice that the command caused
	// is delivered before Run returns. The Outcome's Target and LastRef hold
	// even when the command fails.
	Run(ctx context.Context, job Job) (Outcome, error)
	// Logins reads a profile's cookies and localStorage for sites and the names
	// below them. With no sites it reads all that the browser would not keep
	// by itself across a crash.
	Logins(ctx context.Context, profileID string, sites []string) (Logins, error)
	// AddLogins writes cookies and localStorage without contacting any site.
	AddLogins(ctx context.Context, profileID string, logins Logins) error
	// Watch shows the tab's current picture and then each new one, until ctx
	// ends or the tab closes. A slow show skips frames and delays nobody else.
	Watch(ctx context.Context, tabID int, show func(Frame)) error
	// Input delivers what the person does during a takeover.
	Input(ctx context.Context, tabID int, input Input) error
}

// Host is all that a browser asks of the hub.
type Host interface {
	// NextTabID numbers a tab that a page or the person opened.
	NextTabID() (int, error)
	// Notify reports what happened. It does not wait for the browser. Notices
	// about one tab arrive in order.
	Notify(notice Notice)
}

// Profile is one agent's browser context.
type Profile struct {
	ID    string `json:"id"`
	Rules Rules  `json:"rules"`
}

// Rules say where a profile may connect.
type Rules struct {
	Domains Domains `json:"domains,omitempty"`
	// Allowed holds hosts that the operator let through one by one. They count
	// as named, but do not turn an unlimited profile into a limited one.
	Allowed Domains `json:"allowed,omitempty"`
	// Remote profiles reach loopback and private addresses only by a named host.
	Remote bool `json:"remote,omitempty"`
	// HubPorts are refused on every address of this machine.
	HubPorts []int `json:"hubPorts,omitempty"`
}

// Names reports whether the operator named host.
func (r Rules) Names(host string) bool { return r.Domains.Names(host) || r.Allowed.Names(host) }

// Allows reports whether the domain limit lets host through.
func (r Rules) Allows(host string) bool { return len(r.Domains) == 0 || r.Names(host) }

// NewTab asks for a tab.
type NewTab struct {
	ProfileID string `json:"profileId"`
	TabID     int    `json:"tabId"`
	// LastRef is the highest ref number that an earlier life of the tab used.
	LastRef int `json:"lastRef,omitempty"`
}

// Job is a command that has been parsed and authorized.
type Job struct {
	TabID   int    `json:"tabId"`
	Command string `json:"command"`
	Args    Args   `json:"args,omitempty"`
	// Files holds the contents of the command's input files, in order.
	Files []File `json:"files,omitempty"`
	// StopBeforeSubmit makes an action that would submit a form fail with
	// CodeWouldSubmit before it touches the page.
	StopBeforeSubmit bool `json:"stopBeforeSubmit,omitempty"`
	// Dir is the folder for output files that the caller did not name.
	Dir string `json:"dir,omitempty"`
}

// Args holds a command's validated arguments by parameter name. A switch that
// is on has the value "true".
type Args map[string][]string

// Has reports whether the parameter was given or has a default.
func (a Args) Has(name string) bool { return len(a[name]) > 0 }

// Text returns the parameter's value, or "".
func (a Args) Text(name string) string {
	if !a.Has(name) {
		return ""
	}
	return a[name][0]
}

// Int returns a whole-number parameter, or 0.
func (a Args) Int(name string) int {
	n, _ := strconv.Atoi(a.Text(name))
	return n
}

// Outcome is what a Job produced.
type Outcome struct {
	// Text is our own words. Content is what the page wrote.
	Text    string `json:"text,omitempty"`
	Content string `json:"content,omitempty"`
	// Footer is our own words after the content, such as how to get the next page.
	Footer string `json:"footer,omitempty"`
	// Files are for the hub to store, under the names that Text mentions.
	Files  []File  `json:"files,omitempty"`
	Target *Target `json:"target,omitempty"`
	// TypedInClear says that the typed text is known to have gone to no secret
	// field, so the log may show it.
	TypedInClear bool `json:"typedInClear,omitempty"`
	// LastRef is the highest ref number that the tab has handed out.
	LastRef int `json:"lastRef,omitempty"`
}

// File is a file with its contents.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// TabTitled is the one kind of Notice that the log does not record.
const TabTitled EventType = "tab.titled"

// Notice is something that happened in a browser. Type is one of the Tab*,
// Dialog* and Download* types, HostBlocked or BrowserLost.
//
// TabOpened is sent only for tabs that OpenTab did not open. BrowserLost is
// sent once for each profile that died with its browser, in place of a
// TabClosed for each tab.
type Notice struct {
	Type      EventType `json:"type"`
	ProfileID string    `json:"profileId"`
	TabID     int       `json:"tabId,omitempty"`
	OpenerID  int       `json:"openerId,omitempty"`
	URL       string    `json:"url,omitempty"`
	Title     string    `json:"title,omitempty"`
	Dialog    *Dialog   `json:"dialog,omitempty"`
	File      *File     `json:"file,omitempty"`
	// Host is the host that was blocked, and Allowable says whether the
	// operator could let it through by naming it.
	Host      string `json:"host,omitempty"`
	Allowable bool   `json:"allowable,omitempty"`
	// Reason says why, in our own words.
	Reason string `json:"reason,omitempty"`
	// TabsGone, with BrowserLost, says that the tabs are not to be reopened.
	TabsGone bool `json:"tabsGone,omitempty"`
}

// Dialog is an alert, confirm, prompt or beforeunload dialog. One that the
// browser answers by itself is reported once, by DialogClosed with Automatic.
type Dialog struct {
	Kind      string `json:"kind"`
	Message   string `json:"message"`
	Accepted  bool   `json:"accepted,omitempty"`
	Automatic bool   `json:"automatic,omitempty"`
}

// Logins is what keeps a profile signed in.
type Logins struct {
	Cookies []Cookie `json:"cookies,omitempty"`
	// Storage holds localStorage by origin.
	Storage map[string]map[string]string `json:"storage,omitempty"`
}

// Cookie is one cookie. A Domain with no leading dot is host-only.
type Cookie struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in Unix seconds; -1 is a session cookie.
	Expires  float64 `json:"expires"`
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite,omitempty"`
	// Partition is the top-level site of a partitioned cookie.
	Partition string `json:"partitionKey,omitempty"`
}

// Frame is one live picture of a tab.
type Frame struct {
	JPEG []byte `json:"jpeg"`
	// Width and Height are the viewport's, in CSS pixels.
	Width  int `json:"width"`
	Height int `json:"height"`
}

// InputKind is a kind of thing that a person does.
type InputKind string

// The kinds of input.
const (
	MouseMove    InputKind = "move"
	MouseDown    InputKind = "down"
	MouseUp      InputKind = "up"
	MouseWheel   InputKind = "wheel"
	KeyDown      InputKind = "keydown"
	KeyUp        InputKind = "keyup"
	InsertText   InputKind = "text"
	AnswerDialog InputKind = "dialog"
)

// Input is one thing that the person does. Its fields follow the DOM's events.
type Input struct {
	Kind InputKind `json:"kind"`
	// X and Y are fractions of the viewport, so they hold at any picture size.
	X       float64 `json:"x,omitempty"`
	Y       float64 `json:"y,omitempty"`
	Button  int     `json:"button,omitempty"`
	Buttons int     `json:"buttons,omitempty"`
	Clicks  int     `json:"clicks,omitempty"`
	DeltaX  float64 `json:"deltaX,omitempty"`
	DeltaY  float64 `json:"deltaY,omitempty"`
	Key     string  `json:"key,omitempty"`
	Code    string  `json:"code,omitempty"`
	KeyCode int     `json:"keyCode,omitempty"`
	// Modifiers is a sum of Alt 1, Control 2, Meta 4 and Shift 8.
	Modifiers int `json:"modifiers,omitempty"`
	// Text is pasted text, or the answer to a prompt.
	Text   string `json:"text,omitempty"`
	Accept bool   `json:"accept,omitempty"`
}

// The kinds of Notice that carry one line of a tab's console or network log in
// Title. They are streamed to whoever asked and are never recorded.
const (
	ConsoleLine EventType = "console"
	NetworkLine EventType = "network"
)
