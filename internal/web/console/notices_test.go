package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestFailingNoticesAreShown(t *testing.T) {
	onlyNotices := func(w *apptest.World) {
		crm := w.Config.Pushes["crm"]
		crm.Events = []string{"subscription.past_due"}
		w.Config.Pushes["crm"] = crm
	}
	onBoth(t, func(_ *testing.T, o *operator) {
		o.Must(o.Polar.Act(books.FailRenewal, o.Buy("acme", apptest.Monthly, 1)))
		o.Flush()
		for range 3 {
			o.Pass(time.Minute)
		}
		o.get("pushes").want(http.StatusOK, "Failing", "gets only notices", "1 notice queued", "subscription.past_due", "the target answered 502")
		o.get("alerts").want(http.StatusOK, "Notices are failing")
		o.subject("acme").want(http.StatusOK, "to crm: failed 3 times")
	}, withTarget(http.StatusBadGateway), onlyNotices)
}
