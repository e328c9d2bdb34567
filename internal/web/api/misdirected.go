package api

import (
	"context"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/provider"
)

const (
	// A request to a wrong address is tried against several connections' secrets, so few
	// are looked at together, and no large one. Another of the provider's will tell the same.
	maxMisdirected      = 4
	maxMisdirectedBytes = 256 << 10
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
		verified, err := s.Inbox.Verify(ctx, connection, provider.Delivery{Header: r.Header, Body: body})
		if err != nil {
			continue
		}
		s.count(connection, overview.Misdirected, began)
		s.Log.WarnContext(ctx, "delivery refused", "connection", connection, "step", "wrong_url",
			"error", "it is signed, but came to another address than /webhooks/"+connection)
		if err := s.Inbox.Misdirected(ctx, verified); err != nil {
			s.Log.WarnContext(ctx, "could not store the alert of a misdirected delivery", "connection", connection, "error", err)
		}
		return
	}
}
