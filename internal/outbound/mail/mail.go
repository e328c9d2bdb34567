// Package mail sends one message through SMTP or Resend, and says of every
// failure whether the message may have gone out. It never retries.
package mail

import (
	"context"
	"fmt"
	"time"
)

const (
	// sendTimeout bounds one Send, whatever the server does.
	sendTimeout = 20 * time.Second
	// maxAnswerBytes bounds all that is read from the server in one Send.
	maxAnswerBytes = 256 << 10
)

// Message is one mail to one recipient. It is stored, so its JSON form is a
// storage format. Equal messages give the same Resend request and Message-ID.
type Message struct {
	// Key tells this message from all others, and is the same on every attempt.
	Key  string    `json:"key"`
	Date time.Time `json:"date"`
	// From and ReplyTo are addresses, with or without a name.
	From    string `json:"from"`
	ReplyTo string `json:"reply_to,omitempty"`
	// ToName and Subject may hold any text. Each is sent as one line of bounded length.
	ToName    string `json:"to_name,omitempty"`
	ToAddress string `json:"to_address"`
	Subject   string `json:"subject"`
	// Text and HTML are the bodies. One of them may be empty.
	Text string `json:"text,omitempty"`
	HTML string `json:"html,omitempty"`
}

// Sender is a way to send mail. It is safe for concurrent use.
type Sender interface {
	// Send calls begin once, just before anything that could deliver the message
	// (for SMTP: after connecting, TLS and AUTH), and sends nothing if begin fails,
	// returning begin's error as it is. Every other failure is an *Error, and may
	// come before begin is called. Send takes at most about 20 seconds.
	Send(ctx context.Context, m Message, begin func() error) error
	// Remembers is how long the service drops repeats of a key: 24 hours for
	// Resend, and 0 for SMTP.
	Remembers() time.Duration
}

// Outcome says what became of a message that was not accepted.
type Outcome string

const (
	// Later means that it was not sent, and may pass later.
	Later Outcome = "later"
	// Down means that it was not sent, and that no message would pass now.
	Down Outcome = "down"
	// Refused means that it was not sent, and never will be.
	Refused Outcome = "refused"
	// Unknown means that it may have been sent.
	Unknown Outcome = "unknown"
)

// Error is a failure to send.
type Error struct {
	Outcome Outcome
	// Message names cause and remedy. It holds no secret, nothing about the
	// recipient and none of the server's words, so it is safe to log and to keep.
	Message string
	// RetryAfter is how long the service asked us to wait, or 0.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

func failf(outcome Outcome, format string, args ...any) *Error {
	return &Error{Outcome: outcome, Message: fmt.Sprintf(format, args...)}
}
