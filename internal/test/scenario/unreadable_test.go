package scenario

import (
	"testing"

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
