package scenario

import (
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestEveryArrivalOrderEndsTheSame(t *testing.T) {
	withMetadataKey := apptest.Connection(func(c *config.Connection) { c.SubjectMetadataKey = "account" })
	onBoth(t, func(t *testing.T, w *world) {
		for _, tt := range lives {
			inEveryOrder(t, w, tt.name, tt.life, func(w *world, subject string) {
				w.WantSeats(subject, tt.seats)
				want(w.T, "purchases", len(w.Subject(subject).Purchases), tt.purchases)
			})
		}
		w.WantFinished()
	}, withMetadataKey)
}

var lives = []struct {
	name      string
	seats     int64
	purchases int
	life      func(b buyer) events
}{
	{"two events for one paid order", 25, 1, func(b buyer) events {
		return events{b.order("order.paid", t1, nil), b.order("order.paid", t1, nil)}
	}},
	{"a refund beats a paid copy with a later time", 0, 1, func(b buyer) events {
		return events{b.order("order.refunded", t1, refundedInFull), b.order("order.paid", t2, nil)}
	}},
	{"a partial refund keeps access", 25, 1, func(b buyer) events {
		return events{
			b.order("order.paid", t1, nil),
			b.order("order.refunded", t2, fields{"status": "partially_refunded", "refunded_amount": 400}),
		}
	}},
	{"an order of 0 is not taken for refunded", 25, 1, func(b buyer) events {
		return events{b.order("order.paid", nil, fields{"net_amount": 0, "total_amount": 0})}
	}},
	{"a pending order that is voided gives nothing", 0, 1, func(b buyer) events {
		return events{
			b.order("order.created", nil, fields{"status": "pending"}),
			b.order("order.updated", t1, fields{"status": "void"}),
		}
	}},
	{"refunds that add up end access before the order says so", 0, 1, func(b buyer) events {
		return events{
			b.order("order.paid", t1, nil),
			b.refund("r1", t2, "succeeded", 400), b.refund("r2", t3, "succeeded", 600),
		}
	}},
	{"a refund that failed takes nothing", 25, 1, func(b buyer) events {
		return events{
			b.order("order.paid", t1, nil),
			b.refund("r", t2, "succeeded", 1000), b.refund("r", t3, "failed", 1000),
		}
	}},
	{"a subscription's own order is no lifetime purchase", 0, 1, func(b buyer) events {
		return events{
			b.order("order.paid", t1, fields{"billing_reason": "subscription_create", "subscription_id": b + "-s"}),
			b.subscription("subscription.active", "s", t1, nil),
			b.subscription("subscription.revoked", "s", t2, ended(t2)),
		}
	}},
	{"an order of unknown billing counts through an offer named once", 25, 1, func(b buyer) events {
		return events{b.order("order.paid", t1, fields{"billing_reason": "gift"})}
	}},
	{"and through no other offer", 0, 0, func(b buyer) events {
		return events{b.order("order.paid", t1, fields{"billing_reason": "gift", "product_id": apptest.Monthly})}
	}},
	{"state decides, not the event's name", 0, 1, func(b buyer) events {
		return events{
			b.subscription("subscription.revoked", "s", t1, ended(t1)),
			b.subscription("subscription.updated", "s", t1, ended(t1)),
		}
	}},
	{"a burst makes one subscription", 10, 1, func(b buyer) events {
		return events{
			b.subscription("subscription.created", "s", nil, nil),
			b.subscription("subscription.active", "s", t1, nil),
			b.subscription("subscription.updated", "s", t1, nil),
		}
	}},
	{"a late activation cannot undo a revocation", 0, 1, func(b buyer) events {
		return events{b.subscription("subscription.revoked", "s", t2, ended(t2)), b.subscription("subscription.active", "s", t1, nil)}
	}},
	{"the last seat count stands", 60, 1, func(b buyer) events {
		return events{
			b.subscription("subscription.updated", "s", t1, fields{"seats": 50}),
			b.subscription("subscription.updated", "s", t2, fields{"seats": 20}),
			b.subscription("subscription.updated", "s", t3, fields{"seats": 60}),
		}
	}},
	{"units count like seats, and a pending update does not", 7, 1, func(b buyer) events {
		return events{b.subscription("subscription.updated", "s", t1, fields{"seats": nil, "units": 7, "pending_update": fields{"units": 2}})}
	}},
	{"no quantity counts as one", 1, 1, func(b buyer) events {
		return events{b.subscription("subscription.updated", "s", t1, fields{"seats": nil})}
	}},
	{"a tie goes to more access", 10, 1, func(b buyer) events {
		return events{b.subscription("subscription.paused", "s", t1, fields{"status": "paused"}), b.subscription("subscription.resumed", "s", t1, nil)}
	}},
	{"an unknown status removes nothing", 10, 1, func(b buyer) events {
		return events{b.subscription("subscription.active", "s", t1, nil), b.subscription("subscription.updated", "s", t2, fields{"status": "hibernating"})}
	}},
	{"a nested copy never overwrites its object", 10, 1, func(b buyer) events {
		nested := fields{"id": b + "-s", "created_at": t0, "modified_at": t3, "status": "canceled"}
		return events{
			b.subscription("subscription.active", "s", t1, nil),
			b.order("order.updated", t3, fields{"billing_reason": "subscription_cycle", "subscription_id": b + "-s", "subscription": nested}),
		}
	}},
	{"an external id that is set later reaches every purchase", 25, 2, func(b buyer) events {
		anonymous := fields{"customer": b.customer(fields{"external_id": nil})}
		return events{
			b.subscription("subscription.active", "s", t1, anonymous), b.order("order.paid", t3, anonymous),
			body("customer.updated", b.customer(fields{"modified_at": t2})),
		}
	}},
	{"an old copy still supplies the owner", 20, 1, func(b buyer) events {
		other := b.customer(fields{"external_id": "not-" + b})
		return events{
			b.subscription("subscription.created", "s", t1, fields{"customer": other, "metadata": fields{"account": b}}),
			b.subscription("subscription.updated", "s", t2, fields{"customer": other, "seats": 20}),
		}
	}},
	{"a subscription's order supplies its owner", 10, 1, func(b buyer) events {
		anonymous := b.customer(fields{"external_id": nil})
		return events{
			b.subscription("subscription.active", "s", t1, fields{"customer": anonymous}),
			b.order("order.paid", t1, fields{"customer": anonymous, "subscription_id": b + "-s", "metadata": fields{"account": b}}),
		}
	}},
	{"the newest metadata takes the purchase away from the old owner", 0, 0, func(b buyer) events {
		return events{
			b.subscription("subscription.created", "s", t1, fields{"metadata": fields{"account": b}}),
			b.subscription("subscription.updated", "s", t2, fields{"metadata": fields{"account": "not-" + b}}),
		}
	}},
}

func TestAnUpgradeNeverAddsSeatsOrLosesThem(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for name, upgrade := range map[string]func(buyer) event{
			"yearly": func(b buyer) event {
				return b.subscription("subscription.active", "y", t2, fields{"product_id": apptest.Yearly, "seats": 25})
			},
			"lifetime": func(b buyer) event { return b.order("order.paid", t2, nil) },
		} {
			inEveryOrder(t, w, name, func(b buyer) events {
				return events{
					b.subscription("subscription.active", "m", t1, nil), upgrade(b),
					b.subscription("subscription.revoked", "m", t3, ended(t3)),
				}
			}, func(w *world, subject string) {
				w.WantSeats(subject, 25)
				if seats := w.SeatHistory(subject); slices.Index(seats, 25) != len(seats)-1 || slices.Max(seats) != 25 {
					w.T.Errorf("seats went %v, want nothing above 25 or after it", seats)
				}
			})
		}
	})
}

func TestARevokedSubscriptionIsNeverBrieflyActive(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		b := buyer("acme")
		w.Deliver(b.subscription("subscription.revoked", "s", t2, ended(t2)), b.subscription("subscription.active", "s", t1, nil))
		wantSeatHistory(w, "acme", 0)
	})
}

func TestRepeatsGiveOneEventAndOnePurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		twice := buyer("twice").order("order.paid", t1, nil)
		want(t, "first outcome", w.Deliver(twice), "processed")
		w.Clock.Advance(time.Hour)
		want(t, "second answer", w.Post(twice).Body, `{"received":true,"outcome":"duplicate"}`+"\n")

		outcomes := w.DeliverAtOnce(slices.Repeat(events{buyer("fifty").order("order.paid", t1, nil)}, 50)...)
		want(t, "processed", outcomes["processed"], 1)
		want(t, "duplicates", outcomes["duplicate"], 49)

		want(t, "events", len(w.Events("")), 2)
		for _, subject := range []string{"twice", "fifty"} {
			want(t, "purchases", len(w.Subject(subject).Purchases), 1)
			wantSeatHistory(w, subject, 25)
		}
	})
}

func TestAnEventThatChangesNothingKeepsTheVersion(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		b := buyer("acme")
		want(t, "version of a subject never seen", w.Entitlements("acme").Version, 0)
		w.Deliver(b.subscription("subscription.active", "s", t1, nil))
		first := w.Entitlements("acme").Version
		want(t, "first version", first, apptest.Start.UnixMilli())

		w.Deliver(b.subscription("subscription.cycled", "s", t2, fields{"current_period_end": apptest.Start.Add(50 * day)}))
		want(t, "version after a renewal", w.Entitlements("acme").Version, first)
		w.Deliver(b.subscription("subscription.updated", "s", t3, fields{"seats": 11}))
		want(t, "version after a change in the same millisecond", w.Entitlements("acme").Version, first+1)
	})
}
