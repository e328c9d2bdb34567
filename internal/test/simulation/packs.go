package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// configureMeter gives each plan credits, and sells the one-time product as a pack, if the climate says so.
func (r *run) configureMeter(cfg *config.Config) {
	if r.Resets == "" {
		return
	}
	cfg.Features["credits"] = config.Feature{Type: "meter", Resets: r.Resets}
	for name, credits := range map[string]int64{"free": freeCredits, "solo": soloCredits, "team": teamCredits, "extra": extraCredits} {
		if plan, ok := cfg.Plans[name]; ok {
			plan.Features["credits"] = config.Limit(credits)
		}
	}
	if r.Unmetered {
		cfg.Plans["team"].Features["credits"] = config.Unlimited()
	}
	if !r.Packs {
		return
	}
	plan := config.Plan{
		AddOn: true, Lasts: r.PackLasts, Features: map[string]config.Value{"credits": config.Limit(packCredits)}, Products: map[string]config.Offers{},
	}
	for _, a := range r.accounts {
		delete(cfg.Plans["team"].Products[a.Provider], "once")
		plan.Products[a.Provider] = config.Offers{"once": {a.Products[books.Lifetime.Key]}}
	}
	cfg.Plans["pack"] = plan
}

func (r *run) buyPack() bool {
	return r.sell(pick(r, r.accounts...), pick(r, r.subjects[0], pick(r, r.subjects...)), books.Buy, books.Sale{})
}

// assignPack moves one that has been spent of, so Paidup is sure to know it.
func (r *run) assignPack() bool {
	return slices.ContainsFunc(shuffled(r, r.purchases()), func(p purchase) bool {
		to := pick(r, r.subjects...)
		if r.spentOf(p.name()) == 0 || !r.assign(p, to) {
			return false
		}
		r.checkBalance(p.buyer)
		r.checkBalance(to)
		return true
	})
}

// rowOf finds a purchase that Paidup knows. The provider's id will not do, since two fakes may share one.
func (r *run) rowOf(p purchase) int64 {
	ref := billing.Ref{Kind: billing.Subscription, ID: p.ID}
	if p.OneTime {
		ref.Kind = billing.Order
	}
	o, err := r.paidup.app.DB.Object(r.t.Context(), p.at.Provider, ref)
	r.must(err)
	return o.ID
}

func (r *run) assign(p purchase, to string) bool {
	if to == p.buyer || !r.up() ||
		!r.callWith(http.MethodPost, "/v1/purchases/"+ids.Purchase.Format(r.rowOf(p))+"/assign", fmt.Sprintf(`{"subject":%q,"reason":"a mistake"}`, to), new(json.RawMessage)) {
		return false
	}
	r.tracef("%s goes from %s to %s", short(p.ID), p.buyer, to)
	p.at.buyers[p.ID], p.at.minted[p.ID] = to, true
	r.observeAll(Justified)
	return true
}

// grantPack makes no two at one instant, since neither would be the older.
func (r *run) grantPack(subject string) bool {
	granted, now := r.usage.granted[subject], r.clock.Now()
	if r.ending || slices.ContainsFunc(granted, func(p pack) bool { return p.since.Equal(now) }) {
		return false
	}
	p := pack{name: fmt.Sprint(subject, " grant ", len(granted)), amount: 5 + r.random.IntN(40), since: now, until: endOfTime}
	until := ""
	if r.chance(0.5) {
		p.until = now.Add(pick(r, 3*day, 45*day)).Truncate(time.Second)
		until = fmt.Sprintf(`,"until":%q`, p.until.Format(time.RFC3339))
	}
	body := fmt.Sprintf(`{"subject":%q,"feature":"credits","amount":%d,"reason":"goodwill"%s}`, subject, p.amount, until)
	if !r.callWith(http.MethodPost, "/v1/grants", body, new(json.RawMessage)) {
		return false
	}
	r.tracef("a pack is granted: %s", body)
	r.usage.granted[subject] = append(granted, p)
	return true
}
