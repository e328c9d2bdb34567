package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

const (
	switchType = entitlement.SwitchType
	limitType  = entitlement.LimitType
	meterType  = entitlement.MeterType
	combineMax = "max"
	combineSum = "sum"

	maxTitle = 100
	longest  = 100 * 366 * day
)

func (r *report) feature(at keyPath, f Feature) Feature {
	f.Type = r.word(at.with("type"), "feature type", f.Type, switchType, limitType, meterType)
	switch {
	case f.Type == meterType:
		f.Resets = r.word(at.with("resets"), "period", f.Resets, "day", "week", "month", "year", "never")
	case f.Resets != "" && (f.Type == switchType || f.Type == limitType):
		r.addf(at.with("resets"), `applies only to meters; remove it, or set type = "meter"`)
	}
	switch {
	case f.Type == limitType || f.Type == meterType:
		f.Combine = r.word(at.with("combine"), "way to combine limits", cmp.Or(f.Combine, combineMax), combineMax, combineSum)
	case f.Type == switchType && f.Combine != "":
		r.addf(at.with("combine"), `applies only to limits; remove it, or set type = "limit"`)
	}
	return f
}

// plan checks p against the features and connections of c, already checked.
func (r *report) plan(at keyPath, p Plan, c Config) Plan {
	for _, name := range sortedKeys(p.Features) {
		at := at.with("features", name)
		if feature, ok := declared(r, at, "features", c.Features); ok {
			r.value(at, p.Features[name], feature, p.Default)
		}
	}
	products := make(map[string]Offers, len(p.Products))
	for _, name := range sortedKeys(p.Products) {
		at := at.with("products", name)
		declared(r, at, "connections", c.Connections)
		products[name] = named(r, at, p.Products[name], r.offer)
	}
	p.Features, p.FeaturesLast, p.Products = maps.Clone(p.Features), maps.Clone(p.FeaturesLast), products
	p.Trial = r.trial(at.with("trial"), p)
	r.terms(at, p)
	switch {
	case !isOneLine(p.Name) || utf8.RuneCountInString(p.Name) > maxTitle:
		r.addf(at.with("name"), "must be one line of at most %d characters", maxTitle)
	case p.Default && p.AddOn:
		r.addf(at.with("addon"), "the default plan is what add-ons add to; remove one of the two keys")
	case p.Group != "":
		r.name(at.with("group"), p.Group)
	}
	return p
}

func (r *report) trial(at keyPath, p Plan) *Trial {
	switch {
	case p.Trial == nil:
		return nil
	case p.Default || p.AddOn:
		r.addf(at, "the default plan and add-ons have no trial; remove it")
	case p.Trial.Length <= 0 || p.Trial.Length > longest:
		r.addf(at.with("length"), `must be more than 0 and at most 100 years; write it like "14d"`)
	case p.Trial.Quantity < 0:
		r.addf(at.with("quantity"), "must be 1 or more")
	}
	return &Trial{p.Trial.Length, max(p.Trial.Quantity, 1)}
}

func (r *report) terms(at keyPath, p Plan) {
	check := func(at keyPath, length, most time.Duration, beyond string) {
		switch {
		case p.Default:
			r.addf(at, "the default plan is held without a purchase, so it has no end; remove this")
		case length <= 0 || length > most:
			r.addf(at, `must be more than 0 and no longer than %s; write it like "365d"`, beyond)
		}
	}
	most, beyond := longest, "100 years"
	if p.Lasts != 0 {
		check(at.with("lasts"), p.Lasts, most, beyond)
		most, beyond = p.Lasts, "the plan lasts"
	}
	for _, name := range sortedKeys(p.FeaturesLast) {
		if _, given := p.Features[name]; !given {
			r.addf(at.with("features_last", name), "is not one of this plan's features; add it there, or remove this")
		}
		check(at.with("features_last", name), p.FeaturesLast[name], most, beyond)
	}
}

// declared looks up the name that ends at in a section, and reports it if it dangles.
func declared[T any](r *report, at keyPath, section string, entries map[string]T) (T, bool) {
	name := at[len(at)-1]
	entry, ok := entries[name]
	if !ok && !r.isUnread(keyPath{section}) {
		remedy := fmt.Sprintf("add %s, or remove this", keyPath{section, name})
		if meant := nearest(name, sortedKeys(entries)); meant != "" {
			remedy = fmt.Sprintf("did you mean %q?", meant)
		}
		r.addf(at, "is not one of the %s; %s", section, remedy)
	}
	return entry, ok
}

func (r *report) value(at keyPath, v Value, f Feature, inDefault bool) {
	switch {
	case v == Value{}:
	case f.Type == switchType && v.kind != switchValue:
		r.addf(at, "is a switch; use true or false")
	case (f.Type == limitType || f.Type == meterType) && v.kind == switchValue:
		r.addf(at, `is a %s; use a whole number, "unlimited" or "quantity"`, f.Type)
	case v.count < 0:
		r.addf(at, `%d is negative; use 0 or more, or "unlimited"`, v.count)
	case v.kind == quantityValue && inDefault:
		r.addf(at, `the default plan is held without a purchase, so it has no "quantity"; use a whole number`)
	}
}

func (r *report) offer(at keyPath, ids []string) []string {
	// "Once" would pass for a free name, and its orders would give no access.
	if name := at[len(at)-1]; name != entitlement.OnceOffer && strings.EqualFold(name, entitlement.OnceOffer) {
		r.addf(at, "only %q in lower case marks a one-time product; write it so, or choose another name", entitlement.OnceOffer)
	}
	if len(ids) == 0 {
		r.addf(at, "has no product id; add one, or remove the offer")
	}
	for i, id := range ids {
		switch trimmed := strings.TrimSpace(id); {
		case trimmed == "":
			r.addf(at, "%sis empty; copy the id from the provider's dashboard", entryOf(i, len(ids)))
		case trimmed != id || !isOneLine(id):
			r.addf(at, "%q has white space around it or a control character; remove that", id)
		}
	}
	return slices.Clone(ids)
}

func (r *report) oneDefault(plans map[string]Plan) {
	var first keyPath
	for _, name := range inFileOrder(r, keyPath{"plans"}, plans) {
		switch at := (keyPath{"plans", name}); {
		case !plans[name].Default:
		case first == nil:
			first = at
		default:
			r.addf(at.with("default"), "%s is the default already; keep one default plan", first)
		}
	}
}

// distinctProducts makes sure that a product sells one plan through one offer.
func (r *report) distinctProducts(plans map[string]Plan) {
	type product struct{ connection, id string }
	offers := map[product]keyPath{}
	for _, plan := range inFileOrder(r, keyPath{"plans"}, plans) {
		for _, connection := range sortedKeys(plans[plan].Products) {
			in := keyPath{"plans", plan, "products", connection}
			ids := plans[plan].Products[connection]
			for _, offer := range inFileOrder(r, in, ids) {
				for _, id := range ids[offer] {
					if first, taken := offers[product{connection, id}]; taken {
						r.addf(in.with(offer), "%q is already listed under %s; list each product once", id, first)
					} else if id != "" {
						offers[product{connection, id}] = in.with(offer)
					}
				}
			}
		}
	}
}
