package registry

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pairhub/hub/wire"
)

const badRequest = "Unknown, expired, or already-used pairing request"

func TestAnApprovedRequestYieldsATokenUntilItsFirstCommand(t *testing.T) {
	r := newRig(t)
	asked := must(r.Connect(t.Context(), wire.ConnectRequest{
		Agent: "bob", Domains: []string{"A.test"}, Reason: "to \x1b[1mshop\n" + strings.Repeat("x", 1<<20),
	}, here))
	id, code := asked.Waiting.Request, asked.Waiting.Code
	equal(t, *asked.Request, wire.PairingRequest{
		Code: code, Agent: "bob", Origin: here.Address, Since: wire.At(epoch), Expires: wire.At(epoch.Add(5 * time.Minute)),
		Reason: "to \ufffd[1mshop " + strings.Repeat("x", 288) + "…",
		Grant: wire.Grant{
			Scopes: wire.Scopes{"read", "write", "meta"}, Domains: wire.Domains{"a.test"}, TabPolicy: "own-only", RateLimit: 10,
		},
	})
	r.crash()
	equal(t, r.Requests(), []wire.PairingRequest{*asked.Request})
	equal(t, must(r.poll(id, here)), Admission{Waiting: asked.Waiting})
	fails(t, errorOf(r.poll(code, here)), wire.CodeUnauthorized, badRequest)
	fails(t, errorOf(r.exchange(id, here)), wire.CodeUnauthorized, badKey)

	r.pass(4 * time.Minute)
	must(r.Approve(" "+strings.ToLower(code[:3])+" – "+code[3:]+"\n", wire.PairRequest{}))
	fails(t, errorOf(r.Deny(code)), wire.CodeMissing, "No pairing request")
	equal(t, []any{len(r.Requests()), r.Named("bob") == nil}, []any{0, true})
	r.crash()
	r.pass(4 * time.Minute)

	first := must(r.poll(id, here))
	equal(t, r.holder(first.Session.Token).Grant, asked.Request.Grant)
	equal(t, must(r.poll(id, here)), Admission{Session: first.Session, Agent: first.Agent})
	succeeds(t, r.Admit(first.Agent.ID))
	fails(t, errorOf(r.poll(id, here)), wire.CodeUnauthorized, badRequest)
}

func TestAWaitingAgentHearsAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(r *rig, code string)
		want wire.Code
	}{
		"approved": {func(r *rig, code string) { must(r.Approve(code, wire.PairRequest{})) }, ""},
		"denied":   {func(r *rig, code string) { must(r.Deny(code)) }, wire.CodeDenied},
		"revoked":  {func(r *rig, _ string) { must(r.Revoke("bob")) }, wire.CodeUnauthorized},
		"invited":  {func(r *rig, _ string) { r.invite(``) }, wire.CodeUnauthorized},
		"local":    {func(r *rig, _ string) { _, _, _ = r.Local("bob") }, wire.CodeUnauthorized},
		"expired":  {func(r *rig, _ string) { r.pass(5 * time.Minute); must(r.Expire()) }, wire.CodeUnauthorized},
		"stopping": {func(r *rig, _ string) { succeeds(r.t, r.Close()) }, wire.CodeUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, start := newRig(t), time.Now()
				waiting := must(r.request("bob", here)).Waiting
				go func() {
					synctest.Wait()
					c.act(r, waiting.Code)
				}()
				admission, err := r.Connect(t.Context(), wire.ConnectRequest{Request: waiting.Request}, here)
				equal(t, time.Since(start), 0)
				if equal(t, admission.Fresh, c.want == ""); c.want != "" {
					fails(t, err, c.want, "")
				}
			})
		})
	}
}

func TestAnUndecidedPollEndsAfterTwentyFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := newRig(t), time.Now()
		waiting := must(r.request("bob", here)).Waiting
		go func() {
			synctest.Wait()
			r.pair(`"clientId":"eve"`)
		}()
		equal(t, must(r.Connect(t.Context(), wire.ConnectRequest{Request: waiting.Request}, here)).Waiting, waiting)
		equal(t, time.Since(start), 25*time.Second)
	})
}

func TestAnApprovalMayNarrowButNeverWiden(t *testing.T) {
	r := newRig(t)
	waiting := must(r.exchange(r.invite(`"approve":true,"domains":["*.a.test"],"ask":["eval"]`).Key, here)).Waiting
	for body, want := range map[string]string{
		`"scopes":["read","admin"]`: "the admin scope",
		`"control":true`:            "the admin scope",
		`"domains":["b.test"]`:      "b.test",
		`"domains":[""]`:            "empty",
		`"rateLimit":11`:            "a higher rate",
		`"rateLimit":0`:             "a higher rate",
		`"ask":["submit"]`:          "eval without asking",
		`"tabPolicy":"shared"`:      "shared",
		`"shareLogins":["b.test"]`:  "outside",
	} {
		fails(t, errorOf(r.Approve(waiting.Code, pairing(body))), wire.CodeUsage, want)
	}
	approved := must(r.Approve(waiting.Code, pairing(`"scopes":["read"],"domains":["x.a.test"],"rateLimit":2,
		"ask":["eval","submit"],"shareLogins":["a.test"],"expiresSeconds":3600`)))
	agent := must(r.poll(waiting.Request, here)).Agent
	equal(t, agent.Grant, wire.Grant{
		Scopes: wire.Scopes{"read"}, Domains: wire.Domains{"x.a.test"}, TabPolicy: "own-only", RateLimit: 2,
		Ask: []wire.Action{"submit", "eval"}, ShareLogins: []string{"a.test"},
	})
	equal(t, []any{approved.Grant, agent.ExpiresAt}, []any{agent.Grant, epoch.Add(time.Hour)})
}

func TestApprovingLessThanAPairedAgentHasEndsItsPairing(t *testing.T) {
	r := newRig(t)
	old := r.pair(``)
	waiting := must(r.exchange(r.invite(`"approve":true`).Key, here)).Waiting
	equal(t, r.holder(old.Session.Token), old.Agent)
	must(r.Approve(waiting.Code, pairing(`"scopes":["read"]`)))
	fails(t, errorOf(r.Authenticate(old.Session.Token, false)), wire.CodeUnauthorized, "Unauthorized")
	equal(t, must(r.Expire()), []Ended{{ID: old.Agent.ID, Name: "bob", Tokens: 2}})
	equal(t, must(r.poll(waiting.Request, here)).Agent.ID != old.Agent.ID, true)
}

func TestAKeyThatNeedsApprovalServesOneMachine(t *testing.T) {
	r := newRig(t)
	key := r.invite(`"approve":true`).Key
	equal(t, len(r.Requests()), 0)
	first := must(r.exchange(key, tunnel))
	equal(t, []any{first.Request.Remote, first.Session.Token}, []any{true, ""})
	retry, other := Origin{Address: "192.0.2.7:5000", Tunnel: true}, Origin{Address: "192.0.2.8:4000", Tunnel: true}
	equal(t, must(r.exchange(key, retry)), Admission{Waiting: first.Waiting})
	fails(t, errorOf(r.exchange(key, other)), wire.CodeUnauthorized, badKey)

	must(r.Approve(first.Waiting.Code, wire.PairRequest{}))
	fails(t, errorOf(r.exchange(key, other)), wire.CodeUnauthorized, badKey)
	collected := must(r.poll(first.Waiting.Request, here))
	equal(t, collected.Agent.Remote, true)
	equal(t, must(r.exchange(key, retry)).Session, collected.Session)
	fails(t, errorOf(r.exchange(key, other)), wire.CodeUnauthorized, badKey)
}

func TestADeniedKeyStaysDenied(t *testing.T) {
	r := newRig(t)
	key := r.invite(`"approve":true`).Key
	code := must(r.exchange(key, here)).Waiting.Code
	must(r.Deny(code))
	r.crash()
	fails(t, errorOf(r.exchange(key, here)), wire.CodeDenied, "denied")
	fails(t, errorOf(r.Approve(code, wire.PairRequest{})), wire.CodeMissing, "No pairing request")
	equal(t, len(r.List()), 0)
}

func TestARequestCannotTakeANameOrAskForControl(t *testing.T) {
	r := newRig(t)
	r.pair(``)
	r.invite(`"clientId":"eve"`)
	must(r.request("amy", here))
	for _, name := range []string{"bob", " BOB", "b\u200bob", "eve", "amy"} {
		fails(t, errorOf(r.request(name, here)), wire.CodeConflict, "is taken")
	}
	fails(t, errorOf(r.request("root", here)), wire.CodeUsage, "reserved")
	_, err := r.Connect(t.Context(), wire.ConnectRequest{Agent: "zed", Scopes: wire.Scopes{"Control"}}, here)
	fails(t, err, wire.CodeUsage, "control")
}

func TestTenRequestsMayWaitAndKeysAreNotShutOut(t *testing.T) {
	r := newRig(t)
	for i := range 10 {
		must(r.request(fmt.Sprint("agent", i), here))
	}
	fails(t, errorOf(r.request("eve", here)), wire.CodeLimit, "already waiting")
	must(r.Deny(r.Requests()[0].Code))
	must(r.request("eve", here))
	must(r.exchange(r.invite(`"approve":true`).Key, here))
	r.pass(5 * time.Minute)
	equal(t, len(r.Requests()), 0)
	must(r.request("eve", here))
}

func TestTheTunnelTakesKeylessRequestsOnlyWhileOpened(t *testing.T) {
	r := newRig(t)
	fails(t, errorOf(r.request("bob", tunnel)), wire.CodeForbidden, "not taking")
	equal(t, r.OpenToRequests(true), epoch.Add(10*time.Minute))
	r.pass(9 * time.Minute)
	waiting := must(r.request("bob", tunnel)).Waiting
	r.pass(time.Minute)
	equal(t, r.OpenUntil(), time.Time{})
	fails(t, errorOf(r.request("eve", tunnel)), wire.CodeForbidden, "not taking")
	must(r.Approve(waiting.Code, wire.PairRequest{}))
	equal(t, must(r.poll(waiting.Request, tunnel)).Agent.Remote, true)

	r.OpenToRequests(true)
	r.OpenToRequests(false)
	fails(t, errorOf(r.request("eve", tunnel)), wire.CodeForbidden, "not taking")
}
