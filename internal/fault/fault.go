// Package fault holds the errors that a caller can do something about. Each has
// a stable code and a message that is safe to show; any other error is Paidup's
// own, and is logged rather than sent.
package fault

import "fmt"

// Class says what kind of mistake a fault is, which decides its HTTP status.
type Class int

// The classes of fault.
const (
	Invalid Class = iota
	NotFound
	Conflict
	Gone
)

// Error is a fault. Message names the cause and the remedy.
type Error struct {
	Class   Class
	Code    string
	Message string
	cause   error
}

// New returns a fault. The format may wrap a sentinel with %w.
func New(class Class, code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Class: class, Code: code, Message: cause.Error(), cause: cause}
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }
