package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"pairhub/hub/wire"
)

// sentence tells an event. Only the kinds of its pieces carry markup, so no text can.
type sentence []piece

type piece struct {
	kind pieceKind
	text string
}

type pieceKind uint8

const (
	plain pieceKind = iota
	// who is an agent's name.
	who
	// what is something that a page or an agent wrote.
	what
)

// say fills a pattern, in which @ stands for a name and # for other given text.
func say(pattern string, values ...string) sentence {
	var s sentence
	for {
		i := strings.IndexAny(pattern, "@#")
		if i < 0 {
			return append(s, piece{plain, pattern})
		}
		value := piece{what, values[0]}
		if pattern[i] == '@' {
			value = piece{who, displayName(values[0])}
		}
		s, pattern, values = append(s, piece{plain, pattern[:i]}, value), pattern[i+1:], values[1:]
	}
}

func (s sentence) String() string {
	var text strings.Builder
	for _, p := range s {
		text.WriteString(p.text)
	}
	return text.String()
}

// The outcomes of an event. One that is none of these is neutral.
const (
	succeeded = "succeeded"
	failed    = "failed"
	refused   = "refused"
)

func outcomeOf(e wire.Event) string {
	switch e.Type {
	case wire.CommandRefused:
		if e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity {
			return failed
		}
		return refused
	case wire.AccessRefused, wire.HostBlocked, wire.ActionDenied, wire.PairingDenied:
		return refused
	case wire.TabCrashed, wire.DownloadFailed, wire.BrowserLost:
		return failed
	case wire.CommandFinished:
		switch e.Status {
		case http.StatusOK:
			return succeeded
		case http.StatusForbidden, http.StatusLocked:
			return refused
		}
		return failed
	}
	return ""
}

// isRoutine reports whether the event is upkeep, or is told by another event too.
func isRoutine(e wire.Event) bool {
	switch e.Type {
	case wire.LoginsSaved, wire.TabNavigated, wire.TabClosed:
		return true
	case wire.TabOpened:
		return e.URL == ""
	case wire.ActionDenied:
		return e.Error != ""
	case wire.AccessRefused:
		return e.Code == wire.CodeDenied
	case wire.CommandFinished:
		return e.Error == "" && slices.Contains([]string{"chain", "tab-each", "handoff"}, e.Command)
	}
	return false
}

// reasonOf says why something failed or was refused.
func reasonOf(e wire.Event) string {
	if e.Type == wire.PairingDenied || outcomeOf(e) == "" {
		return e.Error
	}
	return cmp.Or(e.Error, e.Detail)
}

// tell puts an event in plain words.
func tell(e wire.Event) sentence {
	switch e.Type {
	case wire.CommandStarted, wire.CommandFinished, wire.CommandRefused:
		return append(say("@ ", e.Agent), predicate(e)...)
	case wire.AccessRefused:
		return say("A caller on # was turned away", e.Detail)
	}
	for _, teller := range []func(wire.Event) sentence{tellOfPage, tellOfPairing, tellOfOversight, tellOfHub} {
		if told := teller(e); told != nil {
			return told
		}
	}
	return say("@: # #", e.Agent, string(e.Type), e.Detail)
}

func tellOfPage(e wire.Event) sentence {
	tab := fmt.Sprintf("tab %d", e.TabID)
	switch e.Type {
	case wire.TabOpened:
		if e.URL == "" {
			return say("@ got "+tab, e.Agent)
		}
		return say("@ got "+tab+" at #", e.Agent, shortURL(e.URL))
	case wire.TabNavigated:
		return say("@ arrived at #", e.Agent, shortURL(e.URL))
	case wire.TabClosed:
		return say("@ no longer has "+tab, e.Agent)
	case wire.TabCrashed:
		return say("@ lost "+tab+" to a crash", e.Agent)
	case wire.TabRestored:
		return say("@ got "+tab+" back after a restart", e.Agent)
	case wire.BrowserLost:
		return say("@ lost the browser", e.Agent)
	case wire.DialogOpened:
		return say("@ met the dialog #", e.Agent, e.Detail)
	case wire.DialogClosed:
		return say("@ left the dialog #", e.Agent, e.Detail)
	case wire.DownloadFinished:
		return say("@ received the file #", e.Agent, e.Detail)
	case wire.DownloadFailed:
		return say("@ did not receive a download", e.Agent)
	case wire.HostBlocked:
		return say("@ was kept from #", e.Agent, e.Host)
	case wire.EventsSkipped:
		return say("@ has a page that floods the log (# left out)", e.Agent, e.Detail)
	case wire.LoginsSaved:
		return say("@ had logins saved (#)", e.Agent, e.Detail)
	}
	return nil
}

func tellOfPairing(e wire.Event) sentence {
	switch e.Type {
	case wire.AgentInvited:
		return say("You made a setup key for @", e.Agent)
	case wire.AgentPaired:
		return say("@ connected, with #", e.Agent, e.Detail)
	case wire.AgentRevoked:
		if e.Detail == "revoked" {
			return say("You revoked @", e.Agent)
		}
		return say("The pairing of @ ended: #", e.Agent, e.Detail)
	case wire.PairingRequested:
		return say("@ asked to pair (#)", e.Agent, e.Detail)
	case wire.PairingApproved:
		return say("You let @ in", e.Agent)
	case wire.PairingDenied:
		return say("@ was not let in (#)", e.Agent, e.Detail)
	}
	return nil
}

func tellOfOversight(e wire.Event) sentence {
	switch e.Type {
	case wire.AgentPaused:
		return say("You paused @", e.Agent)
	case wire.AgentResumed:
		return say("You let @ go on", e.Agent)
	case wire.AgentNoted:
		return say("You sent @ a note", e.Agent)
	case wire.HostAllowed:
		return say("You allowed @ to reach #", e.Agent, e.Host)
	case wire.LoginsLent:
		return say("You lent @ your login for #", e.Agent, e.Detail)
	case wire.HandoffRequested:
		return say("@ asked for your help: #", e.Agent, cmp.Or(e.Detail, "no message"))
	case wire.TakeoverStarted:
		return say("You took over from @", e.Agent)
	case wire.TakeoverEnded:
		return say("You handed back to @", e.Agent)
	case wire.ActionHeld:
		return say("@ asked to "+deed(wire.Action(e.Detail)), e.Agent)
	case wire.ActionApproved:
		return say("You allowed @ to "+deed(wire.Action(e.Detail)), e.Agent)
	case wire.ActionDenied:
		switch {
		case e.Host != "":
			return say("You kept # blocked for @", e.Host, e.Agent)
		case e.Command != "":
			return say("You declined to take over from @", e.Agent)
		}
		return say("@ was not allowed to "+deed(wire.Action(e.Detail)), e.Agent)
	}
	return nil
}

func tellOfHub(e wire.Event) sentence {
	switch e.Type {
	case wire.TunnelOpened:
		return say("The tunnel opened at #", e.URL)
	case wire.TunnelClosed:
		return say("The tunnel closed: #", cmp.Or(e.Detail, "it could not be reopened"))
	case wire.TunnelConsent:
		return say("You turned consent to a tunnel #", e.Detail)
	case wire.NodeJoined:
		return say("The node # joined", e.Detail)
	case wire.NodeLeft:
		return say("The node # left", e.Detail)
	case wire.NodeDrained:
		return say("The node # was drained", e.Detail)
	}
	return nil
}

// deed names an action that can be held.
func deed(action wire.Action) string {
	switch action {
	case wire.ActionSubmit:
		return "submit a form"
	case wire.ActionUpload:
		return "upload a file"
	case wire.ActionDownload:
		return "download a file"
	}
	return "run a script"
}

// shortURL drops what every address has.
func shortURL(address string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://"), "/")
}

func took(milliseconds float64) string {
	switch {
	case milliseconds < 1:
		return "<1 ms"
	case milliseconds < 999.5:
		return fmt.Sprintf("%.0f ms", milliseconds)
	}
	return fmt.Sprintf("%.1f s", milliseconds/1000)
}
