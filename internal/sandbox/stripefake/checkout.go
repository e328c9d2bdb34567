package stripefake

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// The first days of two trains of the API, which sort before their versions.
const (
	dahlia = "2026-03-25"
	endive = "2026-09-30"
)

const trialField = "subscription_data[trial_period_days]"

func createSession(form url.Values, version string, desk *books.Desk) reply {
	c := books.Checkout{Minted: true, SuccessURL: form.Get("success_url"), ReturnURL: form.Get("cancel_url"), Sale: books.Sale{
		Customer: form.Get("customer"), Email: form.Get("customer_email"), Trial: time.Duration(numberIn(form, trialField)) * 24 * time.Hour,
	}}
	if form.Has("expires_at") {
		c.ExpiresAt = time.Unix(numberIn(form, "expires_at"), 0).UTC()
	}
	var badItems, badMetadata reply
	c.Items, badItems = lineItemsIn(form, desk)
	c.Metadata, badMetadata = metadataIn(form)
	if refusal := cmp.Or(badItems, badMetadata, checkFields(c, form, desk.Now), checkChoices(c, form, version)); refusal.refused() {
		return refusal
	}
	made, err := desk.OpenCheckout(c, "{CHECKOUT_SESSION_ID}")
	if err != nil {
		return invalid("", "", err.Error())
	}
	return ok(unpaidSessionOf(made, desk.Now))
}

// lineItemsIn puts those that recur first, as the books want them.
func lineItemsIn(form url.Values, desk *books.Desk) (items []books.Item, refusal reply) {
	for _, entry := range entriesIn(form, "line_items") {
		product, refusal := productIn(form, entry+"[price]", desk)
		switch quantity := numberIn(form, entry+"[quantity]"); {
		case refusal.refused():
			return nil, refusal
		case form.Has(entry+"[quantity]") && (quantity < 1 || quantity > maxQuantity):
			return nil, badQuantity(entry + "[quantity]")
		default:
			items = append(items, product.Times(max(1, quantity))...)
		}
	}
	if len(items) == 0 {
		return nil, required("line_items")
	}
	slices.SortStableFunc(items, func(a, b books.Item) int { return b.Months - a.Months })
	return items, reply{}
}

// checkFields judges each field by itself.
func checkFields(c books.Checkout, form url.Values, now time.Time) reply {
	switch life, days := c.ExpiresAt.Sub(now.Truncate(time.Second)), numberIn(form, trialField); {
	case c.SuccessURL == "":
		return required("success_url")
	case !books.IsHTTP(c.SuccessURL):
		return badURL("success_url")
	case c.ReturnURL != "" && !books.IsHTTP(c.ReturnURL):
		return badURL("cancel_url")
	case cmp.Or(form.Get("currency"), "usd") != "usd":
		return invalid("", "currency", "The prices are in usd only.")
	case c.Email != "" && !books.IsEmail(c.Email):
		return invalid("email_invalid", "customer_email", "This is not an email address.")
	case utf8.RuneCountInString(form.Get("client_reference_id")) > 200:
		return invalid("", "client_reference_id", "A client_reference_id has at most 200 characters.")
	case form.Has("expires_at") && (life < 30*time.Minute || life > 24*time.Hour):
		return invalid("", "expires_at", "A session expires after 30 minutes to 24 hours.")
	case form.Has(trialField) && (days < 1 || days > 730):
		return invalid("parameter_invalid_integer", trialField, "A trial lasts from 1 to 730 days.")
	case cmp.Or(form.Get("discounts[0][promotion_code]"), promotionID) != promotionID:
		return missing(http.StatusBadRequest, "discounts[0][promotion_code]")
	}
	return reply{}
}

// checkChoices judges what does not go together.
func checkChoices(c books.Checkout, form url.Values, version string) reply {
	recurs := slices.ContainsFunc(c.Items, func(i books.Item) bool { return i.Months > 0 })
	either := func(one, other string) reply { return invalid("", "", "Send only one of "+one+" and "+other+".") }
	switch {
	case version >= endive && len(listIn(form, "payment_method_types")) > 0:
		return invalid("parameter_unknown", "payment_method_types", "This version has no payment_method_types; leave it out.")
	case version >= dahlia && form.Get("ui_mode") == "hosted":
		return invalid("", "ui_mode", "This version calls it hosted_page, which is the default.")
	case form.Get("mode") != modes[recurs]:
		return invalid("", "mode", "The mode is subscription if a price recurs, and else payment.")
	case !recurs && len(mapIn(form, "subscription_data")) > 0:
		return invalid("", "subscription_data", "Only a subscription has subscription_data.")
	case recurs && form.Has("customer_creation"):
		return invalid("", "customer_creation", "A subscription always has a customer; leave out customer_creation.")
	case form.Has("discounts[0][promotion_code]") && form.Has("allow_promotion_codes"):
		return either("discounts", "allow_promotion_codes")
	case form.Get("managed_payments[enabled]") == "true" && form.Has("automatic_tax[enabled]"):
		return either("managed_payments", "automatic_tax")
	case form.Has("customer") && form.Has("customer_email"):
		return either("customer", "customer_email")
	case form.Has("customer") && form.Has("customer_creation"):
		return either("customer", "customer_creation")
	}
	return reply{}
}

// modes says what a session is, by whether a price of it recurs.
var modes = map[bool]string{true: "subscription", false: "payment"}

func openSessions(s books.State) (rows []books.Row) {
	for _, c := range s.Checkouts {
		if c.Payment.N == 0 {
			shown := unpaidSessionOf(c, s.Now)
			fields := map[string]string{"status": shown.Status, "payment_intent": "", "subscription": "", "customer": c.Customer}
			rows = append(rows, books.Row{ID: c.ID, Fields: fields, Time: c.Created, Show: func() any { return shown }})
		}
	}
	return rows
}

func unpaidSessionOf(c books.Checkout, now time.Time) session {
	return session{
		head: headOf("checkout.session", c.Record), Mode: modes[c.Items[0].Months > 0], Status: string(c.StatusAt(now)), PaymentStatus: "unpaid",
		URL: &c.URL, ExpiresAt: stamp(c.ExpiresAt), Metadata: c.Metadata, Customer: books.OrNull(c.Customer), Currency: c.Currency, Total: books.Total(c.Items),
	}
}
