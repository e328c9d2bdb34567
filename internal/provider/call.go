package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
)

// Cause is why a call gave no usable answer.
type Cause string

// The causes.
const (
	// Unreachable covers timeouts, broken connections and 5xx answers.
	Unreachable Cause = "unreachable"
	RateLimited Cause = "rate_limited"
	// TokenRefused is a token that is wrong, expired or of the other mode.
	TokenRefused Cause = "token_refused"
	ScopeMissing Cause = "scope_missing"
	// VersionGone is an API version that the provider no longer serves.
	VersionGone Cause = "version_gone"
	// Missing is the provider's word that it has no such object, at least yet.
	Missing Cause = "missing"
	// Gone is its word that it had the object, and will never show it again.
	Gone      Cause = "gone"
	Malformed Cause = "malformed"
	Refused   Cause = "refused"
)

// CallError is a failed call. It holds neither the token nor the answer's body.
type CallError struct {
	Cause Cause
	// Status is the answer's, or zero where none came.
	Status int
	// Code and Field are the provider's own name for a refusal, and the field of
	// the request that it is about.
	Code, Field string
	Timeout     bool
	// Message names the cause and the remedy.
	Message    string
	RetryAfter time.Duration
}

func (e *CallError) Error() string { return e.Message }

// CauseOf returns the cause of a failed call, or "" for any other error.
func CauseOf(err error) Cause {
	if e, ok := errors.AsType[*CallError](err); ok {
		return e.Cause
	}
	return ""
}

// RefusalOf returns a failed call, or an empty one for any other error.
func RefusalOf(err error) *CallError {
	refused, _ := errors.AsType[*CallError](err)
	return cmp.Or(refused, &CallError{})
}

func (e *CallError) codeNote() string {
	if !ValidID(e.Code) {
		return ""
	}
	return fmt.Sprintf(" (the provider's code is %.80q)", e.Code)
}

// Explain adds the provider's own code to the fault that stands for a failed call. It
// returns any other error as it is.
func (e *CallError) Explain(err error) error {
	f, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}
	return fault.New(f.Class, f.Code, "%w%s", err, e.codeNote())
}

// Request is a call to make.
type Request struct {
	// Resource names what a token needs a scope for, such as "orders".
	Resource string
	// Method defaults to GET.
	Method string
	Path   string
	Query  url.Values
	// Secret is a part of Path that no message may hold.
	Secret string
	// Body, unless it is nil, is sent as JSON, or as a form if it is url.Values.
	Body any
	// Header is sent as well as the client's own.
	Header http.Header
	// Continues marks a further call for one object or page. It is made even if the
	// allowance is used up, and paid for afterwards; else a small one would be spent
	// on first calls for ever.
	Continues bool
	// OnHeader, unless it is nil, is shown the answer's header.
	OnHeader func(http.Header)
	// Optional marks a call that Paidup can do without, whose refusal is no alert.
	Optional bool
}

// Call is a finished call, as a Gate hears of it.
type Call struct {
	Request
	// Err is nil where the provider answered 2xx.
	Err *CallError
	// Sunset is when this API version ends and takes the calls with it, or zero.
	Sunset time.Time
	// Replaced marks an answer in the provider's current API version, which stands
	// in for one that is gone.
	Replaced bool
}

// Gate stands before every call of a connection.
type Gate interface {
	// Admit returns an error where the call must not be made now.
	Admit(ctx context.Context, r Request) error
	Observe(ctx context.Context, call Call)
}

// Unrationed is the Gate of a command that makes a few calls and has no database.
type Unrationed struct{}

// Admit admits every call.
func (Unrationed) Admit(context.Context, Request) error { return nil }

// Observe does nothing.
func (Unrationed) Observe(context.Context, Call) {}

func (r Request) hide(text string) string {
	if r.Secret == "" {
		return text
	}
	return strings.ReplaceAll(text, r.Secret, Masked)
}
