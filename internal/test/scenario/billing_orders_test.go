package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/storefront"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAnOrderTooOldToBeListedStillUsesUpATrial(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t), func(w *world) {
		team := w.Config.Plans["team"]
		team.Trial = &config.Trial{Length: 14 * day}
		w.Config.Plans["team"] = team
	})
	trials := func() int {
		return len(apptest.Get[storefront.Billing](w, "/v1/subjects/acme/billing").TrialsAvailable)
	}
	for i := range 100 {
		w.Deliver(acme.order("order.paid", t2, fields{"id": fmt.Sprint("o-", i), "product_id": "other", "created_at": t2}))
	}
	want(t, "trials after other purchases", trials(), 1)
	w.Deliver(acme.order("order.paid", t1, fields{"id": "oldest", "created_at": t1.Add(-time.Hour)}))
	want(t, "the oldest that is listed", apptest.Get[storefront.Billing](w, "/v1/subjects/acme/billing").OneTimePurchases[99].Plan == nil, true)
	want(t, "trials after one of the plan", trials(), 0)
}
