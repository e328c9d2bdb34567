package demo

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// launchDay is the day of the month on which the seller's product is in the news.
const launchDay = 18

// company is the name of a made-up buyer.
type company string

func (c company) subject() string { return strings.ReplaceAll(strings.ToLower(string(c)), " ", "-") }

func (c company) email() string { return c.subject() + "@example.com" }

func companies(random *rand.Rand) []company {
	var all []company
	for first := range strings.FieldsSeq(`Alder Basalt Canopy Cobalt Driftwood Ember Fjord Glacier Harbor Indigo
		Kestrel Lantern Meadow Nimbus Orchard Pebble Quartz Saffron Tundra Umber Vellum Zephyr`) {
		for second := range strings.FieldsSeq("Labs Studio Analytics Robotics Freight Health Games Press") {
			all = append(all, company(first+" "+second))
		}
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func (m *month) nextCompany() company {
	next := m.companies[0]
	m.companies = m.companies[1:]
	return next
}

// customer registers a company at Polar, under the application's id for it or under none.
func (m *month) customer(c company, externalID string) string {
	added, err := m.polar.AddCustomer(books.Customer{ExternalID: externalID, Name: string(c), Email: c.email()})
	m.must(err)
	return added.ID
}

func (m *month) newCustomer() string {
	c := m.nextCompany()
	return m.customer(c, c.subject())
}

func (m *month) subscribe(customer, product string, trial time.Duration) books.Subscription {
	seats := []int64{2, 3, 3, 4, 5, 5, 6, 8, 10, 12, 20}
	created, err := m.polar.Sell(books.Sale{Items: books.Product{Key: product}.Times(seats[m.random.IntN(len(seats))]), Customer: customer, Trial: trial})
	m.must(err)
	return m.polar.Subscription(created)
}

func (m *month) buy(customer, product string) string {
	order, err := m.polar.Sell(books.Sale{Items: books.Product{Key: product}.Times(1), Customer: customer})
	m.must(err)
	return order
}

// after schedules an action at Polar for about so many days from now.
func (m *month) after(days int, act func() error) {
	m.at(m.clock.Now().Add(time.Duration(days)*day+m.upTo(3*time.Hour)), func(context.Context) { m.must(act()) })
}

// earlyCustomers subscribed before Paidup was installed. Its first reconciliation
// finds them, and their renewals fall within the month.
func (m *month) earlyCustomers() {
	m.polar.DisableEndpoint()
	defer m.polar.EnableEndpoint()
	for i := range 12 {
		m.clock.advance(m.on(2*i - 26))
		s := m.subscribe(m.newCustomer(), monthly, 0)
		switch i {
		case 3:
			m.at(s.PeriodEnd, func(context.Context) {
				m.must(m.polar.Act(books.FailRenewal, s.ID))
				m.after(2, func() error { return m.polar.Act(books.Recover, s.ID) })
			})
		case 11:
			m.at(s.PeriodEnd, func(context.Context) { m.must(m.polar.Act(books.FailRenewal, s.ID)) })
		case 5, 8:
			m.at(s.PeriodEnd.Add(-4*day), func(context.Context) { m.must(m.polar.Act(books.Cancel, s.ID)) })
		}
	}
}

// newCustomers arrive on working days, and in a crowd at the launch.
func (m *month) newCustomers() {
	lives := []func(){m.steady, m.trying, m.growing, m.forLife, m.steady, m.leavingTrial, m.annual, m.trying, m.leaving}
	arrived := 0
	for d := 1; d <= monthDays; d++ {
		count := 1 + m.random.IntN(4)/3
		switch weekday := m.on(d).Weekday(); {
		case d >= launchDay && d < launchDay+3:
			count = 9 >> (d - launchDay)
		case weekday == time.Saturday || weekday == time.Sunday:
			count--
		}
		for range count {
			life := lives[arrived%len(lives)]
			m.at(m.on(d), func(context.Context) { life() })
			arrived++
		}
	}
	m.at(m.on(launchDay), func(context.Context) {
		order := m.buy(m.newCustomer(), lifetime)
		m.after(3, func() error { return m.polar.Act(books.Refund, order) })
	})
}

func (m *month) steady()  { m.subscribe(m.newCustomer(), monthly, 0) }
func (m *month) annual()  { m.subscribe(m.newCustomer(), yearly, 0) }
func (m *month) trying()  { m.subscribe(m.newCustomer(), monthly, 7*day) }
func (m *month) forLife() { m.buy(m.newCustomer(), lifetime) }

func (m *month) growing() {
	s := m.subscribe(m.newCustomer(), monthly, 0)
	m.after(3, func() error { return m.polar.ChangeSeats(s.ID, s.Items[0].Quantity+2, books.BillNow) })
	m.after(11, func() error { return m.polar.ChangeSeats(s.ID, 2*s.Items[0].Quantity+3, books.BillLater) })
}

func (m *month) leavingTrial() {
	s := m.subscribe(m.newCustomer(), monthly, 7*day)
	m.after(4, func() error { return m.polar.Act(books.Cancel, s.ID) })
}

func (m *month) leaving() {
	s := m.subscribe(m.newCustomer(), monthly, 0)
	m.after(9, func() error { return m.polar.Act(books.Cancel, s.ID) })
}
