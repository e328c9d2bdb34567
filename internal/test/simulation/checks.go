package simulation

import (
	"encoding/json"
	"net/http"
	"slices"
)

// Check names a promise.
type Check string

// The promises.
const (
	// Converged: in the end every subject has what the oracle says, and no event
	// is unfinished.
	Converged Check = "converged"
	// Versions: they only rise, and none has two contents.
	Versions Check = "versions"
	// Justified: at every moment, access is lost or gained only by the word of
	// the provider that should stand.
	Justified Check = "justified"
	// Once: exactly the repeats of a finished event are duplicates, and the inbox
	// holds each acknowledged event once.
	Once Check = "once"
	// Shared: of deliveries that share a commit, each is applied unless the database refuses that very one.
	Shared Check = "shared"
	// Settled: reads alone end a disagreement, and finish the waiting events.
	Settled Check = "settled"
	// Told: in the end each target and the feed have every subject's last answer.
	Told Check = "told"
	// Noticed: a notice is true when it is sent, and each occurrence that stays true gets just one.
	Noticed Check = "noticed"
	// Mailed: a payment gets one receipt.
	Mailed Check = "mailed"
	// Tried: a subject gets one trial in a group, and none once it has bought there.
	Tried Check = "tried"
	// Deployed: answers go by the newest catalog of a running process.
	Deployed Check = "deployed"
	// Restored: after a restore, answers go by what the backup held.
	Restored Check = "restored"
	// Explained: the explanation of a past moment has the answer that was given then.
	Explained Check = "explained"
	// Counted: a subject's stored totals are what a new count of its purchases and grants gives.
	Counted Check = "counted"
	// Seated: a newcomer is let in exactly while there is room, and the oldest holders are active.
	Seated Check = "seated"
	// Metered: each spending, release and balance is what a list of all spendings gives.
	Metered Check = "metered"
	// Keyed: each verdict on a licence key, and each token, is what the lists of keys, devices and purchases give.
	Keyed Check = "keyed"
	// Owned: a submission gets the answer that the purchase's owner calls for, and a store token stays its subject's.
	Owned Check = "owned"
	// Acknowledged: exactly those of Google's purchases that give access are, as soon as Google can be reached.
	Acknowledged Check = "acknowledged"
	// Secret: no purchase token is in the log or the export.
	Secret Check = "secret"
	// Available: nothing fails while the database is sound, and work comes to an end.
	Available Check = "available"
)

// entitlements are one of Paidup's answers.
type entitlements struct {
	version int64
	access
}

func (e *entitlements) UnmarshalJSON(text []byte) error {
	var wire struct {
		Version  int64              `json:"version"`
		Plans    []string           `json:"plans"`
		Features map[string]feature `json:"features"`
	}
	err := json.Unmarshal(text, &wire)
	*e = entitlements{wire.Version, accessOf(wire.Plans, wire.Features)}
	return err
}

// ask asks for a subject's entitlements, as the application would.
func (r *run) ask(subject string) (now entitlements, ok bool) {
	if !r.call(http.MethodGet, "/v1/subjects/"+subject+"/entitlements", &now) {
		return now, false
	}
	r.asked[subject] = append(r.asked[subject], asking{r.clock.Now(), now.access})
	last := entitlements{access: nothingHeld}
	if earlier := r.answers[subject]; len(earlier) > 0 {
		last = earlier[len(earlier)-1]
	}
	// A change that the database refuses is answered all the same, with no version.
	if unrecorded := now.version == 0 && r.broken(); now != last && !unrecorded {
		r.tracef("PAIDUP %s has %v, version %d", subject, now.access, now.version)
		r.answers[subject] = append(r.answers[subject], now)
		r.countIf(!now.covers(last.access), "losses of access")
		if now.version <= last.version {
			r.failf(Versions, "%s had %v at version %d, and now has %v at version %d", subject, last.access, last.version, now.access, now.version)
		}
		given := r.restores.given[subject]
		r.countIf(given > last.version, "changes after a version that a restore lost")
		if now.version <= given {
			r.failf(Versions, "%s had version %d before a restore, and now changes to version %d", subject, given, now.version)
		}
	}
	return now, true
}

// observe holds a subject's entitlements to the witness.
func (r *run) observe(subject string, check Check) {
	changes := len(r.answers[subject])
	now, ok := r.ask(subject)
	if !ok {
		return
	}
	if len(r.answers[subject]) != changes || slices.Contains(r.unchecked, subject) {
		r.checkTotals(subject)
	}
	allowed := r.allowed(subject)
	r.Counts["answers checked"]++
	r.countIf(len(allowed) == 1, "answers checked with one allowed")
	if slices.Contains(allowed, now.access) {
		return
	}
	wrong := "lacks access"
	if slices.ContainsFunc(allowed, now.covers) {
		wrong = "has too much"
	}
	r.failf(check, "%s %s: it has %v, and what it was told allows only %v", subject, wrong, now.access, allowed)
}

func (r *run) observeAll(check Check) {
	for _, subject := range r.subjects {
		r.observe(subject, check)
	}
	r.unchecked = nil
}

// observeShown checks after every copy, so that no wrong answer is too brief to see.
func (r *run) observeShown() {
	for _, subject := range r.unchecked {
		r.observe(subject, Justified)
	}
	r.unchecked = nil
}

func (r *run) checkFinished(check Check) {
	if left := r.events("unfinished"); len(left) > 0 {
		r.failf(check, "%d events are unfinished; the first is #%d: %+v", len(left), r.post.acknowledged[left[0].ProviderID].number, left[0])
	}
}

func (r *run) checkConverged() {
	for _, subject := range r.subjects {
		if now, ok := r.ask(subject); ok && !slices.Contains(r.oracle(subject), now.access) {
			r.failf(Converged, "%s has %v, and has paid for %v", subject, now.access, r.oracle(subject))
		}
		r.checkTotals(subject)
	}
}

func (r *run) checkInbox() {
	rows := map[string]bool{}
	for _, e := range r.events("") {
		if rows[e.ProviderID] || r.post.acknowledged[e.ProviderID] == nil {
			r.failf(Once, "the inbox holds event %s twice, or without having acknowledged it", e.ProviderID)
		}
		rows[e.ProviderID] = true
	}
	if len(rows) != len(r.post.acknowledged) {
		r.failf(Once, "%d events were acknowledged, and the inbox holds %d", len(r.post.acknowledged), len(rows))
	}
}

// checkChanges requires the recorded changes to rise, and to hold every answer given.
func (r *run) checkChanges() {
	for i := 0; i < len(r.subjects) && r.Failure == nil; i++ {
		subject := r.subjects[i]
		changes, err := r.paidup.app.DB.Changes(r.t.Context(), subject)
		r.must(err)
		recorded := make([]entitlements, len(changes))
		for j, c := range changes {
			r.must(json.Unmarshal([]byte(c.Entitlements), &recorded[j]))
			recorded[j].version = c.Version
			if j > 0 && c.Version <= changes[j-1].Version {
				r.failf(Versions, "%s: change %d was recorded after %d", subject, c.Version, changes[j-1].Version)
			}
		}
		for _, answer := range r.answers[subject] {
			if !slices.Contains(recorded, answer) {
				r.failf(Versions, "%s was told %v at version %d, which no change records", subject, answer.access, answer.version)
			}
		}
	}
}
