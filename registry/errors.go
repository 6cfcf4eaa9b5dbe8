package registry

import (
	"fmt"
	"time"

	"pairhub/hub/wire"
)

const hintPairAgain = "Ask the operator for a new setup key (`pairhub pair-agent`) and exchange it at POST /connect."

func errUnauthorized() error {
	return wire.Fail(wire.CodeUnauthorized, "Unauthorized",
		"Send a session token as `Authorization: Bearer <token>`. If yours has ended: "+hintPairAgain)
}

func errExpired() error {
	return wire.Fail(wire.CodeTokenExpired, "Unauthorized", "Your token has expired. "+hintPairAgain)
}

func errBadKey() error {
	return wire.Fail(wire.CodeUnauthorized, "Invalid, expired, or already-used setup key", hintPairAgain)
}

func errBadRequest() error {
	return wire.Fail(wire.CodeUnauthorized, "Unknown, expired, or already-used pairing request",
		`A request lasts 5 minutes. Ask again with POST /connect {"agent":"<name>"}, or ask the operator for a setup key.`)
}

func errSharedOnTunnel() error {
	return wire.Fail(wire.CodeTunnel, "A grant with shared tabs is not accepted on the tunnel surface",
		"Use the hub's local address, or ask the operator to pair you with tabs of your own.")
}

func errNoAgent(name string) error {
	return wire.Fail(wire.CodeMissing, fmt.Sprintf(`Agent "%s" not found`, shown(name)),
		"`pairhub tunnel agents` lists the paired agents.")
}

func errNoRoot() error {
	return wire.Usage("The root token is empty", "Set AUTH_TOKEN to 16 characters or more, or unset it.")
}

func errRate(message, hint string, wait time.Duration) error {
	return &wire.Error{Code: wire.CodeRateLimited, Message: message, Hint: hint, RetryAfter: wait}
}

// shown makes what a caller typed fit to be quoted in an error.
func shown(typed string) string { return wire.OneLine(wire.Redact(typed), 100) }
