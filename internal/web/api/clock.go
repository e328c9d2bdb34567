package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/web/guard"
	"github.com/paidup-dev/paidup/webhook"
)

// maxMoveBytes is ample for one number.
const maxMoveBytes = 1 << 10

// movedTime is how far Paidup's clock is to be ahead of real time, or is.
type movedTime struct {
	AheadMS *int64 `json:"ahead_ms"`
}

// clockRoute is below the webhooks, so that whatever lets those through lets it through.
// Only the emulator calls it, so it is not in the OpenAPI document, and may change.
func (s *server) clockRoute() { s.mux.HandleFunc("POST /webhooks/{connection}/clock", s.moveTime) }

func (s *server) moveTime(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	connection := segment(r.PathValue("connection")).text()
	if err := s.Inbox.CheckConnection(connection); err != nil {
		ProblemFor(ctx, s.Log, "move-time", err).Write(w)
		return
	}
	body, refused := readBody(w, r, maxMoveBytes, "send only ahead_ms")
	if refused != nil {
		refused.Write(w)
		return
	}
	if err := s.Clock.Verify(connection, r.Header, body); err != nil {
		s.Log.WarnContext(ctx, "request refused", "route", "move-time", "connection", connection, "step", verificationStep(err), "error", err)
		webhook.Refuse(w)
		return
	}
	guard.Trust(w, r)
	if !s.slots.deliveries.Take(len(body)) {
		overloaded().Write(w)
		return
	}
	defer s.slots.deliveries.Release(len(body))

	stored, err := s.move(ctx, connection, body)
	if err != nil {
		ProblemFor(ctx, s.Log, "move-time", err).Write(w)
		return
	}
	writeJSON(w, http.StatusOK, "application/json", movedTime{AheadMS: &stored})
}

func (s *server) move(ctx context.Context, connection string, body []byte) (int64, error) {
	var asked movedTime
	if json.Unmarshal(body, &asked) != nil || asked.AheadMS == nil {
		return 0, fault.New(fault.Invalid, "invalid_request", `ahead_ms: send a whole number of milliseconds, up to 100 years, like {"ahead_ms": 86400000}`)
	}
	return s.Clock.Move(ctx, connection, *asked.AheadMS)
}
