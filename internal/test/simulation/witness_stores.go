package simulation

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
)

// storeEvidence is what Paidup was shown of a store's purchase, beside its state. No later copy takes any of it back.
type storeEvidence struct {
	storeToken, follows              string
	hasToken, hasFollows, isReplaced odds
	// closed is set once Google has answered that the token is too old to read.
	closed bool
}

func (r *run) showStoreFacts(a *account, o *object, s shownCopy) {
	if s.storeToken != "" {
		// A token that Paidup learns later finds a purchase only once that has been read.
		o.storeToken, o.hasToken = s.storeToken, max(o.hasToken, known(s.sure && (!s.followed || r.storeTokens[s.storeToken] == yes)))
	}
	if s.follows != "" {
		o.follows, o.hasFollows = s.follows, max(o.hasFollows, known(s.sure))
	}
	if s.replaced {
		r.countIf(o.isReplaced != yes && o.believes(func(b belief) bool { return b.inForce(r.clock.Now()) }) == yes, "tokens replaced while they read as active")
		o.isReplaced = max(o.isReplaced, known(s.sure))
	}
	if s.stirs {
		o.heard = r.clock.Now()
	}
	if s.prompts {
		// Nothing in a store's answer shows that it lagged.
		o.delivered = s.at
		for i := range o.beliefs {
			o.beliefs[i].doubted = true
		}
	}
	if s.followed && s.sure && o.first.kind == "" && !o.beliefs[0].doubted {
		// It must be read, since it may have replaced yet another.
		r.Counts["tokens known only from their successor"]++
		o.beliefs[0].doubted, o.heard = true, s.at.Add(-time.Nanosecond)
	}
	r.countIf(s.status == inGrace, "copies in grace at "+a.Provider)
	r.countIf(s.status == onHold, "copies on hold at "+a.Provider)
	r.countIf(s.status == partlyRefunded, "voids of a part")
	r.countIf(s.kind == refund && s.signed(), "voids notified")
	r.countIf(s.kind == refund && !s.signed(), "voids listed")
	r.attribute(a, o, known(s.sure && s.kind != ""))
	r.attributeAll(maybe)
}

// attribute gives a purchase the owner of its store token, or of the one that it follows.
// looked says whether Paidup has looked at that one since.
func (r *run) attribute(a *account, o *object, looked odds) {
	byToken, inherited := min(o.hasToken, r.storeTokens[o.storeToken]), no
	if o.follows != "" {
		inherited = min(o.hasFollows, a.object(o.follows).owner, looked)
	}
	r.countIf(o.owner != yes && byToken != yes && inherited == yes, "owners inherited")
	o.owner = max(o.owner, byToken, inherited)
}

func (r *run) attributeAll(looked odds) {
	for _, p := range r.parts() {
		if p.at.IsStore() {
			r.attribute(p.at, p.at.object(p.ID), looked)
		}
	}
}

// unitsLeft returns what may be left of a store's order. Its reads and its voids tell of the same units.
func (o *object) unitsLeft(b belief) (all []int) {
	least, most := tally(o.refunds, succeeded, func(void *object) int64 { return void.first.amount % unlimited })
	for voided := least; voided <= most; voided++ {
		all = append(all, b.quantity)
		if voided > 0 {
			all[len(all)-1] = min(b.quantity, int(o.first.amount-voided))
		}
	}
	return distinct(all)
}

// hear takes note of a store's answer.
func (r *run) hear(a *account, req *http.Request, status int, body []byte) {
	if strings.Contains(req.URL.Path, "/v2/history/") {
		// It completes the read of a refunded order, and the fake sells none again under its id.
		return
	}
	answer := gjson.ParseBytes(body)
	r.read.copies = a.wire.answered(req.URL, status, answer)
	for i, c := range r.read.copies {
		a.object(c.id).closed = a.object(c.id).closed || c.status == gone
		// A reconciliation's reads look like any other.
		r.read.copies[i].listed, r.read.copies[i].submitted = a.reconciling && !r.submitting, r.submitting
	}
	for _, payload := range answer.Get("notificationHistory.#.signedPayload").Array() {
		n := claimsOf(payload.Str)
		id := n.Get("notificationUUID").Str
		if a.letters[id] == nil {
			// The endpoint was disabled.
			a.letters[id] = &letter{Event: books.Event{ID: id, Type: n.Get("notificationType").Str, Body: appstorefake.Body(payload.Str)}, from: a}
		}
		a.logged = append(a.logged, a.letters[id])
	}
}

// showRecovered counts as delivered whatever Paidup has taken from a store's history.
func (r *run) showRecovered(a *account) {
	for _, l := range a.logged {
		if !l.received.IsZero() {
			continue
		}
		_, err := r.paidup.app.DB.EventByKey(r.t.Context(), a.Provider, l.ID)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		r.must(err)
		r.Counts["events recovered from a store's history"]++
		l.received, r.post.acknowledged[l.ID] = r.clock.Now(), l
		r.post.unapplied = append(r.post.unapplied, l)
	}
	a.logged = nil
}

// afterWork follows background work that came to its end on a sound database.
func (r *run) afterWork(a *account) {
	r.attributeAll(yes)
	if a.reconciling {
		var runs page[reconciliation]
		r.call(http.MethodGet, "/v1/reconciliations?limit=20", &runs)
		if !slices.ContainsFunc(runs.Items, func(one reconciliation) bool { return one.Connection == a.Provider && one.FinishedAt.IsZero() }) {
			a.reconciling = false
			r.showLosses(a)
		}
	}
	if a.play != nil && r.clock.Now().Sub(a.failedAt) > longestPause {
		r.checkAcknowledged(a)
	}
}

// longestPause is past the longest that Paidup waits after a failure.
const longestPause = 16 * time.Minute

// checkAcknowledged is stricter than Google's three days, which a run can skip in one step. Whatever
// gives access is acknowledged as soon as the store can be reached.
func (r *run) checkAcknowledged(a *account) {
	for _, p := range r.parts() {
		if p.at == a && !a.play.Acknowledged(p.token) && !slices.ContainsFunc(r.mayBe(p), func(h holding) bool { return !h.gives }) {
			r.failf(Acknowledged, "%s gives access, and is not acknowledged; no call has failed since %s", short(p.ID), stamp(a.failedAt))
		}
	}
}

// checkAcknowledgement allows none of a purchase that is unpaid, has no owner or has no plan. Some are made to fail.
func (r *run) checkAcknowledgement(a *account, req *http.Request) {
	parts := r.parts()
	i := slices.IndexFunc(parts, func(p purchase) bool { return p.at == a && strings.HasSuffix(req.URL.Path, "/"+p.token+":acknowledge") })
	if i < 0 || !slices.ContainsFunc(r.mayBe(parts[i]), func(h holding) bool { return h.gives }) {
		r.failf(Acknowledged, "%s is for a purchase that gives nobody access", req.URL.Path)
	}
	r.Counts["acknowledgements"]++
	if !r.calming && !r.ending && r.chance(0.25) {
		r.Counts["acknowledgements that failed"]++
		a.api.FailNext(1, r.apiFailure(a))
	}
}

// secrets returns Google's purchase tokens, and the notifications that hold one in base64.
func (a *account) secrets() (all []string) {
	for _, p := range a.Purchases() {
		all = append(all, a.play.Tokens(p.ID)...)
	}
	for _, id := range slices.Sorted(maps.Keys(a.letters)) {
		all = append(all, gjson.GetBytes(a.letters[id].Body, "message.data").Str)
	}
	return all
}
