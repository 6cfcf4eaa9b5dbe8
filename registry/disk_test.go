package registry

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pairhub/hub/store"
	"pairhub/hub/wire"
)

func TestTheFileHoldsNoSecret(t *testing.T) {
	r := newRig(t)
	key, guarded, ticket := r.invite(``).Key, r.invite(`"clientId":"eve","approve":true`).Key, r.NewTicket()
	waiting := must(r.request("amy", here)).Waiting
	must(r.Approve(waiting.Code, wire.PairRequest{}))
	secrets := []string{
		rootToken, hash(rootToken), key, guarded, ticket, waiting.Request, must(r.Redeem(ticket)),
		must(r.exchange(key, here)).Session.Token, must(r.exchange(guarded, here)).Waiting.Request,
		must(r.poll(waiting.Request, here)).Session.Token, must(r.Mint(pairing(`"clientId":"zed"`))).Session.Token,
	}
	succeeds(t, r.Close())
	file := must(os.ReadFile(r.path))
	equal(t, bytes.Contains(file, []byte(`"zed"`)), true)
	for _, secret := range secrets {
		equal(t, bytes.Contains(file, []byte(secret[len(secret)-16:])), false)
	}
	for _, secret := range append(secrets[2:], NewRootToken()) {
		equal(t, wire.Redact(secret), wire.Redacted)
	}
}

func TestADamagedOrNewerFileIsRefusedUnchanged(t *testing.T) {
	r := newRig(t)
	r.pair(`"domains":["a.test"]`)
	succeeds(t, r.Close())
	good := must(os.ReadFile(r.path))
	newer := filepath.Join(t.TempDir(), "newer.db")
	succeeds(t, must(store.OpenBolt(newer, formatVersion+1)).Close())

	for _, c := range []struct {
		file []byte
		want string
	}{
		{bytes.ReplaceAll(good, []byte(`"domains"`), []byte(`"domainz"`)), "is damaged"},
		{good[:3*os.Getpagesize()], "is damaged"},
		{must(os.ReadFile(newer)), "has format 2"},
	} {
		path := filepath.Join(t.TempDir(), "registry.db")
		succeeds(t, os.WriteFile(path, c.file, 0o600))
		fails(t, errorOf(Open(path, Options{Root: rootToken})), wire.CodeUnavailable, c.want)
		equal(t, bytes.Equal(must(os.ReadFile(path)), c.file), true)
	}
}

func TestADamagedHeaderDoesNotUndoARevocation(t *testing.T) {
	for header := range 2 {
		r := newRig(t)
		token := r.pair(``).Session.Token
		must(r.Revoke("bob"))
		succeeds(t, r.Close())
		file := must(os.ReadFile(r.path))
		file[header*os.Getpagesize()+40] ^= 0xff
		succeeds(t, os.WriteFile(r.path, file, 0o600))
		r.open()
		equal(t, r.holder(token), nil)
	}
}

func TestNothingIsGrantedWhileTheDiskFails(t *testing.T) {
	r := newRig(t)
	bob, key := r.pair(``), r.invite(`"clientId":"eve"`).Key
	code := must(r.request("amy", here)).Waiting.Code
	before := r.List()
	r.setWritable(false)
	for _, err := range []error{
		errorOf(r.Invite(pairing(`"admin":true`))), errorOf(r.Mint(pairing(`"clientId":"zed"`))),
		errorOf(r.exchange(key, here)), errorOf(r.Approve(code, wire.PairRequest{})), errorOf(r.NewUIToken()),
		errorOf(r.Allow("bob", "a.test")), errorOf(r.Authenticate(bob.Session.Token, true)), r.Admit(bob.Agent.ID),
	} {
		fails(t, err, wire.CodeUnavailable, "Could not write")
	}
	equal(t, []any{r.List(), r.Named("bob"), len(r.Requests())}, []any{before, bob.Agent, 1})
	r.setWritable(true)
	must(r.exchange(key, here))
}

func TestARevocationHoldsWhileTheDiskFailsAndIsSavedLater(t *testing.T) {
	for name, revoke := range map[string]func(r *rig) ([]Ended, error){
		"revoke": func(r *rig) ([]Ended, error) { ended, err := r.Revoke("bob"); return []Ended{ended}, err },
		"all":    (*rig).RevokeAll,
		"rotate": func(r *rig) ([]Ended, error) { return r.Rotate(NewRootToken()) },
		"narrow": func(r *rig) ([]Ended, error) { return nil, errorOf(r.Invite(pairing(`"scopes":["read"]`))) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			bob := r.pair(``)
			r.invite(``)
			r.setWritable(false)
			ended, err := revoke(r)
			fails(t, err, wire.CodeUnavailable, "Could not write")
			equal(t, []any{r.holder(bob.Session.Token) == nil, len(r.List())}, []any{true, 0})

			r.setWritable(true)
			ended = append(ended, must(r.Expire())...)
			equal(t, []any{len(ended), ended[0].ID}, []any{1, bob.Agent.ID})
			r.crash()
			equal(t, []any{r.holder(bob.Session.Token) == nil, len(r.List())}, []any{true, 0})
		})
	}
}

// The fixture is never rewritten: it stands for the files that people already have.
func TestAFileOfFormatOneKeepsOpening(t *testing.T) {
	path := filepath.Join(t.TempDir(), "registry.db")
	packed := bytes.NewReader(must(os.ReadFile("testdata/format1.db.gz")))
	succeeds(t, os.WriteFile(path, must(io.ReadAll(must(gzip.NewReader(packed)))), 0o600))
	r := rigAt(t, path)
	r.pass(time.Minute)

	bob := r.holder("gsk_sess_2f76883a8617aa6f662d32082618a30fd144ae6fab7765f6")
	equal(t, *bob, Agent{
		ID: "33f38e6c1f4690eb40022be5", Name: "bob", Kind: "codex", Open: "http://a.test/", Remote: true, Paused: true,
		Allowed: wire.Domains{"b.test"}, CreatedAt: epoch, ExpiresAt: epoch.Add(24 * time.Hour),
		Grant: wire.Grant{
			Scopes: wire.Scopes{"read"}, Domains: wire.Domains{"*.a.test"}, TabPolicy: "own-only", RateLimit: 3,
			Ask: []wire.Action{"submit"}, ShareLogins: []string{"a.test"},
		},
	})
	equal(t, r.List()[0].CommandCount, 1)
	equal(t, r.Named("local").Grant.RateLimit, 0)
	equal(t, must(r.Authenticate("gsk_ui_d4cc51cfda2b5c6fed7b4eab079ec1d9b6515393f358d637", false)).UI, true)
	fails(t, errorOf(r.Authenticate("gsk_sess_f372ed0562e33ca611b36d1122b158b91044f4a995f4ed5e", false)),
		wire.CodeTokenExpired, "")
	equal(t, must(r.Expire())[0].Name, "old")
	equal(t, must(r.exchange("gsk_setup_5013ddcbc7695a5ac11541d5e2e93fc4c0dc4928bdcb62ca", here)).Session.Token,
		"gsk_sess_bc3c95df45dfe574ea941b78031c28981a4fe362eaa46496")
	equal(t, must(r.exchange("gsk_setup_b468af397c440184129c3d2dddfd01ec31b7cd9cb759ea2c", here)).Waiting != nil, true)
	must(r.Approve("36CP6J", wire.PairRequest{}))
	equal(t, must(r.poll("gsk_req_4fc41c1ecd8367734bfcb61a865758b6742d8cb9a5e06eba", here)).Agent.Name, "amy")
}
