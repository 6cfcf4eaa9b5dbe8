package registry

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"pairhub/hub/wire"
)

const badKey = "Invalid, expired, or already-used setup key"

func TestAKeyYieldsADayLongTokenWithTheDefaultGrant(t *testing.T) {
	r := newRig(t)
	invitation := r.invite(``)
	equal(t, regexp.MustCompile(`^gsk_setup_[0-9a-f]{48}$`).MatchString(invitation.Key), true)
	equal(t, invitation.ExpiresAt, epoch.Add(5*time.Minute))
	equal(t, r.Named("bob"), nil)

	admission := must(r.Connect(t.Context(), wire.ConnectRequest{SetupKeyCamel: " " + invitation.Key + "\r\n"}, here))
	token, expires := admission.Session.Token, wire.At(epoch.Add(24*time.Hour))
	scopes := wire.Scopes{"read", "write", "meta"}
	equal(t, regexp.MustCompile(`^gsk_sess_[0-9a-f]{48}$`).MatchString(token), true)
	equal(t, admission.Session, wire.Session{
		Token: token, Expires: expires, ExpiresAt: expires, Agent: "bob", ClientID: "bob",
		Scopes: scopes, TabPolicy: "own-only",
	})
	equal(t, r.holder(token).Grant, wire.Grant{Scopes: scopes, TabPolicy: "own-only", RateLimit: 10})
	equal(t, r.Agent(admission.Agent.ID), r.Named("bob"))
}

func TestAKeyLastsFiveMinutesSpentOrNot(t *testing.T) {
	r := newRig(t)
	spent, unspent := r.invite(``).Key, r.invite(`"clientId":"eve"`).Key
	r.pass(5*time.Minute - time.Millisecond)
	must(r.exchange(spent, here))
	equal(t, r.Knows(wire.ConnectRequest{SetupKey: unspent}), true)
	r.pass(time.Millisecond)
	for _, key := range []string{spent, unspent, "gsk_setup_00"} {
		equal(t, r.Knows(wire.ConnectRequest{SetupKey: key}), false)
		fails(t, errorOf(r.exchange(key, here)), wire.CodeUnauthorized, badKey)
	}
	equal(t, r.Knows(wire.ConnectRequest{}), false)
	fails(t, errorOf(r.exchange(" ", here)), wire.CodeUsage, "Missing setup_key")
}

func TestAKeyRepeatsItsTokenUntilTheFirstCommand(t *testing.T) {
	r := newRig(t)
	key := r.invite(``).Key
	first := must(r.exchange(key, here))
	r.crash()
	again := must(r.exchange(key, here))
	equal(t, again.Session, first.Session)
	equal(t, []bool{first.Fresh, again.Fresh}, []bool{true, false})

	succeeds(t, r.Admit(first.Agent.ID))
	fails(t, errorOf(r.exchange(key, here)), wire.CodeUnauthorized, badKey)
	r.crash()
	fails(t, errorOf(r.exchange(key, here)), wire.CodeUnauthorized, badKey)
	equal(t, r.holder(first.Session.Token), first.Agent)
}

func TestConcurrentExchangesOfOneKeyMakeOneToken(t *testing.T) {
	r := newRig(t)
	key := r.invite(``).Key
	admissions := make([]Admission, 100)
	var group sync.WaitGroup
	for i := range admissions {
		group.Go(func() { admissions[i] = must(r.exchange(key, here)) })
	}
	group.Wait()
	fresh := 0
	for _, admission := range admissions {
		equal(t, admission.Session, admissions[0].Session)
		if admission.Fresh {
			fresh++
		}
	}
	equal(t, fresh, 1)
}

func TestUnnamedAgentsGetDistinctNames(t *testing.T) {
	r := newRig(t)
	for i := range int64(3) {
		equal(t, r.invite(`"clientId":""`).Name, fmt.Sprint("remote-", epoch.UnixMilli()+i))
	}
}

func TestBadTermsAreRefusedAndChangeNothing(t *testing.T) {
	r := newRig(t)
	token, key := r.pair(``).Session.Token, r.invite(``).Key
	for body, want := range map[string]string{
		`"clientId":" \t"`:                             "clientId must be a non-empty string",
		`"clientId":"\u200b"`:                          "clientId must be a non-empty string",
		`"clientId":" RooT "`:                          "clientId 'root' is reserved",
		`"clientId":"ro\u200bot"`:                      "clientId 'root' is reserved",
		`"clientId":"a\nb"`:                            "control characters",
		`"clientId":"a\u2028b"`:                        "control characters",
		`"clientId":"a\u001b[2J"`:                      "control characters",
		`"clientId":"a\u202eb"`:                        "control characters",
		`"clientId":"` + strings.Repeat("é", 65) + `"`: "longer than 64",
		`"scopes":["read","fly"]`:                      "Invalid scope: fly. Valid: read, write, admin, meta, control",
		`"scopes":[]`:                                  "scopes is empty",
		`"scopes":[" "],"admin":true`:                  "scopes is empty",
		`"rateLimit":-1`:                               "rateLimit must be >= 0",
		`"tabPolicy":"all"`:                            "Invalid tabPolicy: all",
		`"domains":[""," , "]`:                         "domains is empty",
		`"domains":["a.test:8080"]`:                    "port",
		`"tabPolicy":"shared","domains":["a.test"]`:    "cannot be combined with domains",
		`"tabPolicy":"shared","shareLogins":["a.io"]`:  "cannot be combined with lent logins",
		`"domains":["a.test"],"shareLogins":["b.io"]`:  "login for b.io is outside",
		`"domains":["a.io"],"shareLogins":["x.a.io"]`:  "login for x.a.io is outside",
		`"shareLogins":["com"]`:                        "top-level domain",
		`"ask":["click"]`:                              "Invalid ask action: click. Valid: submit, upload, download, eval",
		`"expiresSeconds":0`:                           "expiresSeconds",
		`"expiresSeconds":-5`:                          "expiresSeconds",
		`"expiresSeconds":"1h"`:                        "expiresSeconds",
		`"expiresSeconds":1e30`:                        "expiresSeconds",
		`"open":"file:///etc/hosts"`:                   "cannot open",
		`"open":"b.test","domains":["a.test"]`:         "outside the agent's domains",
	} {
		t.Run(body, func(t *testing.T) {
			fails(t, errorOf(r.Invite(pairing(body))), wire.CodeUsage, want)
			fails(t, errorOf(r.Mint(pairing(body))), wire.CodeUsage, want)
			equal(t, r.holder(token) != nil && r.Knows(wire.ConnectRequest{SetupKey: key}), true)
		})
	}
	fails(t, errorOf(r.Invite(pairing(`"scopes":["control"],"admin":true`))), wire.CodeUsage,
		"The control scope requires the control flag (--control)")
	fails(t, errorOf(r.Mint(wire.PairRequest{})), wire.CodeUsage, "Missing clientId")
	fails(t, errorOf(r.Mint(pairing(`"approve":true`))), wire.CodeUsage, "approval")
}

func TestTermsAreReadAsPeopleTypeThem(t *testing.T) {
	r := newRig(t)
	agent := r.pair(`"clientId":"\ufeff <b>Zoë's $(bot) ","scopes":[" META","Read, read"],"admin":true,
		"ask":["Eval ","submit"],
		"domains":["App.A.test., b.test"],"shareLogins":["https://A.test/login","*.a.test"],"tabPolicy":" Own-Only",
		"rateLimit":0,"expiresSeconds":null,"open":"B.test/start","kind":"codex"`).Agent
	equal(t, *agent, Agent{
		ID: agent.ID, Name: "<b>Zoë's $(bot)", Kind: "codex", Open: "http://b.test/start", CreatedAt: epoch,
		Grant: wire.Grant{
			Scopes: wire.Scopes{"read", "admin", "meta"}, Ask: []wire.Action{"submit", "eval"}, TabPolicy: "own-only",
			Domains: wire.Domains{"app.a.test", "b.test"}, ShareLogins: []string{"a.test"},
		},
	})
	equal(t, r.invite(`"control":true`).Grant.Scopes, wire.AllScopes)
}

func TestPairingAgainNarrowsOrWidens(t *testing.T) {
	for _, c := range []struct {
		old, allowed, next string
		narrows            bool
	}{
		{``, ``, ``, false},
		{``, ``, `"admin":true`, false},
		{``, ``, `"scopes":["read","write","admin"]`, true},
		{``, ``, `"domains":["a.test"]`, true},
		{`"domains":["a.test"]`, ``, ``, false},
		{`"domains":["x.a.test","*.y.a.test"]`, ``, `"domains":["*.a.test"]`, false},
		{`"domains":["*.a.test"]`, ``, `"domains":["a.test"]`, true},
		{`"domains":["*.a.test"]`, ``, `"domains":["*.x.a.test"]`, true},
		{`"domains":["ba.test"]`, ``, `"domains":["*.a.test"]`, true},
		{`"domains":["a.test"]`, `b.test`, `"domains":["a.test"]`, true},
		{`"domains":["a.test"]`, `b.test`, `"domains":["a.test","*.b.test"]`, false},
		{`"domains":["a.test"]`, `b.test`, ``, false},
		{``, `localhost`, ``, true},
		{``, ``, `"rateLimit":9`, true},
		{``, ``, `"rateLimit":0`, false},
		{`"rateLimit":0`, ``, `"rateLimit":1000`, true},
		{``, ``, `"tabPolicy":"shared"`, true},
		{`"tabPolicy":"shared"`, ``, ``, true},
		{``, ``, `"ask":["submit"]`, true},
		{`"ask":["submit"]`, ``, ``, false},
		{`"shareLogins":["a.test"]`, ``, `"shareLogins":["x.a.test"]`, true},
		{`"shareLogins":["x.a.test"]`, ``, `"shareLogins":["a.test","b.test"]`, false},
		{``, ``, `"expiresSeconds":60`, true},
		{``, ``, `"expiresSeconds":null`, false},
		{`"expiresSeconds":null`, ``, ``, true},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r := newRig(t)
			old := r.pair(c.old)
			if c.allowed != "" {
				old.Agent = must(r.Allow("bob", c.allowed))
			}
			r.pass(time.Second)
			invitation := r.invite(c.next)
			if c.narrows {
				equal(t, invitation.Superseded, &Ended{ID: old.Agent.ID, Name: "bob", Tokens: 2})
				equal(t, r.holder(old.Session.Token), nil)
			} else {
				equal(t, invitation.Superseded, nil)
				equal(t, r.holder(old.Session.Token), old.Agent)
			}
			next := must(r.exchange(invitation.Key, here))
			equal(t, next.Agent.ID != old.Agent.ID, c.narrows)
			equal(t, r.holder(next.Session.Token).Grant, invitation.Grant)
			equal(t, r.holder(old.Session.Token), nil)
		})
	}
}

func TestWideningKeepsWhatIsKnownOfTheAgent(t *testing.T) {
	r := newRig(t)
	old := must(r.exchange(r.invite(`"domains":["a.test"]`).Key, tunnel)).Agent
	succeeds(t, r.Admit(old.ID))
	dropped, key := r.invite(``).Key, r.invite(`"domains":["*.a.test"]`).Key
	must(r.SetPaused("bob", true))
	must(r.Allow("bob", "B.test"))
	fails(t, errorOf(r.exchange(dropped, here)), wire.CodeUnauthorized, badKey)

	next := must(r.exchange(key, here)).Agent
	equal(t, []any{next.ID, next.Remote, next.Paused, next.Allowed}, []any{old.ID, true, true, wire.Domains{"b.test"}})
	equal(t, r.List()[0].CommandCount, 1)
	equal(t, old.Paused, false)
}

func TestMintingReplacesTheToken(t *testing.T) {
	r := newRig(t)
	first := must(r.Mint(pairing(``)))
	equal(t, first.Session.Scopes, wire.Scopes{"read", "write"})
	key := r.invite(``).Key

	wider := must(r.Mint(pairing(`"scopes":["read","write","control"]`)))
	equal(t, []any{wider.Agent.ID, wider.Superseded == nil}, []any{first.Agent.ID, true})
	equal(t, r.holder(first.Session.Token), nil)
	fails(t, errorOf(r.exchange(key, here)), wire.CodeUnauthorized, badKey)

	equal(t, must(r.Mint(pairing(``))).Superseded, &Ended{ID: first.Agent.ID, Name: "bob", Tokens: 1})
}

func TestALocalAgentLastsADayAfterItsLastUse(t *testing.T) {
	r := newRig(t)
	agent, fresh, err := r.Local(" bob ")
	succeeds(t, err)
	equal(t, fresh, true)
	equal(t, agent.Grant, wire.Grant{Scopes: wire.Scopes{"read", "write", "meta"}, TabPolicy: "own-only"})
	equal(t, r.holder(""), nil)
	for range 3 {
		r.pass(23 * time.Hour)
		succeeds(t, r.Admit(agent.ID))
		equal(t, r.Named("bob").ExpiresAt, r.time().Add(24*time.Hour))
		equal(t, must(r.Expire()), nil)
		r.reopen()
	}
	again, fresh, _ := r.Local("bob")
	equal(t, []any{again.ID, fresh}, []any{agent.ID, false})
	r.pass(24 * time.Hour)
	equal(t, must(r.Expire()), []Ended{{ID: agent.ID, Name: "bob"}})

	_, _, err = r.Local("Root")
	fails(t, err, wire.CodeUsage, "reserved")
}

func TestAKeyDoesNotInheritALocalAgentMadeAfterIt(t *testing.T) {
	r := newRig(t)
	key := r.invite(`"rateLimit":0`).Key
	local, _, _ := r.Local("bob")
	admission := must(r.exchange(key, tunnel))
	equal(t, admission.Superseded, &Ended{ID: local.ID, Name: "bob"})
	equal(t, r.Agent(local.ID), nil)
}

func TestTheHubHoldsTwoHundredAgentsAndKeys(t *testing.T) {
	r := newRig(t)
	r.pair(``)
	for range 199 {
		r.invite(`"clientId":""`)
	}
	_, _, err := r.Local("eve")
	for _, err := range []error{
		err, errorOf(r.Invite(pairing(`"clientId":"eve"`))), errorOf(r.Mint(pairing(`"clientId":"eve"`))),
		errorOf(r.request("eve", here)),
	} {
		fails(t, err, wire.CodeLimit, "200")
	}
	r.pair(`"admin":true`)
	r.pass(5 * time.Minute)
	r.pair(`"clientId":"eve"`)
}

func TestListShowsSessionsAndUnspentKeysOldestFirst(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"zed", "amy"} {
		r.pair(`"clientId":"` + name + `"`)
		r.pass(time.Second)
	}
	r.invite(`"clientId":"zed"`)
	must(r.request("stranger", here))
	var rows []string
	for _, row := range r.List() {
		rows = append(rows, fmt.Sprint(row.ClientID, " ", row.Pending, " ", row.ExpiresAt.Sub(epoch)))
	}
	equal(t, rows, []string{"zed false 24h0m0s", "amy false 24h0m1s", "zed true 5m2s"})
	equal(t, r.Agents(), []*Agent{r.Named("zed"), r.Named("amy")})
}
