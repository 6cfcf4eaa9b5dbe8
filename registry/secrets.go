package registry

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

// Every secret is a prefix and 48 hex digits, a shape that wire.Redact knows.
const (
	rootPrefix    = "gsk_root_"
	keyPrefix     = "gsk_setup_"
	tokenPrefix   = "gsk_sess_"
	requestPrefix = "gsk_req_"
	ticketPrefix  = "gsk_ticket_"
	uiPrefix      = "gsk_ui_"
	secretBytes   = 24
)

// NewRootToken makes a token for the operator.
func NewRootToken() string { return newSecret(rootPrefix) }

func newSecret(prefix string) string { return prefix + randomHex(secretBytes) }

func randomHex(size int) string {
	random := make([]byte, size)
	rand.Read(random)
	return hex.EncodeToString(random)
}

// derive makes one secret from another, so that it can be made again without being stored.
func derive(prefix, secret, salt string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(prefix + salt))
	return prefix + hex.EncodeToString(mac.Sum(nil)[:secretBytes])
}

// hash needs no stretching: secrets are random and long.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
