package demo

import (
	"bytes"
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// operator is the name of the demo's admin key.
const operator = "demo"

// operatorsMonth schedules what the operator did, and what is left for them to do.
func (m *month) operatorsMonth() {
	m.grant(3, grant.Request{Plan: "team", Quantity: new(int64(5)), Until: m.on(17), Reason: "Two-week pilot"})
	m.grant(9, grant.Request{Plan: "team", Quantity: new(int64(40)), Until: m.on(9 + 365), Reason: "Annual contract, paid by invoice 1042"})
	m.grant(launchDay+1, grant.Request{Plan: "lifetime", Reason: "Winner of the launch giveaway"})
	m.grant(24, grant.Request{Feature: "projects", Limit: new(int64(10)), Until: m.on(24 + 60), Reason: "Open-source project"})

	// Two bought through a bare payment link, which names no subject. One has written in.
	m.at(m.on(11), func(context.Context) {
		c := m.nextCompany()
		s := m.subscribe(m.customer(c, ""), monthly, 0)
		m.at(m.on(12), func(ctx context.Context) {
			_, err := m.app.Ledger.Assign(ctx, ledger.Assignment{Purchase: s.ID, Subject: c.subject(), Reason: "Bought through the payment link, and wrote to support"}, operator)
			m.must(err)
		})
	})
	m.at(m.on(29), func(context.Context) { m.subscribe(m.customer(m.nextCompany(), ""), yearly, 0) })

	// One moves to yearly without cancelling monthly, and one buys what no plan names.
	m.at(m.on(6), func(context.Context) {
		twice, helped := m.newCustomer(), m.newCustomer()
		m.subscribe(twice, monthly, 0)
		m.at(m.on(27), func(context.Context) { m.subscribe(twice, yearly, 0) })
		m.at(m.on(14), func(context.Context) { m.subscribe(helped, monthly, 0) })
		m.at(m.on(28), func(context.Context) { m.buy(helped, onboarding) })
	})

	m.at(m.on(28), m.unreadableEvent)
	for _, d := range []int{8, launchDay, launchDay, launchDay + 1, 26} {
		m.at(m.on(d), m.badSignature)
	}
}

func (m *month) grant(dayOfMonth int, r grant.Request) {
	m.at(m.on(dayOfMonth), func(ctx context.Context) {
		r.Subject = m.nextCompany().subject()
		_, err := m.app.Grants.Add(ctx, r, operator, "")
		m.must(err)
	})
}

// unreadableEvent is a subscription one of whose events has a field of the wrong
// type. It keeps failing until it is abandoned; the others give access.
func (m *month) unreadableEvent(ctx context.Context) {
	m.steady()
	for _, event := range m.polar.Take() {
		if event.Type == "subscription.active" {
			event.Body = bytes.ReplaceAll(event.Body, []byte(`"cancel_at_period_end":false`), []byte(`"cancel_at_period_end":"no"`))
		}
		m.deliver(ctx, event)
	}
}

func (m *month) badSignature(ctx context.Context) {
	request := m.polar.Request(ctx, webhookPath, books.Event{ID: "forged", Body: []byte(`{"type":"order.paid"}`)})
	request.Header.Set("webhook-signature", "v1,bm90IHRoZSBzaWduYXR1cmUgb2YgdGhpcyBib2R5ISE=")
	m.serve(request, http.StatusUnauthorized)
}
