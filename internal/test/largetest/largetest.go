// Package largetest builds a large database for benchmarks.
//
// A million deliveries would take an hour. So a few hundred customers live for
// some months through the real path, and their rows are then copied with new ids.
package largetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const (
	// Lives is the number of customers in each copy. They make one purchase each.
	Lives = 200
	// Span is how long ago the first of them came. The last came just now.
	Span = Lives * step
	step = 10 * time.Hour
	// Unowned is the life whose purchase names no subject, and so has an alert.
	Unowned = 150
)

// Database is a Paidup with apptest's catalog, whose clock stands at about the
// real time. Its provider knows none of the copies, so let no time pass in it.
type Database struct {
	*apptest.World
	// Copies is how many times each life is there.
	Copies int
}

// New fills an empty database with so many purchases, rounded up to whole copies,
// and about ten events for each. Only the last two days' events have payloads.
func New(t testing.TB, database string, purchases int) *Database {
	t.Helper()
	d := Live(t, database, Lives)
	d.Multiply((purchases + Lives - 1) / Lives)
	return d
}

// Subject returns the subject of one life in one copy. Both count from 0.
func Subject(copyNumber, life int) string { return fmt.Sprintf("org-%s%d", tag(copyNumber), life) }

// Email returns the address of that subject's buyer.
func Email(copyNumber, life int) string { return Subject(copyNumber, life) + "@example.com" }

// Live fills an empty database with the one copy that is really lived: the last
// so many of its lives. The options come after its own.
func Live(t testing.TB, database string, lives int, options ...apptest.Option) *Database {
	t.Helper()
	w := apptest.New(t, database, append([]apptest.Option{startInThePast, apptest.WithToken, apptest.WithReceipts}, options...)...)
	later := map[int][]func() error{}
	w.Clock.Advance(time.Duration(Lives-lives) * step)
	for life := Lives - lives; life < Lives; life++ {
		w.Clock.Advance(step - 2*time.Minute - 2*time.Second)
		w.Polar.Tick()
		if days, act := begin(w, life); act != nil {
			at := life + int(time.Duration(days)*apptest.Day/step)
			later[at] = append(later[at], act)
		}
		for _, act := range later[life] {
			w.Must(act())
		}
		w.Flush()
		w.Settle()
	}
	return &Database{World: w, Copies: 1}
}

// Trim forgets all but each customer's last so many events, with the history and the
// changes that they wrote. Before Multiply, it makes a smaller database of as many purchases.
func (d *Database) Trim(events int) {
	d.T.Helper()
	old := fmt.Sprintf(`(SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY customer_id ORDER BY id DESC) AS age FROM events) AS e WHERE age > %d)`, events)
	for _, rows := range []string{"history WHERE event_id", "changes WHERE event_id", "payloads WHERE event_id", "events WHERE id"} {
		storetest.Exec(d.T, d.Config.Database, `DELETE FROM `+rows+` IN `+old)
	}
}

func startInThePast(w *apptest.World) {
	w.Clock.Advance(time.Now().Truncate(time.Second).Add(-Span).Sub(w.Clock.Now()))
	w.Config.PruneAfter = new(2 * apptest.Day)
	w.Polar = polarfake.New(books.Options{Seed: 1, Now: w.Clock.Now, Events: []string{
		"subscription.created", "subscription.active", "subscription.updated", "subscription.canceled", "subscription.revoked",
		"order.created", "order.paid", "order.refunded", "subscription.cycled", "customer.created", "checkout.created",
	}})
	w.API.Set(w.Polar)
}

// begin makes a life's purchase, and returns what its buyer does some days later, if anything.
func begin(w *apptest.World, life int) (days int, act func() error) {
	buyer := books.Customer{ExternalID: Subject(0, life), Email: Email(0, life), Name: fmt.Sprintf("Company %d", life)}
	if life == Unowned {
		buyer.ExternalID = ""
	}
	customer, err := w.Polar.AddCustomer(buyer)
	w.Must(err)
	seats := int64(2 + life%9)
	checkout := books.Sale{Items: books.Monthly.Times(seats), Customer: customer.ID}
	buy := func() string {
		id, err := w.Polar.Sell(checkout)
		w.Must(err)
		return id
	}

	switch life % 10 {
	case 1:
		checkout.Items = books.Yearly.Times(seats)
	case 2:
		checkout.Items = books.Solo.Times(1)
	case 3:
		checkout.Trial = 14 * apptest.Day
	case 4, 5:
		id := buy()
		return 12, func() error { return w.Polar.ChangeSeats(id, seats+5, books.BillNow) }
	case 6:
		id := buy()
		return 20, func() error { return w.Polar.Act(books.Cancel, id) }
	case 7:
		checkout.Items = books.Lifetime.Times(seats)
		order := buy()
		if life%40 != 7 {
			return 0, nil
		}
		return 5, func() error { return w.Polar.Act(books.Refund, order) }
	}
	buy()
	if life%20 != 8 {
		return 0, nil
	}
	return 3, func() error {
		_, err := w.App.Grants.Add(w.T.Context(), grant.Request{
			Subject: buyer.ExternalID, Feature: "seats", Limit: new(int64(50)), Reason: "agreed with sales",
		}, "admin", "")
		return err
	}
}
