package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/inbox"
	"github.com/paidup-dev/paidup/internal/metrics"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

// Received is the answer to a delivery that is stored.
type Received struct {
	Received bool          `json:"received"`
	Outcome  inbox.Outcome `json:"outcome" enum:"processed,pending,ignored,duplicate"`
}

// webhookRoutes serves deliveries without huma, which must not touch the bytes
// before they are verified.
func (s *server) webhookRoutes() {
	op := s.operation(route{
		id: "receive-webhook", method: http.MethodPost, path: "/webhooks/{connection}",
		summary: "Receive a provider's signed delivery",
	})
	op.Parameters, op.RequestBody = pathParameter("connection"), anyJSON()
	op.Responses["200"] = s.response("The event is stored.", "application/json", Received{})
	s.huma.OpenAPI().AddOperation(&op)
	s.mux.HandleFunc(op.Method+" "+op.Path, s.receive)
}

func (s *server) receive(w http.ResponseWriter, r *http.Request) {
	connection := segment(r.PathValue("connection")).text()
	if err := s.Inbox.CheckConnection(connection); err != nil {
		ProblemFor(r.Context(), s.Log, "receive-webhook", err).Write(w)
		return
	}
	began := time.Now()
	outcome := s.answerDelivery(w, r, connection)
	s.Metrics.Delivery(connection, outcome, time.Since(began))
	s.Overseer.Counter.Count(connection, outcome)
}

// answerDelivery returns the outcome, for the metrics.
func (s *server) answerDelivery(w http.ResponseWriter, r *http.Request, connection string) string {
	body, refused := s.readBody(w, r)
	if refused != nil {
		s.Log.WarnContext(r.Context(), "delivery refused", "connection", connection, "step", refused.Code, "error", refused.Detail)
		refused.Write(w)
		return metrics.Refused
	}

	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	outcome, err := s.Inbox.Receive(ctx, connection, provider.Delivery{Header: r.Header, Body: body})
	switch {
	case errors.Is(err, inbox.ErrUnverified):
		s.Log.WarnContext(ctx, "delivery refused", "connection", connection, "step", "verification", "error", err)
		webhook.Refuse(w)
		return metrics.Unverified
	case err != nil:
		ProblemFor(ctx, s.Log, "receive-webhook", err).Write(w)
		return metrics.Unavailable
	}
	writeJSON(w, http.StatusOK, "application/json", Received{Received: true, Outcome: outcome})
	return string(outcome)
}

// usualBodyBytes is the most that is set aside on the word of Content-Length.
const usualBodyBytes = 32 << 10

func (s *server) readBody(w http.ResponseWriter, r *http.Request) ([]byte, *Problem) {
	var body bytes.Buffer
	var err error = &http.MaxBytesError{}
	if r.ContentLength <= s.MaxBodyBytes {
		body.Grow(int(min(max(r.ContentLength, 0), usualBodyBytes)) + bytes.MinRead)
		_, err = body.ReadFrom(http.MaxBytesReader(w, r.Body, s.MaxBodyBytes))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, problem(http.StatusRequestEntityTooLarge, "body_too_large",
			fmt.Sprintf("the body's size is over the limit of %d bytes; raise max_body_bytes if the provider really sends such events", s.MaxBodyBytes))
	}
	if err != nil {
		return nil, problem(http.StatusBadRequest, "body_incomplete", "the body did not arrive whole; send it again")
	}
	return body.Bytes(), nil
}
