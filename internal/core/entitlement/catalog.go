// Package entitlement holds the catalog, and resolves a subject's purchases
// into features. It is pure: no I/O, and time is passed in.
package entitlement

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/notice"
)

// OnceOffer is the offer name that marks its products as one-time purchases.
const OnceOffer = "once"

// Catalog is everything in the configuration that decides access. It is stored
// by revision, so its JSON form is a storage format.
type Catalog struct {
	Features map[string]Feature `json:"features"`
	Plans    map[string]Plan    `json:"plans"`
	// Default names the plan that every subject has at least, or is empty.
	Default     string                `json:"default,omitempty"`
	Connections map[string]Connection `json:"connections"`
	// Targets names who is pushed every change. It is here so that a replica or a
	// command with another configuration queues the same pushes.
	Targets []string `json:"targets,omitempty"`
	// Notices is here for the same reason.
	Notices notice.Targets `json:"notices,omitempty"`
	// MailsKeys is set where a plan has License and there is mail to send its keys with.
	MailsKeys bool `json:"mails_keys,omitempty"`
}

// Feature is a switch, a limit or a meter.
type Feature struct {
	// Limit is set for a meter too, whose allowance is given as a limit is.
	Limit bool `json:"limit,omitempty"`
	// Sum adds up the limits of several purchases; otherwise the highest counts.
	Sum bool `json:"sum,omitempty"`
	// Resets is set only for a meter.
	Resets Period `json:"resets,omitempty"`
}

// The types of feature.
const (
	SwitchType = "switch"
	LimitType  = "limit"
	MeterType  = "meter"
)

// IsMeter reports whether the feature is spent.
func (f Feature) IsMeter() bool { return f.Resets != "" }

// Type returns the word that the configuration has for the feature.
func (f Feature) Type() string {
	switch {
	case f.IsMeter():
		return MeterType
	case f.Limit:
		return LimitType
	}
	return SwitchType
}

// Describe returns the type in words, with a meter's period.
func (f Feature) Describe() string {
	switch {
	case f.Resets == Never:
		return "meter that never resets"
	case f.IsMeter():
		return "meter that resets each " + string(f.Resets)
	}
	return f.Type()
}

// Plan gives features.
type Plan struct {
	Features map[string]Value `json:"features"`
	// Name is for people.
	Name string `json:"name,omitempty"`
	// Group holds plans of which a subject needs just one. It guards selling, never access.
	Group string `json:"group,omitempty"`
	// AddOn gives its values times its quantity, on top of all other plans.
	AddOn bool  `json:"addon,omitempty"`
	Trial Trial `json:"trial,omitzero"`
	// License marks a plan whose buyers get a key, and need no account.
	// Keys are mailed for purchases from LicenseSince, which is set as ReceiptsSince is.
	License      bool      `json:"license,omitempty"`
	LicenseSince time.Time `json:"license_since,omitzero"`
	// Lasts and FeaturesLast end what a one-time purchase gives, that long after its payment.
	Lasts        time.Duration            `json:"lasts,omitempty"`
	FeaturesLast map[string]time.Duration `json:"features_last,omitempty"`
}

// Trial is one that needs no provider. A plan with none has the zero Trial.
type Trial struct {
	Length   time.Duration `json:"length"`
	Quantity int64         `json:"quantity"`
}

// GroupOf returns "group NAME" or, for a plan with none, the plan's own name.
func (c *Catalog) GroupOf(plan string) string {
	if group := c.Plans[plan].Group; group != "" {
		return "group " + group
	}
	return plan
}

// Value is what a plan gives of one feature. The zero Value gives nothing.
type Value struct {
	// Count is a limit, or 1 for a switch that is on.
	Count     int64 `json:"count,omitempty"`
	Unlimited bool  `json:"unlimited,omitempty"`
	// Quantity takes the limit from the number of seats or units bought.
	Quantity bool `json:"quantity,omitempty"`
}

// Connection is a provider account, with its access rules and its products.
type Connection struct {
	Provider string        `json:"provider"`
	Mode     string        `json:"mode"`
	Rules    billing.Rules `json:"rules,omitzero"`
	// Products maps the provider's product ids to what they sell.
	Products map[string]Offer `json:"products"`
	// Receipts are due for payments made from ReceiptsSince, which is set when the
	// catalog that turns them on is stored.
	Receipts      bool      `json:"receipts,omitempty"`
	ReceiptsSince time.Time `json:"receipts_since,omitzero"`
}

// Offer is one way to buy a plan.
type Offer struct {
	Plan string `json:"plan"`
	Name string `json:"name"`
}

// OfferOf returns what an item of a purchase sells: by its price, or else by its product.
func (c Connection) OfferOf(kind billing.Kind, item billing.Item) (Offer, bool) {
	if offer, ok := c.Products[item.Price]; ok {
		return offer, true
	}
	offer, ok := c.Products[item.Product]
	// A recurring product's one-time price is a fee, and must not give its plan for life.
	if kind == billing.Order && item.Price != "" && (offer.Name == "monthly" || offer.Name == "yearly") {
		return Offer{}, false
	}
	return offer, ok
}

// IsPurchase reports whether an object can give access by itself. An order can
// only once it is known to be one-time: a subscription's payment must not
// outlive the subscription.
func (c Connection) IsPurchase(o *billing.Object) bool {
	switch {
	case !o.Known():
		return false
	case o.Kind != billing.Order:
		return o.Kind == billing.Subscription
	case o.Facts.Billing != "":
		return o.Facts.Billing.Once()
	}
	return slices.ContainsFunc(o.Items(), func(item billing.Item) bool {
		offer, _ := c.OfferOf(o.Kind, item)
		return offer.Name == OnceOffer
	})
}

// Plans returns the plans that a purchase's items map to, in order.
func (c Connection) Plans(o *billing.Object) []string {
	plans := map[string]bool{}
	for _, item := range o.Held() {
		if offer, ok := c.OfferOf(o.Kind, item); ok {
			plans[offer.Plan] = true
		}
	}
	return slices.Sorted(maps.Keys(plans))
}

// MainPlan returns the plan of a purchase's first item that is no add-on, or else that of its
// first add-on. It is empty where no plan names any item.
func (c *Catalog) MainPlan(connection string, o *billing.Object) (main string) {
	for _, item := range o.Held() {
		offer, ok := c.Connections[connection].OfferOf(o.Kind, item)
		if ok && !c.Plans[offer.Plan].AddOn {
			return offer.Plan
		}
		main = cmp.Or(main, offer.Plan)
	}
	return main
}

// Runs reports whether an object is a purchase that would give access at a moment, if it had
// an owner and a plan.
func (c Connection) Runs(o *billing.Object, now time.Time) bool {
	return c.IsPurchase(o) && o.Access(c.Rules, now).Granted
}

// Serves reports whether a purchase gives its owner a plan at a moment.
func (c Connection) Serves(o *billing.Object, now time.Time) bool {
	return o.Access(c.Rules, now).Granted && len(c.Plans(o)) > 0
}

// Unmapped returns the products of a purchase that no plan names.
func (c Connection) Unmapped(o *billing.Object) []string {
	var products []string
	for _, item := range o.Held() {
		if _, ok := c.OfferOf(o.Kind, item); !ok {
			products = append(products, item.ID())
		}
	}
	return products
}
