package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/web/guard"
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
		// The name is a stranger's text, and stays out of the log.
		s.Log.WarnContext(r.Context(), "delivery refused", "step", "unknown_connection", "error", err)
		s.noticeMisdirected(w, r)
		ProblemFor(r.Context(), s.Log, "receive-webhook", err).Write(w)
		return
	}
	began := time.Now()
	s.count(connection, s.answerDelivery(w, r, connection), began)
}

func (s *server) count(connection, outcome string, began time.Time) {
	s.Metrics.Delivery(connection, outcome, time.Since(began))
	s.Overseer.Counter.Count(connection, outcome)
}

// answerDelivery returns the outcome, for the metrics.
func (s *server) answerDelivery(w http.ResponseWriter, r *http.Request, connection string) string {
	refuse := func(p *Problem) string {
		s.Log.WarnContext(r.Context(), "delivery refused", "connection", connection, "step", p.Code, "error", p.Detail)
		p.Write(w)
		if p.Status == http.StatusServiceUnavailable {
			return overview.Unavailable
		}
		return overview.Refused
	}
	body, refused := readBody(w, r, s.MaxBodyBytes, "raise max_body_bytes if the provider really sends such events")
	if refused != nil {
		code := alert.NotStored
		if refused.Status == http.StatusRequestEntityTooLarge {
			code = alert.BodyTooLarge
		}
		s.noticeUnverified(r, connection, code, body)
		return refuse(refused)
	}

	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	verified, err := s.Inbox.Verify(ctx, connection, provider.Delivery{Header: r.Header, Body: body})
	if errors.Is(err, provider.ErrCannotVerify) {
		s.Log.WarnContext(ctx, "delivery refused", "connection", connection, "step", "keys", "error", err)
		s.Overseer.Counter.TurnedAway(connection, alert.NotStored)
		problem(http.StatusServiceUnavailable, "unavailable", "the delivery cannot be checked just now; send it again").Write(w)
		return overview.Unavailable
	}
	if err != nil {
		s.Log.WarnContext(ctx, "delivery refused", "connection", connection, "step", verificationStep(err), "error", err)
		if failed, ok := errors.AsType[*provider.Unverified](err); ok && failed.Genuine {
			s.Overseer.Counter.TurnedAway(connection, alert.Mismatched)
		}
		s.noticeUnverified(r, connection, alert.BadSignature, body)
		webhook.Refuse(w)
		return overview.Unverified
	}
	guard.Trust(w, r)
	if !s.slots.deliveries.Take(len(body)) {
		s.Overseer.Counter.TurnedAway(connection, alert.NotStored)
		return refuse(overloaded())
	}
	defer s.slots.deliveries.Release(len(body))

	outcome, err := s.Inbox.Receive(ctx, verified)
	if err != nil {
		s.Overseer.Counter.TurnedAway(connection, alert.NotStored)
		ProblemFor(ctx, s.Log, "receive-webhook", err).Write(w)
		return overview.Unavailable
	}
	writeJSON(w, http.StatusOK, "application/json", Received{Received: true, Outcome: outcome})
	return string(outcome)
}

var verificationSteps = map[error]string{
	webhook.ErrMissingHeader:        "missing_header",
	webhook.ErrMalformedHeader:      "malformed_header",
	webhook.ErrTimestampTooOld:      "timestamp_too_old",
	webhook.ErrTimestampInFuture:    "timestamp_in_future",
	webhook.ErrNoSupportedSignature: "no_supported_signature",
	webhook.ErrNoMatch:              "no_match",
}

// verificationStep tells failures apart for the log's ration, so that a flood of
// unsigned requests does not hide a wrong secret or a wrong clock.
func verificationStep(err error) string {
	if failed, ok := errors.AsType[*provider.Unverified](err); ok {
		return failed.Step
	}
	for cause, step := range verificationSteps {
		if errors.Is(err, cause) {
			return step
		}
	}
	return "verification"
}
