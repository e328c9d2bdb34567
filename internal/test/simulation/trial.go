package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"
)

const trialLength, trialSeats = 10 * day, 12

// A trial is one without a card.
type trial struct {
	Plan   string    `json:"plan"`
	EndsAt time.Time `json:"ends_at"`
	// cutShort is set once it may have given way to a purchase. A change of plan can bring it back.
	cutShort bool
}

// startTrial asks for a trial for any subject, and holds the answer to the witness. One
// that starts nothing is no move.
func (r *run) startTrial() bool {
	if !r.up() {
		return false
	}
	r.tick()
	subject, now := pick(r, r.subjects...), r.clock.Now()
	want, status := trial{Plan: pick(r, "team", "team", "solo"), EndsAt: now.Add(trialLength)}, http.StatusCreated
	if had, ok := r.trials[subject]; ok {
		status = http.StatusConflict
		if had.Plan == want.Plan && now.Before(had.EndsAt) {
			want, status = had, http.StatusOK
		}
	}
	answer := httptest.NewRecorder()
	r.paidup.handler.ServeHTTP(answer, adminRequest(http.MethodPost, "/v1/subjects/"+subject+"/trials", fmt.Sprintf(`{"plan":%q}`, want.Plan)))
	r.tracef("%s asks for a trial of %s: %d", subject, want.Plan, answer.Code)
	if answer.Code == http.StatusServiceUnavailable && r.broken() {
		return false
	}
	var got trial
	r.must(json.Unmarshal(answer.Body.Bytes(), &got))
	refused := answer.Code == http.StatusConflict
	right := answer.Code == status && (refused || got.Plan == want.Plan && got.EndsAt.Equal(want.EndsAt))
	if !slices.ContainsFunc(r.mayHold(subject), func(held []holding) bool { return boughtInGroup(held) && refused || !boughtInGroup(held) && right }) {
		r.failf(Tried, "%s asks for a trial of %s, and gets %d %s", subject, want.Plan, answer.Code, answer.Body)
	}
	r.countIf(refused, "trials refused")
	r.countIf(answer.Code == http.StatusOK, "trials repeated")
	if answer.Code != http.StatusCreated {
		return false
	}
	r.trials[subject] = want
	return true
}
