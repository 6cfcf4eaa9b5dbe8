package registry

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pairhub/hub/wire"
)

// The model spells a grant out as the set of things it lets an agent do, and so
// shares no reasoning about patterns or rates with the registry.
func powers(grant wire.Grant) (all []string) {
	for _, scope := range grant.Scopes {
		all = append(all, string(scope))
	}
	for _, host := range []string{"a.test", "x.a.test", "y.a.test", "b.test", "elsewhere.test"} {
		if grant.Domains.Allows(host) {
			all = append(all, host)
		}
	}
	for _, speed := range []int{100, 200, 300} {
		if grant.RateLimit == 0 || grant.RateLimit >= speed {
			all = append(all, "rate "+strconv.Itoa(speed))
		}
	}
	if !slices.Contains(grant.Ask, wire.ActionSubmit) {
		all = append(all, "submit unasked")
	}
	return all
}

func withinGrant(grant, limit wire.Grant) bool {
	return !slices.ContainsFunc(powers(grant), func(power string) bool { return !slices.Contains(powers(limit), power) })
}

type modelKey struct {
	name, secret string
	grant        wire.Grant
	life         time.Duration
	until        time.Time
}

type modelSession struct {
	id, token string
	grant     wire.Grant
	until     time.Time
	remote    bool
	// key yields the token again, until a command sets it to nil.
	key *modelKey
}

type model struct {
	r        *rig
	sessions map[string]*modelSession
	unspent  map[string]*modelKey
	latest   map[string]wire.Grant
	// Every secret and id ever made, and the ids that Expire has yet to report.
	keys                 []*modelKey
	tokens, ids, overdue []string
}

var modelNames = []string{"amy", "bob"}

func drawRequest(t *rapid.T) (wire.PairRequest, time.Duration) {
	seconds := rapid.SampledFrom([]int{86400, 86400, 600, 120}).Draw(t, "life")
	return wire.PairRequest{
		ClientID: rapid.SampledFrom(modelNames).Draw(t, "name"),
		Scopes:   rapid.SampledFrom([]wire.Scopes{{"read"}, {"read", "write"}, {"read", "admin"}}).Draw(t, "scopes"),
		Domains: rapid.SampledFrom([][]string{nil, nil, {"a.test"}, {"*.a.test"}, {"x.a.test", "b.test"}}).
			Draw(t, "domains"),
		RateLimit:      new(rapid.SampledFrom([]int{0, 0, 100, 200}).Draw(t, "rate")),
		Ask:            rapid.SampledFrom([][]wire.Action{nil, nil, {"submit"}}).Draw(t, "ask"),
		ExpiresSeconds: []byte(strconv.Itoa(seconds)),
	}, time.Duration(seconds) * time.Second
}

func (m *model) regrant(t *rapid.T, request wire.PairRequest, life time.Duration, superseded *Ended) wire.Grant {
	name := request.ClientID
	grant := wire.Grant{
		Scopes: request.Scopes, Domains: request.Domains, TabPolicy: "own-only",
		RateLimit: *request.RateLimit, Ask: request.Ask,
	}
	m.latest[name] = grant
	delete(m.unspent, name)
	s := m.sessions[name]
	narrows := s != nil && (!withinGrant(s.grant, grant) || m.r.time().Add(life).Before(s.until))
	if equal(t, superseded != nil, narrows); narrows {
		equal(t, superseded.ID, s.id)
		delete(m.sessions, name)
	}
	return grant
}

func (m *model) start(t *rapid.T, name string, got Admission, next modelSession) {
	next.id, next.token = got.Agent.ID, got.Session.Token
	if old := m.sessions[name]; old != nil {
		equal(t, next.id, old.id)
		next.remote = next.remote || old.remote
	} else {
		equal(t, slices.Contains(m.ids, next.id), false)
	}
	equal(t, []bool{got.Fresh, slices.Contains(m.tokens, next.token)}, []bool{true, false})
	m.sessions[name], m.tokens, m.ids = &next, append(m.tokens, next.token), append(m.ids, next.id)
}

func (m *model) Pair(t *rapid.T) {
	request, life := drawRequest(t)
	invitation := must(m.r.Invite(request))
	grant := m.regrant(t, request, life, invitation.Superseded)
	key := &modelKey{request.ClientID, invitation.Key, grant, life, m.r.time().Add(5 * time.Minute)}
	m.unspent[key.name], m.keys = key, append(m.keys, key)
	if rapid.Bool().Draw(t, "exchanged") {
		m.exchange(t, key)
	}
}

func (m *model) Mint(t *rapid.T) {
	request, life := drawRequest(t)
	got := must(m.r.Mint(request))
	grant := m.regrant(t, request, life, got.Superseded)
	m.start(t, request.ClientID, got, modelSession{grant: grant, until: m.r.time().Add(life)})
}

func (m *model) Exchange(t *rapid.T) {
	if len(m.keys) == 0 {
		t.Skip()
	}
	m.exchange(t, m.keys[len(m.keys)-1-rapid.IntRange(0, len(m.keys)-1).Draw(t, "age")])
}

func (m *model) exchange(t *rapid.T, key *modelKey) {
	from := rapid.SampledFrom([]Origin{here, tunnel}).Draw(t, "from")
	got, err := m.r.exchange(key.secret, from)
	live, s := m.r.time().Before(key.until), m.sessions[key.name]
	switch {
	case live && m.unspent[key.name] == key:
		succeeds(t, err)
		delete(m.unspent, key.name)
		until := m.r.time().Add(key.life)
		m.start(t, key.name, got, modelSession{grant: key.grant, until: until, remote: from.Tunnel, key: key})
	case live && s != nil && s.key == key:
		equal(t, []any{got.Session.Token, got.Fresh}, []any{s.token, false})
		s.remote = s.remote || from.Tunnel
	default:
		fails(t, err, wire.CodeUnauthorized, badKey)
	}
}

func (m *model) Command(t *rapid.T) {
	s := m.sessions[rapid.SampledFrom(modelNames).Draw(t, "name")]
	if s == nil {
		t.Skip()
	}
	onTunnel := rapid.Bool().Draw(t, "tunnel")
	succeeds(t, m.r.Admit(must(m.r.Authenticate(s.token, onTunnel)).Agent.ID))
	s.key, s.remote = nil, s.remote || onTunnel
}

func (m *model) Revoke(t *rapid.T) {
	name := rapid.SampledFrom(modelNames).Draw(t, "name")
	_, err := m.r.Revoke(name)
	equal(t, err == nil, m.sessions[name] != nil || m.unspent[name] != nil)
	delete(m.sessions, name)
	delete(m.unspent, name)
}

func (m *model) Rotate(t *rapid.T) {
	if rapid.IntRange(0, 3).Draw(t, "rarely") != 3 {
		t.Skip()
	}
	m.tokens, m.r.root = append(m.tokens, m.r.root), NewRootToken()
	must(m.r.Rotate(m.r.root))
	clear(m.sessions)
	clear(m.unspent)
}

func (m *model) Wait(t *rapid.T) {
	spans := []time.Duration{time.Second, 2 * time.Minute, 5 * time.Minute, 24 * time.Hour}
	m.r.pass(rapid.SampledFrom(spans).Draw(t, "span"))
	maps.DeleteFunc(m.unspent, func(_ string, key *modelKey) bool { return !m.r.time().Before(key.until) })
	for name, s := range m.sessions {
		if !m.r.time().Before(s.until) {
			m.overdue = append(m.overdue, s.id)
			delete(m.sessions, name)
		}
	}
}

func (m *model) Expire(t *rapid.T) {
	var reported []string
	for _, ended := range must(m.r.Expire()) {
		reported = append(reported, ended.ID)
	}
	equal(t, slices.Sorted(slices.Values(reported)), slices.Sorted(slices.Values(m.overdue)))
	m.overdue = nil
}

func (m *model) Reopen(*rapid.T) { m.r.reopen() }
func (m *model) Crash(*rapid.T)  { m.r.crash() }

func (m *model) Check(t *rapid.T) {
	working := 0
	for _, token := range m.tokens {
		identity, err := m.r.Authenticate(token, false)
		if err != nil {
			continue
		}
		working++
		agent, s := identity.Agent, m.sessions[identity.Agent.Name]
		equal(t, []any{token, agent.ID, agent.Grant, agent.Remote, agent.ExpiresAt},
			[]any{s.token, s.id, s.grant, s.remote, s.until})
		equal(t, withinGrant(agent.Grant, m.latest[agent.Name]), true)
	}
	equal(t, working, len(m.sessions))
	equal(t, len(m.r.List()), len(m.sessions)+len(m.unspent))
}

func TestNoTokenEverDoesMoreThanTheLatestGrant(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		succeeds(t, flag.Set("rapid.seed", "1"))
	}
	path := filepath.Join(t.TempDir(), "registry.db")
	rapid.Check(t, func(t *rapid.T) {
		_ = os.Remove(path)
		t.Repeat(rapid.StateMachineActions(&model{
			r: rigAt(t, path), sessions: map[string]*modelSession{},
			unspent: map[string]*modelKey{}, latest: map[string]wire.Grant{},
		}))
	})
}
