package web

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"pairhub/hub/wire"
)

// result answers an action. With no ID it reports input that did not arrive.
type result struct {
	Type string `json:"type"`
	ID   int    `json:"id"`
	*wire.Error
	// Notice confirms what the page does not show by itself.
	Notice string `json:"notice,omitempty"`
	// HTML is a new invitation, and Look what the page is to look at now.
	HTML string `json:"html,omitempty"`
	Look string `json:"look,omitempty"`
}

func (v *viewer) startAction(id int, action string, form url.Values) {
	run := func() {
		answer, err := v.act(action, form)
		if err != nil {
			answer = result{Error: wire.AsError(err)}
		}
		answer.Type, answer.ID = "result", id
		v.repaint()
		v.send(answer)
	}
	if action == "handback" {
		v.queue(run) // What was typed before must land first.
	} else {
		v.workers.Go(run)
	}
}

func (v *viewer) act(action string, form url.Values) (result, error) {
	o, name, on := v.operator, form.Get("agent"), form.Get("on") == "true"
	var err error
	switch action {
	case "pair":
		return v.pair(form)
	case "approve":
		_, err = o.Approve(form.Get("code"), grantIn(form))
	case "deny":
		_, err = o.Deny(form.Get("code"))
	case "answer":
		err = o.Answer(number(form, "need"), on)
	case "pause":
		err = o.SetPaused(name, on)
	case "pause-all":
		err = o.SetAllPaused(on)
	case "revoke":
		_, err = o.Revoke(name)
	case "revoke-all":
		_, err = o.RevokeAll()
	case "takeover":
		return result{Look: fields("stage", name, "stageTab", form.Get("tab"))}, o.TakeOver(name)
	case "handback":
		err = o.HandBack(name)
	case "dialog":
		err = o.Input(v.ctx, number(form, "tab"), wire.Input{Kind: wire.AnswerDialog, Accept: on, Text: form.Get("text")})
	case "note":
		return result{Notice: name + " gets your note with its next reply."}, o.Note(name, form.Get("text"))
	case "lend":
		return result{Notice: name + " now has your login."}, o.Lend(v.ctx, name, list(form, "sites"))
	case "give":
		return result{Notice: name + " now has this page in a tab of its own."}, o.Give(v.ctx, name, form.Get("url"))
	case "consent":
		err = o.SetConsent(on)
	case "tunnel-start":
		_, err = o.StartTunnel(v.ctx, wire.TunnelRequest{
			Listen: strings.TrimSpace(form.Get("listen")), PublicURL: strings.TrimSpace(form.Get("publicUrl")),
		})
	case "tunnel-stop":
		err = o.StopTunnel()
	case "tunnel-requests":
		o.OpenToRequests(on)
	default:
		err = wire.Usage("This page is older than the hub", "Reload it.")
	}
	return result{}, err
}

func number(form url.Values, name string) int {
	n, _ := strconv.Atoi(form.Get(name))
	return n
}

// list splits a field at commas and spaces. Like chosen, it is never nil, which would mean "as before".
func list(form url.Values, name string) []string {
	return append([]string{}, strings.FieldsFunc(form.Get(name), func(r rune) bool {
		return r == ',' || r == ';' || unicode.IsSpace(r)
	})...)
}

func chosen[Word ~string](form url.Values, name string) []Word {
	words := []Word{}
	for _, word := range form[name] {
		words = append(words, Word(word))
	}
	return words
}

func grantIn(form url.Values) wire.PairRequest {
	return wire.PairRequest{
		Scopes: chosen[wire.Scope](form, "scopes"), Domains: list(form, "domains"), Ask: chosen[wire.Action](form, "ask"),
	}
}

func (v *viewer) pair(form url.Values) (result, error) {
	request := grantIn(form)
	request.ClientID, request.Kind, request.Open = strings.TrimSpace(form.Get("name")), form.Get("kind"), form.Get("open")
	request.ShareLogins, request.ExpiresSeconds = list(form, "logins"), json.RawMessage(form.Get("life"))
	request.Local, request.Approve = form.Get("where") != "remote", form.Has("approve")
	request.Control = request.Scopes.Has(wire.ScopeControl)
	if !request.Local && !v.operator.Tunnel().Online {
		return result{}, wire.Usage("A remote agent cannot reach this machine yet", "Open the tunnel first, with the steps above.")
	}
	reply, err := v.operator.Pair(request)
	if err != nil {
		return result{}, err
	}
	server := reply.ServerURL
	if !request.Local && reply.TunnelURL != nil {
		server = *reply.TunnelURL
	}
	return result{
		HTML: render(invitation(reply, server)),
		Look: fields("invited", reply.Agent, "invitation", reply.ExpiresAt),
	}, nil
}

// queueInput passes on what the person does. Moves give way when the tab lags.
func (v *viewer) queueInput(tabID int, input wire.Input) {
	const lagging = 4
	if input.Kind == wire.MouseMove && len(v.hands) > lagging {
		return
	}
	v.queue(func() {
		err := v.operator.Input(v.ctx, tabID, input)
		if err != nil && (input.Kind == wire.MouseDown || input.Kind == wire.KeyDown || input.Kind == wire.InsertText) {
			v.send(result{Type: "result", Error: wire.AsError(err)})
		}
	})
}

func (v *viewer) queue(work func()) {
	select {
	case v.hands <- work:
	case <-v.ctx.Done():
	}
}

func (v *viewer) useHands() {
	for {
		select {
		case work := <-v.hands:
			work()
		case <-v.ctx.Done():
			return
		}
	}
}
