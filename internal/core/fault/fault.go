// Package fault holds the errors that a caller can do something about. Each has
// a stable code and a message that is safe to show; any other error is Paidup's
// own, and is logged rather than sent.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Class says what kind of mistake a fault is, which decides its HTTP status.
type Class int

// The classes of fault.
const (
	Invalid Class = iota
	NotFound
	Conflict
	Gone
	Forbidden
	PaymentRequired
	// BadGateway, Timeout and Busy are the provider's doing.
	BadGateway
	Timeout
	Busy
)

var statuses = map[Class]int{
	Invalid:         http.StatusUnprocessableEntity,
	NotFound:        http.StatusNotFound,
	Conflict:        http.StatusConflict,
	Gone:            http.StatusGone,
	Forbidden:       http.StatusForbidden,
	PaymentRequired: http.StatusPaymentRequired,
	BadGateway:      http.StatusBadGateway,
	Timeout:         http.StatusGatewayTimeout,
	Busy:            http.StatusServiceUnavailable,
}

// Status returns the HTTP status of the class.
func (c Class) Status() int { return statuses[c] }

// Error is a fault. Message names the cause and the remedy.
type Error struct {
	Class   Class
	Code    string
	Message string
	// ManageURL is where the buyer can do what was refused, or is empty.
	ManageURL string
	cause     error
}

// New returns a fault. The format may wrap a sentinel with %w.
func New(class Class, code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Class: class, Code: code, Message: cause.Error(), cause: cause}
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// CodeOf returns the code of a fault, or "" for any other error.
func CodeOf(err error) string {
	if f, ok := errors.AsType[*Error](err); ok {
		return f.Code
	}
	return ""
}

// MaxReasonBytes is the longest reason for an operator's action.
const MaxReasonBytes = 1000

// CheckReason refuses an operator's action that does not say why.
func CheckReason(reason string) error {
	if strings.TrimSpace(reason) == "" || len(reason) > MaxReasonBytes {
		return New(Invalid, "invalid_reason", "give a reason of up to %d bytes; it is kept, so that others can see why", MaxReasonBytes)
	}
	return nil
}

// CheckOptionalReason is CheckReason for an action that needs none.
func CheckOptionalReason(reason string) error { return CheckReason(cmp.Or(reason, "none")) }
