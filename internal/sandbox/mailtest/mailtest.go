// Package mailtest takes mail in tests and in the demo: a real SMTP server on
// loopback, and a fake of Resend. It does not import "testing".
package mailtest

import (
	"net/mail"
	"slices"
	"strings"
	"sync"
)

// Mail is a message that was accepted for delivery, decoded as a reader would see it.
type Mail struct {
	// ID is the Message-ID over SMTP, and the Idempotency-Key at Resend.
	ID                string
	From, ReplyTo     mail.Address
	ToName, ToAddress string
	Subject           string
	// Text and HTML have "\n" for line ends.
	Text, HTML string
	// Raw is the message as it came over SMTP, or the body of the request to Resend.
	Raw string
}

// mailbox is what both servers keep. Its lock guards their other fields too.
type mailbox struct {
	mu      sync.Mutex
	sent    []Mail
	down    bool
	refused []string
}

// Sent lists what was really sent, oldest first, whatever the sender was told.
func (b *mailbox) Sent() []Mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.sent)
}

// SetDown starts or ends an outage, in which nothing is sent.
func (b *mailbox) SetDown(down bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.down = down
}

// Refuse refuses an address from now on, as a recipient and as a sender. Like a
// real server's, the refusal repeats the address.
func (b *mailbox) Refuse(address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refused = append(b.refused, strings.ToLower(address))
}

// refuses needs the lock held.
func (b *mailbox) refuses(address string) bool {
	return slices.Contains(b.refused, strings.ToLower(address))
}

// setAddresses parses the three address headers; replyTo may be empty.
func (m *Mail) setAddresses(from, to, replyTo string) error {
	sender, err := mail.ParseAddress(from)
	if err != nil {
		return err
	}
	recipient, err := mail.ParseAddress(to)
	if err != nil {
		return err
	}
	m.From, m.ToName, m.ToAddress = *sender, recipient.Name, recipient.Address
	if replyTo == "" {
		return nil
	}
	replies, err := mail.ParseAddress(replyTo)
	if err != nil {
		return err
	}
	m.ReplyTo = *replies
	return nil
}

// shift removes and returns the first of a queue, or the zero value.
func shift[T any](queue *[]T) (first T) {
	if len(*queue) > 0 {
		first, *queue = (*queue)[0], (*queue)[1:]
	}
	return first
}
