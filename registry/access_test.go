package registry

import (
	"fmt"
	"testing"
	"time"

	"pairhub/hub/wire"
)

func TestOnlyTokensAuthenticateAndOnlySessionsOnTheTunnel(t *testing.T) {
	r := newRig(t)
	ui := must(r.NewUIToken())
	equal(t, must(r.Authenticate(rootToken, false)), Identity{Root: true})
	equal(t, must(r.Authenticate(ui, false)), Identity{UI: true})
	fails(t, errorOf(r.Authenticate(rootToken, true)), wire.CodeTunnel, "Root token rejected on tunnel surface")
	fails(t, errorOf(r.Authenticate(ui, true)), wire.CodeUnauthorized, "Unauthorized")

	session := r.pair(`"clientId":"eve"`)
	for _, secret := range []string{
		"", rootToken + "x", r.invite(``).Key, r.NewTicket(), must(r.request("amy", here)).Waiting.Request,
		session.Agent.ID, hash(session.Session.Token),
	} {
		fails(t, errorOf(r.Authenticate(secret, false)), wire.CodeUnauthorized, "Unauthorized")
		fails(t, errorOf(r.Authenticate(secret, true)), wire.CodeUnauthorized, "Unauthorized")
	}
	fails(t, errorOf(r.exchange(session.Session.Token, here)), wire.CodeUnauthorized, badKey)
	fails(t, errorOf(Open(r.path+"2", Options{})), wire.CodeUsage, "root token is empty")
}

func TestOneVisitByTunnelMakesAnAgentRemoteForGood(t *testing.T) {
	for name, visit := range map[string]func(r *rig, key, token string) *Agent{
		"token":     func(r *rig, _, token string) *Agent { return must(r.Authenticate(token, true)).Agent },
		"spent key": func(r *rig, key, _ string) *Agent { return must(r.exchange(key, tunnel)).Agent },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			key := r.invite(``).Key
			token := must(r.exchange(key, here)).Session.Token
			equal(t, r.holder(token).Remote, false)
			equal(t, visit(r, key, token).Remote, true)
			r.crash()
			equal(t, r.holder(token).Remote, true)
		})
	}
}

func TestSharedTabsAreRefusedOnTheTunnel(t *testing.T) {
	r := newRig(t)
	key := r.invite(`"tabPolicy":"shared"`).Key
	fails(t, errorOf(r.exchange(key, tunnel)), wire.CodeTunnel, "shared tabs")
	token := must(r.exchange(key, here)).Session.Token
	fails(t, errorOf(r.exchange(key, tunnel)), wire.CodeTunnel, "shared tabs")
	fails(t, errorOf(r.Authenticate(token, true)), wire.CodeTunnel, "shared tabs")
	equal(t, r.holder(token).Remote, false)
}

func TestEachAgentHasItsOwnRate(t *testing.T) {
	r := newRig(t)
	bob, eve := r.pair(`"rateLimit":4`).Agent.ID, r.pair(`"clientId":"eve","rateLimit":0`).Agent.ID
	for range 4 {
		succeeds(t, r.Admit(bob))
	}
	must(r.SetPaused("bob", false))
	err := r.Admit(bob)
	fails(t, err, wire.CodeRateLimited, "Rate limit exceeded")
	equal(t, wire.AsError(err).Hint, "Max 4 requests/second. Retry after 251ms.")
	for range 1000 {
		succeeds(t, r.Admit(eve))
	}
	r.pass(wire.AsError(err).RetryAfter)
	succeeds(t, r.Admit(bob))

	r.reopen()
	equal(t, []int64{r.List()[0].CommandCount, r.List()[1].CommandCount}, []int64{5, 1000})
	fails(t, r.Admit("nobody"), wire.CodeUnauthorized, "Unauthorized")
}

func TestCommandsGoOnWhileAChangeWaitsForTheDisk(t *testing.T) {
	r := newRig(t)
	admission := must(r.exchange(r.invite(``).Key, tunnel))
	succeeds(t, r.Admit(admission.Agent.ID))
	r.mu.Lock()
	defer r.mu.Unlock()
	must(r.Authenticate(admission.Session.Token, true))
	succeeds(t, r.Admit(admission.Agent.ID))
	equal(t, must(r.Expire()), nil)
	fails(t, errorOf(r.exchange("a guess", tunnel)), wire.CodeUnauthorized, badKey)
}

func TestEachListenerHasItsOwnFloodLimit(t *testing.T) {
	r := newRig(t)
	for range 2 {
		for range 300 {
			succeeds(t, r.AdmitConnect(true))
		}
		fails(t, r.AdmitConnect(true), wire.CodeRateLimited, "Too many connection attempts. Wait 1 minute.")
		succeeds(t, r.AdmitConnect(false))
		r.pass(time.Minute)
	}
}

func TestRevokingEndsTheTokenAndEveryKey(t *testing.T) {
	r := newRig(t)
	spent := r.invite(``).Key
	bob, spare, eve := must(r.exchange(spent, here)), r.invite(``).Key, r.pair(`"clientId":"eve"`)
	equal(t, must(r.Revoke("bob")), Ended{ID: bob.Agent.ID, Name: "bob", Tokens: 3})
	for range 2 {
		fails(t, errorOf(r.Authenticate(bob.Session.Token, false)), wire.CodeUnauthorized, "Unauthorized")
		fails(t, r.Admit(bob.Agent.ID), wire.CodeUnauthorized, "Unauthorized")
		fails(t, errorOf(r.exchange(spent, here)), wire.CodeUnauthorized, badKey)
		fails(t, errorOf(r.exchange(spare, here)), wire.CodeUnauthorized, badKey)
		fails(t, errorOf(r.Revoke("bob")), wire.CodeMissing, `Agent "bob" not found`)
		equal(t, r.holder(eve.Session.Token), eve.Agent)
		r.crash()
	}
	r.invite(``)
	equal(t, must(r.Revoke("bob")), Ended{Name: "bob", Tokens: 1})
}

func TestRotatingAlsoEndsRootAndTheDashboards(t *testing.T) {
	r := newRig(t)
	ui, ticket := must(r.NewUIToken()), r.NewTicket()
	bob := r.pair(``).Agent.ID
	r.invite(`"clientId":"eve"`)
	equal(t, must(r.RevokeAll()), []Ended{{ID: bob, Name: "bob", Tokens: 2}, {Name: "eve", Tokens: 1}})
	must(r.Authenticate(ui, false))

	token := r.pair(``).Session.Token
	r.root = NewRootToken()
	equal(t, len(must(r.Rotate(r.root))), 1)
	for range 2 {
		for _, old := range []string{rootToken, ui, token} {
			fails(t, errorOf(r.Authenticate(old, false)), wire.CodeUnauthorized, "Unauthorized")
		}
		fails(t, errorOf(r.Redeem(ticket)), wire.CodeUnauthorized, "sign-in link")
		equal(t, must(r.Authenticate(r.root, false)), Identity{Root: true})
		r.crash()
	}
}

func TestAnExpiredPairingIsReportedOnce(t *testing.T) {
	for name, meanwhile := range map[string]func(*rig){
		"at once":              func(*rig) {},
		"after a restart":      (*rig).reopen,
		"after it is replaced": func(r *rig) { r.pair(``); r.crash() },
		"after a revocation":   func(r *rig) { equal(r.t, must(r.RevokeAll()), nil) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			old := r.pair(`"expiresSeconds":600`)
			r.pass(10*time.Minute - time.Millisecond)
			equal(t, must(r.Expire()), nil)
			r.pass(time.Millisecond)
			fails(t, r.Admit(old.Agent.ID), wire.CodeTokenExpired, "Unauthorized")
			fails(t, errorOf(r.Authenticate(old.Session.Token, true)), wire.CodeTokenExpired, "Unauthorized")
			meanwhile(r)
			equal(t, r.Agent(old.Agent.ID), nil)
			equal(t, must(r.Expire()), []Ended{{ID: old.Agent.ID, Name: "bob", Tokens: 1}})
			r.crash()
			equal(t, must(r.Expire()), nil)
			fails(t, errorOf(r.Authenticate(old.Session.Token, false)), wire.CodeTokenExpired, "Unauthorized")

			r.pass(8 * 24 * time.Hour)
			succeeds(t, r.Flush())
			equal(t, r.state.Load().lapses[old.Agent.ID], nil)
		})
	}
}

func TestHostsAreAllowedOneByOne(t *testing.T) {
	r := newRig(t)
	before := r.pair(`"domains":["a.test"]`).Agent
	for _, host := range []string{"CDN.b.test", "[::1]", "cdn.b.test."} {
		must(r.Allow("bob", host))
	}
	r.crash()
	equal(t, r.Named("bob").Allowed, wire.Domains{"cdn.b.test", "::1"})
	equal(t, before.Allowed, nil)
	fails(t, errorOf(r.Allow("bob", "*.b.test")), wire.CodeUsage, "one by one")
	fails(t, errorOf(r.Allow("bob", "")), wire.CodeUsage, "Invalid domain")
	fails(t, errorOf(r.Allow("eve", "b.test")), wire.CodeMissing, "not found")
	for i := range maxDomains - 2 {
		must(r.Allow("bob", fmt.Sprintf("h%d.test", i)))
	}
	fails(t, errorOf(r.Allow("bob", "last.test")), wire.CodeLimit, "200")
}

func TestATicketSignsInOnceWithinFiveMinutes(t *testing.T) {
	r := newRig(t)
	ticket, late := r.NewTicket(), r.NewTicket()
	ui := must(r.Redeem(ticket))
	fails(t, errorOf(r.Redeem(ticket)), wire.CodeUnauthorized, "sign-in link")
	r.pass(5 * time.Minute)
	fails(t, errorOf(r.Redeem(late)), wire.CodeUnauthorized, "sign-in link")

	r.crash()
	r.pass(29 * 24 * time.Hour)
	must(r.Authenticate(ui, false))
	r.pass(24 * time.Hour)
	fails(t, errorOf(r.Authenticate(ui, false)), wire.CodeUnauthorized, "Unauthorized")
}

func TestTheOldestSignInGivesWay(t *testing.T) {
	r := newRig(t)
	var tickets, tokens []string
	for range 101 {
		tickets, tokens = append(tickets, r.NewTicket()), append(tokens, must(r.NewUIToken()))
		r.pass(time.Second)
	}
	fails(t, errorOf(r.Authenticate(tokens[0], false)), wire.CodeUnauthorized, "Unauthorized")
	fails(t, errorOf(r.Redeem(tickets[0])), wire.CodeUnauthorized, "sign-in link")
	must(r.Authenticate(tokens[1], false))
	must(r.Redeem(tickets[1]))
}

func BenchmarkAuthenticateAndAdmit(b *testing.B) {
	r := newRig(b)
	r.clock = time.Now
	for range 199 {
		r.pair(`"clientId":""`)
	}
	token := r.pair(`"rateLimit":1000000000`).Session.Token
	b.ReportAllocs()
	for b.Loop() {
		if err := r.Admit(must(r.Authenticate(token, true)).Agent.ID); err != nil {
			b.Fatal(err)
		}
	}
}
