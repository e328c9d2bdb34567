package simulation

import (
	"net/http"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	issuer "github.com/paidup-dev/paidup/internal/usage"
)

const (
	// soloDevices is what a licensed solo plan gives. Devices are the holders of seats.
	soloDevices = 2
	// maxSubjects bounds how many purchases get their own subject watched, since each is checked at every step.
	maxSubjects = 4
)

// keyUses are what the seller and buyers' programs do with licence keys, between the turns.
var keyUses = []move{
	usedBy("issue a subject's key", 2, (*run).issueKey),
	{name: "issue a purchase's key", weight: 10, needsLicense: true, do: (*run).keyPurchase},
	usedWithKey("revoke a key", 1, (*run).revokeKey),
	usedWithKey("assign a purchase that has a key", 3, (*run).assignKeyed),
	calls("activate a device", 10, activate, false),
	calls("replace a device", 4, activate, true),
	calls("validate a device", 6, validate, false),
	calls("deactivate a device", 2, deactivate, false),
	usedWithKey("mistype a key", 1, func(r *run, k *licenseKey) bool {
		return r.program(&licenseKey{Key: k.Key + "7"}, call{action: pick(r, activate, validate, deactivate), Device: r.someHolder()})
	}),
}

// A licenseKey with no ID was never issued.
type licenseKey struct {
	ID, Key string
	// subject is the owner now, and purchase the name of the one that it came with, if any.
	subject, purchase string
	revoked           bool
	// restarts is how many there had been when it was issued.
	restarts int
}

func (k *licenseKey) devices() limitOf { return limitOf{k.subject, "seats"} }

// usedWithKey mostly passes over a revoked key, which has one answer to everything.
func usedWithKey(name string, weight int, do func(*run, *licenseKey) bool) move {
	return move{name: name, weight: weight, do: func(r *run) bool {
		return slices.ContainsFunc(shuffled(r, r.keys), func(k *licenseKey) bool { return (!k.revoked || r.chance(0.1)) && do(r, k) })
	}}
}

// chooseKeys gives keys to some seeds with the full catalog, and licensed plans to some with the plain one.
func (r *run) chooseKeys(seed uint64) {
	r.Licensed = seed%12 == 5 && !r.Stores
	if r.Licensed || seed%12 == 6 {
		r.byLuck(func() { r.TokenLifetime = pick(r, 5*day, 45*day, 400*day) })
	}
}

func (r *run) configureKeys(cfg *config.Config) {
	if r.TokenLifetime != 0 {
		cfg.Licenses = config.Licenses{Devices: "seats", SigningKeys: []string{apptest.SigningKey("first")}, TokenLifetime: r.TokenLifetime, Seller: "Acme"}
	}
	if r.Licensed {
		solo, team := cfg.Plans["solo"], cfg.Plans["team"]
		solo.License, team.License, solo.Features["seats"] = true, true, config.Limit(soloDevices)
		cfg.Plans["solo"], cfg.Plans["team"] = solo, team
	}
}

// useKeys makes a few moves, if the run has keys.
func (r *run) useKeys() {
	if r.TokenLifetime == 0 || !r.up() {
		return
	}
	r.byLuck(func() {
		for range pick(r, 1, 2, 3, 4) {
			r.play(keyUses)
		}
	})
}

// checkKeys tries each key once more, on its oldest device.
func (r *run) checkKeys() {
	for _, k := range r.keys {
		if held := r.usage.holders[k.devices()]; len(held) > 0 {
			r.program(k, call{action: validate, Device: held[0].ID})
			r.checkHolders(k.devices())
		}
	}
}

// issueKey mostly waits until the subject has devices to give.
func (r *run) issueKey(subject string) bool {
	k := &licenseKey{subject: subject, restarts: r.Counts["restarts"]}
	if len(r.keys) > maxSubjects || slices.Max(r.limits(k.devices())) == 0 && r.chance(0.95) {
		return false
	}
	status := r.answer(request{method: http.MethodPost, path: "/v1/subjects/" + subject + "/license-keys"}, k)
	if status != http.StatusCreated {
		r.failf(Keyed, "issuing a key for %s gets %d", subject, status)
	}
	r.keys = append(r.keys, k)
	return true
}

// keyPurchase gives a key to a purchase that Paidup is sure to know, as its mail would. Only here
// do the judges learn the name of a purchase's own subject, which they watch from then on.
func (r *run) keyPurchase() bool {
	return !r.broken() && slices.ContainsFunc(shuffled(r, r.purchases()), func(p purchase) bool {
		own := !p.at.minted[p.ID]
		if own && len(r.subjects) == maxSubjects || r.hasKey(p) && r.chance(0.97) || slices.Contains(r.mayBe(p), holding{}) {
			return false
		}
		row := r.rowOf(p)
		shown, err := r.paidup.app.Ledger.Purchase(r.t.Context(), ids.Purchase.Format(row))
		r.must(err)
		issued, err := r.paidup.app.Licenses.IssueFor(r.t.Context(), row, issuer.NewKey(), "simulation", "")
		r.must(err)
		r.tracef("%s is %s's, and gets the key %s", short(p.ID), shown.Subject, issued.ID)
		fresh := strings.HasPrefix(shown.Subject, "license_") && !slices.Contains(r.subjects, shown.Subject)
		if own && !fresh || !own && shown.Subject != p.buyer {
			r.failf(Keyed, "%s of %s is %q's; it should have a subject of its own: %t", short(p.ID), p.buyer, shown.Subject, own)
		}
		if own {
			r.Counts["purchases with a subject of their own"]++
			r.subjects, p.at.buyers[p.ID], p.at.minted[p.ID] = append(r.subjects, shown.Subject), shown.Subject, true
		}
		r.keys = append(r.keys, &licenseKey{ID: issued.ID, Key: string(issued.Key), subject: shown.Subject, purchase: p.name(), restarts: r.Counts["restarts"]})
		return true
	})
}

func (r *run) hasKey(p purchase) bool {
	return slices.ContainsFunc(r.keys, func(k *licenseKey) bool { return k.purchase == p.name() })
}

func (r *run) revokeKey(k *licenseKey) bool {
	if r.chance(0.7) {
		return false
	}
	status := r.answer(request{method: http.MethodDelete, path: "/v1/license-keys/" + k.ID}, nil)
	if status != http.StatusNoContent {
		r.failf(Keyed, "revoking %s gets %d", k.ID, status)
	}
	k.revoked = true
	return true
}

func (r *run) buyLicense() bool {
	return len(r.subjects) < maxSubjects && r.sell(pick(r, r.accounts...), pick(r, r.subjects...), books.Buy, books.Sale{})
}

// refundKeyed waits until the key's subject has another purchase, which must not keep the key working.
func (r *run) refundKeyed() bool {
	return slices.ContainsFunc(shuffled(r, r.purchases()), func(p purchase) bool {
		another := func(o purchase) bool { return o.InForce && o.name() != p.name() && r.owns(p.buyer, o) }
		return p.OneTime && r.hasKey(p) && slices.ContainsFunc(r.purchases(), another) && r.can(p.at, books.Refund) && r.do(p.at, books.Refund, p.ID)
	})
}

// assignKeyed moves a purchase, and expects its keys and the devices that they activated to go
// with it. A device keeps its age, unless the new owner has it already.
func (r *run) assignKeyed(k *licenseKey) bool {
	purchases, from, to := r.purchases(), k.devices(), limitOf{pick(r, r.subjects...), "seats"}
	i := slices.IndexFunc(purchases, func(p purchase) bool { return p.name() == k.purchase })
	if i < 0 || len(r.usage.holders[from]) == 0 || !r.assign(purchases[i], to.subject) {
		return false
	}
	for _, other := range r.keys {
		if other.purchase == k.purchase {
			other.subject = to.subject
		}
	}
	var staying []holder
	for _, h := range r.usage.holders[from] {
		if h.purchase != k.purchase {
			r.Counts["devices that stay with their subject"]++
			staying = append(staying, h)
		} else if placeOf(r.usage.holders[to], h.ID) < 0 {
			r.Counts["devices that follow their purchase"]++
			r.usage.holders[to] = append(r.usage.holders[to], h)
		}
	}
	r.usage.holders[from] = staying
	slices.SortFunc(r.usage.holders[to], func(a, b holder) int { return a.age - b.age })
	r.checkHolders(from)
	r.checkHolders(to)
	return true
}
