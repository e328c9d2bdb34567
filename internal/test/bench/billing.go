package bench

import (
	"net/http"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/storefront"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/largetest"
)

// billingReads is how many reads of each kind a round times.
const billingReads = 100

// billing times the reads behind a pricing page and a billing page, on a large database.
func (r *run) billing(e engine) {
	s := newStock(r.Subjects)
	d := largetest.Live(r, e.empty(r), s.lives, apptest.WithPrices)
	d.Multiply(s.copies)
	payments := min(5000, r.Subjects)
	renewer, collector := d.Hoard(payments)
	r.printf("\nPlans and billing, %s, %d purchases; many payments are %d", e.name, s.purchases(), payments)

	plans := apptest.Get[storefront.Plans](d.World, "/v1/plans").Items
	if team := plans[len(plans)-1]; len(team.Offers[0].Prices) == 0 {
		r.Fatalf("no price is stored: %+v", team)
	}
	r.timeReads("plans", d, func() string { return "/v1/plans" })
	r.timeReads("billing", d, func() string { return "/v1/subjects/" + s.randomSubject() + "/billing" })
	for _, many := range []struct{ title, subject string }{{"billing, many renewals", renewer}, {"billing, many one-time orders", collector}} {
		path := "/v1/subjects/" + many.subject + "/billing"
		if page := apptest.Get[storefront.Billing](d.World, path).Payments; len(page.Items) < min(payments, 50) {
			r.Fatalf("%s has only %d payments", many.subject, len(page.Items))
		}
		r.timeReads(many.title, d, func() string { return path })
	}
}

func (r *run) timeReads(title string, d *largetest.Database, path func() string) {
	var milliseconds spread
	for range r.Rounds * billingReads {
		asked, start := path(), time.Now()
		a := d.Admin(http.MethodGet, asked, "")
		milliseconds = append(milliseconds, time.Since(start).Seconds()*1000)
		if a.Status != http.StatusOK {
			r.Fatalf("%s got %d %s", asked, a.Status, a.Body)
		}
	}
	slices.Sort(milliseconds)
	r.judge(title+", ms", milliseconds, under(20))
}
