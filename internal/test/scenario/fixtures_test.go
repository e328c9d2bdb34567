package scenario

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const day = apptest.Day

// T1 is before T2, and so on; all are in the past.
var (
	t0 = apptest.Start.Add(-time.Hour)
	t1 = t0.Add(time.Minute)
	t2 = t0.Add(2 * time.Minute)
	t3 = t0.Add(3 * time.Minute)
)

type (
	world  = apptest.World
	event  = books.Event
	events = []books.Event
	// fields overrides parts of a body, with values of any shape, wrong ones too.
	fields = map[string]any
)

// onBoth runs a test in a new world on each database.
func onBoth(t *testing.T, test func(t *testing.T, w *world), options ...apptest.Option) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		test(t, apptest.New(t, newDatabase(t), options...))
	})
}

// buyer writes the bodies that the fake never would, with a subject, a customer
// and object ids of its own.
type buyer string

func (b buyer) customer(overrides fields) fields {
	return merged(fields{
		"id": "cus-" + b, "external_id": b, "created_at": t0, "modified_at": nil,
		"email": string(b) + "@example.com", "name": "Buyer " + b,
	}, overrides)
}

func (b buyer) subscription(eventType, name string, version any, overrides fields) event {
	return body(eventType, merged(fields{
		"id": fmt.Sprint(b, "-", name), "created_at": t0, "modified_at": version, "status": "active",
		"product_id": apptest.Monthly, "seats": 10, "customer_id": "cus-" + b, "customer": b.customer(nil),
		"current_period_start": t0, "current_period_end": apptest.Start.Add(20 * day),
	}, overrides))
}

func (b buyer) order(eventType string, version any, overrides fields) event {
	return body(eventType, merged(fields{
		"id": b + "-o", "created_at": t0, "modified_at": version, "status": "paid", "paid": true,
		"billing_reason": "purchase", "product_id": apptest.Lifetime, "seats": 25,
		"currency": "usd", "net_amount": 1000, "total_amount": 1200, "refunded_amount": 0,
		"customer_id": "cus-" + b, "customer": b.customer(nil),
	}, overrides))
}

func (b buyer) refund(name string, version time.Time, status string, amount int) event {
	return body("refund.updated", fields{
		"id": fmt.Sprint(b, "-", name), "created_at": t0, "modified_at": version, "status": status,
		"order_id": b + "-o", "customer_id": "cus-" + b, "amount": amount, "tax_amount": amount / 5,
	})
}

var refundedInFull = fields{"status": "refunded", "refunded_amount": 1000, "refunded_tax_amount": 200}

func ended(at time.Time) fields { return fields{"status": "canceled", "ends_at": at, "ended_at": at} }

func merged(base, overrides fields) fields {
	maps.Copy(base, overrides)
	return base
}

func body(eventType string, data any) event {
	text, err := json.Marshal(fields{"type": eventType, "timestamp": t0, "data": data})
	if err != nil {
		panic(err)
	}
	return raw(eventType, string(text))
}

func raw(eventType, text string) event {
	return event{ID: rand.Text(), Type: eventType, Body: []byte(text)}
}

// inEveryOrder delivers a buyer's events in each order and then all at once,
// for a new buyer each time, and checks the end.
func inEveryOrder(t *testing.T, w *world, name string, life func(buyer) events, check func(w *world, subject string)) {
	t.Helper()
	for _, order := range append(permutations(len(life("probe"))), nil) {
		b := buyer(rand.Text())
		t.Run(cmp.Or(name, "order")+fmt.Sprint(order), func(t *testing.T) {
			w, all := w.In(t), life(b)
			for _, i := range order {
				w.Deliver(all[i])
			}
			if order == nil {
				w.DeliverAtOnce(all...)
			}
			check(w, string(b))
		})
	}
}

func permutations(n int) [][]int {
	if n == 0 {
		return [][]int{{}}
	}
	var all [][]int
	for _, shorter := range permutations(n - 1) {
		for at := range n {
			all = append(all, slices.Insert(slices.Clone(shorter), at, n-1))
		}
	}
	return all
}

// only returns the queued events of one type, and loses the rest.
func only(w *world, eventType string) events {
	return slices.DeleteFunc(w.Polar.Take(), func(e event) bool { return e.Type != eventType })
}

func want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantSeatHistory(w *world, subject string, want ...int64) {
	w.T.Helper()
	if got := w.SeatHistory(subject); !slices.Equal(got, want) {
		w.T.Errorf("the changes of %s have seats %v, want %v", subject, got, want)
	}
}

func wantText(t testing.TB, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, got)
		}
	}
}
