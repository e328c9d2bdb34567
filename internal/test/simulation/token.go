package simulation

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// An ending is when something is due to end, within bounds. A renewal is no end.
type ending struct{ earliest, latest time.Time }

func (e ending) String() string { return stamp(e.earliest) + " to " + stamp(e.latest) }

// allows reports whether a time in a token is the end, or else the cutoff where that comes first.
func (e ending) allows(at, cutoff time.Time) bool {
	capped := func(t time.Time) int64 { return min(t.Unix(), cutoff.Unix()) }
	return capped(e.earliest) <= capped(at) && capped(at) <= capped(e.latest)
}

// endOf is the end of a subscription under one belief. Where the provider does not date a
// failed payment, its grace may end at any time.
func (r *run) endOf(b belief) ending {
	end := cmp.Or(b.stopsAt, endOfTime)
	switch graceEnd := b.pastDueAt.Add(r.Grace); {
	case b.status != pastDue || r.Grace == 0:
	case b.pastDueAt.IsZero():
		return ending{r.clock.Now(), end}
	case graceEnd.Before(end):
		end = graceEnd
	}
	return ending{end, end}
}

// lastEnd is when the last of some plans ends. A one-time purchase of the team plan lasts for the term.
func (r *run) lastEnd(giving []holding, term time.Duration, plans ...string) (last ending) {
	var termsEnd time.Time
	for _, h := range giving {
		if !slices.Contains(plans, h.plan) {
			continue
		}
		if !h.paidAt.IsZero() && term != 0 {
			termsEnd = latest(termsEnd, h.paidAt).Add(term)
			h.ends = ending{termsEnd, termsEnd}
		}
		last = ending{latest(last.earliest, h.ends.earliest), latest(last.latest, h.ends.latest)}
	}
	return last
}

// checkToken verifies a token by the published keys, and holds its claims to one of some sets of purchases.
func (r *run) checkToken(subject, device string, v keyVerdict, sets [][]holding) {
	var published jose.JSONWebKeySet
	var says entitlements
	var claims struct {
		jwt.Claims
		Device   string             `json:"device"`
		Features map[string]feature `json:"features"`
	}
	token, err := jwt.ParseSigned(v.Token, []jose.SignatureAlgorithm{jose.EdDSA})
	if err == nil && r.call(http.MethodGet, "/.well-known/jwks.json", &published) {
		err = token.Claims(published, &claims, &says)
	}
	now, expires := r.clock.Now(), claims.Expiry.Time().UTC()
	answer, _ := r.ask(subject)
	if err != nil || claims.Subject != subject || claims.Device != device || claims.IssuedAt.Time().Unix() != now.Unix() || says != answer || *v.Entitlements != answer {
		r.failf(Keyed, "%s has %v at version %d, and the token for %s says %+v at version %d: %v", subject, answer.access, answer.version, device, claims, says.version, err)
	}
	cutoff, withDevices := now.Add(r.TokenLifetime), []string{"team", "extra"}
	if r.Licensed {
		withDevices = append(withDevices, "solo")
	}
	proEnds := cmp.Or(claims.Features["pro"].Until, endOfTime)
	var due []string
	right := slices.ContainsFunc(sets, func(held []holding) bool {
		giving := r.giving(subject, held)
		has, devices, pro := r.accessBy(subject, held), r.lastEnd(giving, r.seatsTerm(), withDevices...), r.lastEnd(giving, r.Lasts, "team", "solo")
		due = append(due, fmt.Sprintf("%v with devices until %v and pro until %v", has, devices, pro))
		return has == says.access && devices.allows(expires, cutoff) && (!says.Pro || pro.allows(proEnds, expires))
	})
	if !right || expires.After(cutoff) {
		r.failf(Keyed, "the token of %s gives %v and expires at %s, with pro until %s; its lifetime ends at %s, and the subject has one of %q",
			subject, says.access, stamp(expires), stamp(proEnds), stamp(cutoff), due)
	}
	r.countIf(expires.Unix() < cutoff.Unix(), "tokens that end with their devices")
	r.countIf(says.Pro && proEnds.Before(expires), "tokens that outlast a feature")
	r.countIf(slices.ContainsFunc(r.purchases(), func(p purchase) bool {
		return r.owns(subject, p) && p.InForce && p.PeriodEnd.After(now) && p.PeriodEnd.Before(expires)
	}), "tokens that outlast a renewal date")
}
