package api

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/provider"
)

const (
	// A request to a wrong address is tried against several connections' secrets, so few
	// are looked at together, and no large one. Another of the provider's will tell the same.
	maxMisdirected      = 4
	maxMisdirectedBytes = 256 << 10
	// A product is named long before this much of a body.
	maxSearchedBytes = 32 << 10
)

// noticeMisdirected tells the operator if a request that is about to be refused for its address is a
// provider's delivery. The answer is the same either way.
func (s *server) noticeMisdirected(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || r.Body == nil {
		return
	}
	began := time.Now()
	senders := s.Inbox.PossibleSenders(r.Context(), r.Header)
	if len(senders) == 0 {
		return
	}
	body, refused := readBody(w, r, min(s.MaxBodyBytes, maxMisdirectedBytes), "")
	if refused != nil || !s.slots.misdirected.Take(0) {
		return
	}
	defer s.slots.misdirected.Release(0)

	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	for _, connection := range senders {
		if _, err := s.Inbox.Verify(ctx, connection, provider.Delivery{Header: r.Header, Body: body}); err != nil {
			continue
		}
		s.count(connection, overview.Misdirected, began)
		s.Log.WarnContext(ctx, "delivery refused", "connection", connection, "step", "wrong_url",
			"error", "it is signed, but came to another address than /webhooks/"+connection)
		s.Overseer.Counter.TurnedAway(connection, alert.WrongURL)
		return
	}
}

// noticeUnverified raises an alert for a refused request that no signature vouches for,
// if all else says that it is the provider's. Its body is nil where it was left unread.
func (s *server) noticeUnverified(r *http.Request, connection, code string, body []byte) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	if !s.Inbox.LooksSigned(ctx, connection, r.Header) {
		return
	}
	if body == nil && r.Body != nil {
		// What arrived before an error serves as well.
		body, _ = io.ReadAll(io.LimitReader(r.Body, maxSearchedBytes))
	}
	// An app's name is public, so it makes no alert of a forgery.
	body = body[:min(len(body), maxSearchedBytes)]
	if s.Inbox.KnowsShop(ctx, connection, body) || code == alert.BodyTooLarge && s.Inbox.NamesApp(connection, body) {
		s.Overseer.Counter.TurnedAway(connection, code)
	}
}
