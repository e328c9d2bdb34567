package buyers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/ops/storefront"
	"github.com/paidup-dev/paidup/internal/provider"
)

var errNoURL = errors.New("public_url is not set, so a buyer could not come back from paying; set it")

// onSale returns the licensed plan that a request names, with the offers that a checkout can sell.
// Any other plan has none.
func (p *Pages) onSale(ctx context.Context, name, offer string) (plan storefront.Plan, err error) {
	revision, err := p.Ledger.Catalog(ctx)
	if err != nil || !revision.Plans[name].License {
		return plan, err
	}
	if p.URL == "" {
		return plan, errNoURL
	}
	plans, err := p.Storefront.Plans(ctx)
	i := slices.IndexFunc(plans.Items, func(plan storefront.Plan) bool { return plan.Plan == name })
	if err != nil || i < 0 {
		return plan, err
	}
	plan = plans.Items[i]
	offers := slices.DeleteFunc(plan.Offers, func(o storefront.Offer) bool { return !o.OnSale })
	plan.Offers = nil
	for _, o := range offers {
		// The first connection is the one that takes checkouts.
		if o.Connection == offers[0].Connection && (offer == "" || o.Offer == offer) {
			plan.Offers = append(plan.Offers, o)
		}
	}
	return plan, nil
}

func notOnSale() page {
	return message(http.StatusNotFound, "This is not on sale", "The link is mistyped or out of date. Go back to where you found it.")
}

// offer creates nothing, since link previews and crawlers follow links too.
func (p *Pages) offer(_ http.ResponseWriter, r *http.Request) (page, error) {
	plan, err := p.onSale(r.Context(), r.Form.Get("plan"), r.Form.Get("offer"))
	if err != nil || len(plan.Offers) == 0 {
		return notOnSale(), err
	}
	return page{title: plan.Name, body: offerView(plan, devicesOf(plan.Features[p.Licenses.Devices]), p.Receipts.HasMail), leaves: true}, nil
}

func (p *Pages) buy(w http.ResponseWriter, r *http.Request) (page, error) {
	plan, err := p.onSale(r.Context(), r.Form.Get("plan"), r.Form.Get("offer"))
	if err != nil || len(plan.Offers) != 1 {
		return notOnSale(), err
	}
	if wait := p.take(p.checkouts, r); wait > 0 {
		return tooMany(wait), nil
	}
	mine := newSecret()
	made, err := p.Shop.Create(r.Context(), checkout.Request{
		Subject: mine.subject(), Plan: plan.Plan, Offer: plan.Offers[0].Offer, Connection: plan.Offers[0].Connection,
		SuccessURL: p.URL + "thanks?checkout=" + provider.CheckoutIDPlaceholder,
	})
	if err != nil {
		return page{}, err
	}
	mine.leave(w, made.ID, strings.HasPrefix(p.URL, "https:"))
	return page{elsewhere: made.URL}, nil
}

func devicesOf(f storefront.PlanFeature) string {
	switch {
	case f.Unlimited:
		return "For any number of devices."
	case f.Limit == nil || f.PerUnit:
		return ""
	}
	return "For " + count(*f.Limit, "device") + "."
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// priceOf returns the stored price in each currency, or "" where no one number says it.
func priceOf(o storefront.Offer) string {
	var amounts []string
	for _, price := range o.Prices {
		if price.Amount == nil || price.Variable {
			return ""
		}
		amount := pricing.Format(*price.Amount, strings.ToUpper(price.Currency))
		if price.PerUnit && price.MinQuantity > 1 {
			amount += " each"
		}
		amounts = append(amounts, amount)
	}
	return strings.Join(amounts, " or ")
}

func periodOf(plan storefront.Plan, o storefront.Offer) string {
	switch {
	case o.Interval == nil:
		return o.Offer
	case *o.Interval == entitlement.OnceOffer && plan.LastsDays > 0:
		return fmt.Sprintf("Paid once, for %g days", plan.LastsDays)
	case *o.Interval == entitlement.OnceOffer:
		return "Paid once"
	case o.IntervalCount > 1:
		return "Paid every " + count(o.IntervalCount, *o.Interval)
	}
	return "Paid every " + *o.Interval
}
