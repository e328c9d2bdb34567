package scenario

import (
	"fmt"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestTheBuyerOfAnUnreadableEventIsFoundAndErased(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		found := func(text string) int {
			return len(apptest.Get[ids.Page[explain.Match]](w, "/v1/search?q="+text).Items)
		}
		payload := func() string { return string(apptest.Get[inbox.Event](w, "/v1/events/"+w.Events("")[0].ID).Payload) }

		w.Deliver(paidNow(w, "acme", fields{"total_amount": "1200"}))
		w.WantAlerts("failing_events")
		want(t, "matches", found("acme@example.com"), 1)
		wantText(t, "the payload", payload(), "acme@example.com")

		w.Admin("POST", "/v1/subjects/acme/erase", "")
		w.Pass(day)
		want(t, "matches after erasure", found("acme@example.com"), 0)
		wantNoSecrets(w, payload(), "acme@example.com")

		// The same holds where the erasure came first.
		w.Admin("POST", "/v1/subjects/gone/erase", "")
		w.Deliver(paidNow(w, "gone", fields{"total_amount": "1200"}))
		want(t, "matches of an erased subject's buyer", found("gone@example.com"), 0)
		wantNoSecrets(w, payload(), "gone@example.com")
	})
}

func TestAnUnreadableEventIsFoundAndErasedByWhatItNames(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unreadable := func(b buyer, subject any) event {
			return paidNow(w, b, fields{"total_amount": "1200", "customer": b.customer(fields{"external_id": nil}), "metadata": fields{"user": subject, "team": "red"}})
		}
		found := func(text string) string {
			return fmt.Sprint(apptest.Get[ids.Page[explain.Match]](w, "/v1/search?q="+text).Items)
		}
		explained := func(who string) string {
			return apptest.Get[explain.Explanation](w, "/v1/subjects/"+who+"/explanation").Summary
		}
		payload := func() string { return string(apptest.Get[inbox.Event](w, "/v1/events/"+w.Events("")[0].ID).Payload) }

		w.Deliver(unreadable("jo", 42))
		for _, text := range []string{"42", "jo-o"} {
			wantText(t, "the matches", found(text), "42", "could not be applied")
			wantText(t, "the summary", explained(text), "42 has", "1 event about their buyer could not be applied")
		}
		want(t, "matches of other metadata", found("red"), "[]")
		erase(w, "red")
		wantText(t, "the payload", payload(), "jo@example.com")
		erase(w, "42")
		wantNoSecrets(w, payload(), "jo@example.com")
		wantText(t, "the summary", explained("jo@example.com"), "heard nothing")

		w.Deliver(unreadable("al", "42"))
		wantNoSecrets(w, payload(), "al@example.com")

		w.Deliver(unreadable("nameless", nil))
		wantText(t, "the summary", explained("nameless-o"), "no subject", "1 event about their buyer")

		// Metadata that could not be applied does not outweigh a purchase that has an owner.
		w.Deliver(paidNow(w, "beta", nil), unreadable("beta", "42"))
		erase(w, "42")
		wantText(t, "the matches", found("beta@example.com"), "beta")
	}, apptest.Connection(func(c *config.Connection) { c.SubjectMetadataKey = "user" }))
}
