package scenario

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestOnlyASignedDeliveryToAWrongAddressRaisesAnAlert(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		paid := paidNow(w, "acme", nil)
		post := func(path string) {
			want(t, "status of "+path, w.Do(w.Polar.Request(t.Context(), w.URL+path, paid)).Status, http.StatusNotFound)
		}
		well := func() bool { return apptest.Get[overview.Overview](w, "/v1/overview").Well }

		forged := w.Request("", http.MethodPost, "/webhooks/Polar", `{"type":"order.paid"}`)
		forged.Header = w.Polar.Request(t.Context(), w.URL, paid).Header
		want(t, "status of a forgery", w.Do(forged).Status, http.StatusNotFound)
		w.Do(w.Request("", http.MethodPost, "/webhooks/Polar", "{}"))
		want(t, "well after probes", well(), true)

		// Each also shows that a dismissal does not outlast the next one.
		for _, path := range []string{"/webhooks/Polar", "/webhook/polar", "/webhooks/polar/events", "/"} {
			post(path)
			w.Pass(time.Second)
			w.Dismiss(w.WantAlerts("wrong_url")[0])
		}
		post("/webhooks/Polar")
		want(t, "well", well(), false)
		want(t, "events", len(w.Events("")), 0)

		w.Pass(time.Minute)
		w.Deliver(paidNow(w, "other", nil))
		want(t, "well while the first buyer is unknown", well(), false)
		w.Dismiss(w.WantAlerts("wrong_url")[0])
		w.Deliver(paid)
		want(t, "well once dismissed", well(), true)
	})
}
