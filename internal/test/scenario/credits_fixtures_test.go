package scenario

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

// The products of the plan "pack", of 25 credits each.
const (
	packOnce    = "pack-once"
	packMonthly = "pack-monthly"
)

// withCredits gives solo 50 credits a month, and team 100.
func withCredits(w *world) {
	w.Config.Features["credits"] = config.Feature{Type: "meter", Resets: "month"}
	w.Config.Plans["solo"].Features["credits"] = config.Limit(50)
	w.Config.Plans["team"].Features["credits"] = config.Limit(100)
	w.Config.Plans["pack"] = config.Plan{
		AddOn: true, Features: map[string]config.Value{"credits": config.Limit(25)},
		Products: map[string]config.Offers{"polar": {"once": {packOnce}, "monthly": {packMonthly}}},
	}
}

func withPlan(name string, change func(*config.Plan)) apptest.Option {
	return func(w *world) {
		plan := w.Config.Plans[name]
		change(&plan)
		w.Config.Plans[name] = plan
	}
}

func resetting(period string) apptest.Option {
	return func(w *world) { w.Config.Features["credits"] = config.Feature{Type: "meter", Resets: period} }
}

// subscribes is a subscription that began at a moment.
func (b buyer) subscribes(product string, at time.Time, overrides fields) event {
	return b.subscription("subscription.updated", product, at, merged(fields{"product_id": product, "started_at": at}, overrides))
}

// packs is one order of some packs.
func (b buyer) packs(n int, overrides fields) event {
	return b.order("order.paid", t1, merged(fields{"product_id": packOnce, "seats": n}, overrides))
}

func postUsage(w *world, subject, key, body string) apptest.Answer {
	req := w.Request(apptest.AppKey, "POST", "/v1/subjects/"+subject+"/usage", body)
	if key != "" {
		req.Header.Set("Idempotency-Key", key)
	}
	return w.Do(req)
}

// spendAs shows the answer to a spending: "true 40" is allowed with 40 left.
func spendAs(w *world, subject, key string, amount int64, more ...string) string {
	a := postUsage(w, subject, key, "{"+strings.Join(append(more, fmt.Sprint(`"feature":"credits","amount":`, amount)), ",")+"}")
	var s usage.Spending
	if a.Status != 200 || json.Unmarshal([]byte(a.Body), &s) != nil {
		return fmt.Sprint(a.Status, " ", a.Field("code"))
	}
	return fmt.Sprint(s.Allowed, " ", orNull(s.Remaining))
}

const forced = `"force":true`

func spend(w *world, subject string, amount int64, more ...string) string {
	return spendAs(w, subject, rand.Text(), amount, more...)
}

func orNull[T any](v *T) string {
	if v == nil {
		return "null"
	}
	return fmt.Sprint(*v)
}

func release(w *world, subject, fields string) string {
	a := w.Do(w.Request(apptest.AppKey, "POST", "/v1/subjects/"+subject+"/usage/release", "{"+fields+"}"))
	var r usage.Release
	if a.Status != 200 || json.Unmarshal([]byte(a.Body), &r) != nil {
		return fmt.Sprint(a.Status, " ", a.Field("code"))
	}
	return fmt.Sprint(r.Released, " back, ", orNull(r.Remaining), " left")
}

func balanceOf(w *world, subject string) usage.Balance {
	w.T.Helper()
	return apptest.Get[usage.Balance](w, "/v1/subjects/"+subject+"/usage/credits")
}

// wantBalance takes a text such as "10 of 50 used, 65 left, packs [25]".
func wantBalance(w *world, subject, text string) {
	w.T.Helper()
	b, packs := balanceOf(w, subject), []int64{}
	for _, p := range b.Packs {
		packs = append(packs, p.Remaining)
	}
	want(w.T, subject+"'s balance", fmt.Sprintf("%d of %s used, %s left, packs %v", b.Used, orNull(b.Limit), orNull(b.Remaining), packs), text)
}

func wantReset(w *world, at string) {
	w.T.Helper()
	want(w.T, "acme's reset", balanceOf(w, "acme").ResetsAt.Format("2006-01-02 15:04"), at)
}
