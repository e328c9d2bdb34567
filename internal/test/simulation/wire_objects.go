package simulation

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

func polarObject(o gjson.Result) []shownCopy {
	c := copyOf(o, cmp.Or(timeOf(o.Get("modified_at")), timeOf(o.Get("created_at"))))
	c.via, c.named = o.Get("customer.id").Str, len(o.Get("metadata").Map()) > 0
	switch {
	case o.Get("current_period_end").Exists():
		c.subscribes(o.Get("product_id"), max(o.Get("seats").Int(), 1), o.Get("started_at"), o.Get("current_period_start"), o.Get("current_period_end"))
		if o.Get("cancel_at_period_end").Bool() || o.Get("pause_at_period_end").Bool() {
			c.stopsAt, c.mayGoOn = c.periodEnd, !o.Get("cancel_at_period_end").Bool()
		}
		if c.status == pastDue {
			c.pastDueAt = timeOf(o.Get("past_due_at"))
		}
	case o.Get("billing_reason").Exists():
		c.kind, c.amount, c.madeAt = order, o.Get("total_amount").Int(), timeOf(o.Get("created_at"))
	case o.Get("revoke_benefits").Exists():
		c.kind, c.of, c.amount, c.unreadable = refund, o.Get("order_id").Str, o.Get("amount").Int()+o.Get("tax_amount").Int(), true
	case o.Get("resolved").Exists():
		c.kind, c.of = dispute, o.Get("order_id").Str
	// The customer's summary is ignored by design.
	case o.Get("email_verified").Exists() && !o.Get("active_subscriptions").Exists():
		return []shownCopy{{id: c.id, named: o.Get("external_id").Str != ""}}
	default:
		return nil
	}
	return []shownCopy{c, {id: c.via, named: o.Get("customer.external_id").Str != ""}}
}

// stripeObject finds no versions.
func stripeObject(o gjson.Result) []shownCopy {
	c := copyOf(o, time.Time{})
	c.named, c.amount = len(o.Get("metadata").Map()) > 0, o.Get("amount").Int()
	switch item, intent := o.Get("items.data.0"), o.Get("payment_intent"); o.Get("object").Str {
	case "subscription":
		c.subscribes(item.Get("price.id"), item.Get("quantity").Int(), o.Get("start_date"), item.Get("current_period_start"), item.Get("current_period_end"))
		c.stopsAt, c.final = timeOf(o.Get("cancel_at")), c.status == "canceled"
	case "checkout.session":
		if o.Get("mode").Str == "subscription" {
			return []shownCopy{{id: o.Get("subscription").Str}}
		}
		c.kind, c.status, c.amount, c.madeAt = order, o.Get("payment_status").Str, o.Get("amount_total").Int(), timeOf(o.Get("created"))
		c.charge, c.itemless = cmp.Or(intent.Str, intent.Get("id").Str), !o.Get("line_items").Exists()
		c.partial = c.itemless
	case "invoice":
		c.kind, c.amount, c.madeAt = order, o.Get("total").Int(), timeOf(o.Get("status_transitions.paid_at"))
		return c.paying(o.Get("parent.subscription_details.subscription").Str, c.madeAt, false)
	case "charge":
		c = chargeOf(intent.Str, c.amount, o.Get("amount_refunded").Int())
	case "refund", "dispute":
		c.kind, c.of, c.final = kind(o.Get("object").Str), intent.Str, c.status == failed
	default:
		return nil
	}
	return []shownCopy{c}
}

// stripeCharge follows the read of a charge, which finds its session and then adds up its refunds.
func stripeCharge(intent string, rows gjson.Result, before []shownCopy) []shownCopy {
	if len(before) == 0 {
		return []shownCopy{{id: intent, amount: rows.Get("0.amount_total").Int()}}
	}
	var sum int64
	for _, amount := range rows.Get(`#(status=="succeeded")#.amount`).Array() {
		sum += amount.Int()
	}
	return []shownCopy{chargeOf(intent, before[0].amount, sum)}
}

func chargeOf(intent string, amount, sum int64) shownCopy {
	c := shownCopy{kind: charge, id: intent, amount: amount, terms: terms{status: paid}}
	if sum > 0 && sum >= amount {
		c.status = refunded
	} else if sum > 0 {
		c.status = partlyRefunded
	}
	return c
}

var paddleAdjustments = map[string]string{"refund approved": succeeded, "chargeback approved": lost, "chargeback reversed": won, "chargeback_reverse approved": reversal}

func paddleObject(o gjson.Result) []shownCopy {
	c, custom := copyOf(o, timeOf(o.Get("updated_at"))), o.Get("custom_data")
	switch prefix, _, _ := strings.Cut(c.id, "_"); {
	case prefix == "sub":
		c.subscribes(o.Get("items.0.price.id"), o.Get("items.0.quantity").Int(), o.Get("started_at"), o.Get("current_billing_period.starts_at"), o.Get("current_billing_period.ends_at"))
		c.stopsAt, c.final = timeOf(o.Get("scheduled_change.effective_at")), c.status == "canceled"
		c.mayGoOn = !c.stopsAt.IsZero() && o.Get("scheduled_change.action").Str != "cancel"
		// A reference holds only beside its transaction's id.
		c.named = custom.Get("org_id").Exists() || custom.IsObject() && o.Get("transaction_id").Exists()
	case prefix == "txn" && c.status != "ready" && c.status != "draft":
		c.kind, c.version, c.amount, c.madeAt = order, time.Time{}, o.Get("details.totals.total").Int(), timeOf(o.Get("payments.0.captured_at"))
		c.partial, c.via = true, o.Get("customer_id").Str
		c.refundsApart, c.named = true, custom.IsObject() && !strings.HasPrefix(o.Get("origin").Str, "subscription")
		return c.paying(o.Get("subscription_id").Str, c.madeAt, c.named)
	case prefix == "ctm":
		return []shownCopy{{id: c.id}}
	case prefix == "adj":
		c.kind, c.of, c.amount = dispute, o.Get("transaction_id").Str, o.Get("totals.total").Int()
		c.status = cmp.Or(paddleAdjustments[o.Get("action").Str+" "+c.status], "pending")
		c.final = c.status == succeeded || c.status == won
		if o.Get("action").Str == "refund" {
			c.kind = refund
		}
	default:
		return nil
	}
	return []shownCopy{c}
}

func lemonSqueezyObject(o gjson.Result) []shownCopy {
	a := o.Get("attributes")
	c := copyOf(a, latest(timeOf(a.Get("created_at")), timeOf(a.Get("updated_at")), timeOf(a.Get("first_subscription_item.updated_at"))))
	c.id, c.kind, c.amount, c.madeAt = o.Get("id").Str, order, a.Get("total").Int(), timeOf(a.Get("created_at"))
	switch o.Get("type").Str {
	case "subscriptions":
		c.subscribes(a.Get("variant_id"), a.Get("first_subscription_item.quantity").Int(), a.Get("created_at"), gjson.Result{}, a.Get("renews_at"))
		c.stopsAt, c.final, c.via = timeOf(a.Get("ends_at")), c.status == "expired", a.Get("order_id").String()
	case "subscription-invoices":
		// The first is the same money as the subscription's order.
		if a.Get("billing_reason").Str == "initial" {
			mention := c.paying(a.Get("subscription_id").String(), c.version, false)[1]
			mention.initial = true
			return []shownCopy{mention}
		}
		c.id = "invoice:" + c.id
		return c.paying(a.Get("subscription_id").String(), c.version, false)
	case "orders":
		c.partial = true
	default:
		return nil
	}
	return []shownCopy{c}
}
