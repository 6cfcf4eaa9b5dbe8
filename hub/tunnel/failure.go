package tunnel

import (
	"errors"
	"strings"

	"golang.ngrok.com/ngrok/v2"

	"pairhub/hub/wire"
)

const (
	tokenSteps = "Copy the token from https://dashboard.ngrok.com/get-started/your-authtoken (an account is free). " +
		"In your own terminal, not in a chat, run `ngrok config add-authtoken <token>`, or put NGROK_AUTHTOKEN=<token> " +
		"in ~/.gstack/ngrok.env. The variable NGROK_AUTHTOKEN comes before that file, and the file before ngrok's own. " +
		"To do without ngrok: `pairhub tunnel start --listen HOST:PORT`."
	domainSteps = "Set NGROK_DOMAIN to one of the domains at https://dashboard.ngrok.com/domains, or unset it. " +
		"The free plan has one, which ngrok assigns."
	codePrefix = "ERR_NGROK_"
)

// errorCode returns the number in one of ngrok's codes, or "". The SDK types
// only some of its errors; in the others the code is part of the text.
func errorCode(err error) string {
	text := err.Error()
	if typed, ok := errors.AsType[ngrok.Error](err); ok {
		text = typed.Code() + " " + text
	}
	_, rest, _ := strings.Cut(text, codePrefix)
	return rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
}

func refusesToken(err error) bool { return hintFor(errorCode(err)) == tokenSteps }

func hintFor(code string) string {
	switch code {
	case "":
		return "Check that this machine can reach connect.ngrok-agent.com on port 443, and try again."
	case "105", "106", "107", "4018":
		return tokenSteps
	case "102", "103":
		return "The account is unpaid or suspended. See https://dashboard.ngrok.com/billing."
	case "108":
		return "The account runs as many ngrok agents as its plan allows. Stop one at https://dashboard.ngrok.com/agents."
	case "115", "116":
		return "The account does not admit this machine's address. See https://dashboard.ngrok.com/ip-restrictions."
	case "120":
		return "ngrok has retired the client that this pairhub was built with. Update pairhub."
	case "313", "314", "319", "320", "15000", "15002":
		return domainSteps
	case "334":
		return "Another program is using the address. Stop it at https://dashboard.ngrok.com/endpoints, " +
			"or set NGROK_DOMAIN to another domain."
	}
	return "See https://ngrok.com/docs/errors/err_ngrok_" + code + "."
}

// ngrokFailure words what ngrok said, without the token that it may echo.
func ngrokFailure(wasOpen bool, err error, token string) error {
	text, code := err.Error(), errorCode(err)
	if token != "" {
		text = strings.ReplaceAll(text, token, wire.Redacted)
	}
	// The first line is the cause; the hint stands in for the advice after it.
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	if text = wire.OneLine(text, 300); code != "" && !strings.Contains(text, codePrefix) {
		text += " (" + codePrefix + code + ")"
	}
	if wasOpen {
		return wire.Fail(wire.CodeUnavailable, "ngrok closed the tunnel: "+text, hintFor(code))
	}
	return wire.Fail(wire.CodeInternal, "Failed to open ngrok tunnel: "+text, hintFor(code))
}
