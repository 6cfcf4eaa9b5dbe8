package wire

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// Code names a kind of failure for programs. Each code has one HTTP status.
type Code string

// The codes, grouped by status.
const (
	CodeUsage          Code = "usage"
	CodeUnknownCommand Code = "unknown_command"

	CodeUnauthorized Code = "unauthorized"
	CodeTokenExpired Code = "token_expired"

	CodeForbidden     Code = "forbidden"
	CodeScope         Code = "scope_denied"
	CodeTunnel        Code = "tunnel_denied"
	CodeTabNotOwned   Code = "tab_not_owned"
	CodeDomainBlocked Code = "domain_blocked"
	CodeDenied        Code = "denied"

	CodeMissing  Code = "missing"
	CodeConflict Code = "conflict"
	CodeTooLarge Code = "too_large"

	CodeStaleRef    Code = "stale_ref"
	CodeNotFound    Code = "not_found"
	CodeAmbiguous   Code = "ambiguous"
	CodeCovered     Code = "covered"
	CodeNotReady    Code = "not_ready"
	CodeMismatch    Code = "mismatch"
	CodeDialogOpen  Code = "dialog_open"
	CodeTabGone     Code = "tab_gone"
	CodeTabCrashed  Code = "tab_crashed"
	CodeNavigation  Code = "navigation_failed"
	CodeScript      Code = "script_error"
	CodePageRefused Code = "page_refused"
	CodeWouldSubmit Code = "would_submit"

	CodePaused      Code = "paused"
	CodeRateLimited Code = "rate_limited"
	CodeLimit       Code = "limit_reached"
	CodeCancelled   Code = "cancelled"

	CodeInternal    Code = "internal"
	CodeUnavailable Code = "unavailable"

	CodeTimeout        Code = "timeout"
	CodeOutcomeUnknown Code = "outcome_unknown"
)

// StatusCancelled is the customary status of a request that its sender ended.
const StatusCancelled = 499

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case CodeUsage, CodeUnknownCommand:
		return http.StatusBadRequest
	case CodeUnauthorized, CodeTokenExpired:
		return http.StatusUnauthorized
	case CodeForbidden, CodeScope, CodeTunnel, CodeTabNotOwned, CodeDomainBlocked, CodeDenied:
		return http.StatusForbidden
	case CodeMissing:
		return http.StatusNotFound
	case CodeConflict:
		return http.StatusConflict
	case CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case CodeStaleRef, CodeNotFound, CodeAmbiguous, CodeCovered, CodeNotReady, CodeMismatch, CodeDialogOpen,
		CodeTabGone, CodeTabCrashed, CodeNavigation, CodeScript, CodePageRefused, CodeWouldSubmit:
		return http.StatusUnprocessableEntity
	case CodePaused:
		return http.StatusLocked
	case CodeRateLimited, CodeLimit:
		return http.StatusTooManyRequests
	case CodeCancelled:
		return StatusCancelled
	case CodeUnavailable:
		return http.StatusServiceUnavailable
	case CodeTimeout, CodeOutcomeUnknown:
		return http.StatusGatewayTimeout
	default:
		return http.StatusInternalServerError
	}
}

// Error is a failure as a caller sees it.
type Error struct {
	// Message names the cause, and Hint the next step. Both are our own words.
	Message string `json:"error"`
	Hint    string `json:"hint,omitempty"`
	Code    Code   `json:"code"`
	// Quote is page-written detail, such as the candidates for a selector. The
	// hub moves it into Hint, inside the untrusted envelope.
	Quote      string        `json:"quote,omitempty"`
	RetryAfter time.Duration `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// Fail makes an Error.
func Fail(code Code, message, hint string) *Error {
	return &Error{Code: code, Message: message, Hint: hint}
}

// Usage makes the Error for input that the caller has to correct.
func Usage(message, hint string) *Error { return Fail(CodeUsage, message, hint) }

// Quoting returns a copy of e that carries page-written detail.
func (e *Error) Quoting(pageText string) *Error {
	quoted := *e
	quoted.Quote = pageText
	return &quoted
}

// AsError gives any non-nil error its wire form. What nobody classified is our fault.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Fail(CodeTimeout, "Operation timed out", "It may have taken effect. Take a snapshot before you repeat it.")
	case errors.Is(err, context.Canceled):
		return Fail(CodeCancelled, "Cancelled", "It may have taken effect. Take a snapshot before you repeat it.")
	}
	return Fail(CodeInternal, err.Error(), "Ask the operator to run `pairhub doctor`.")
}

// HasCode reports whether err is an Error with that code.
func HasCode(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}
