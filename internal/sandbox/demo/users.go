package demo

import (
	"context"
	"fmt"
	"net/http"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/usage"
)

// usersMonth schedules what goes through the seller's own programs: trials, seats, credits,
// licence keys and purchases in the app.
func (m *month) usersMonth() {
	m.workingTeam(2)
	m.workingTeam(launchDay)
	for _, d := range []int{5, 23, 27} {
		m.at(m.on(d), func(ctx context.Context) { m.call(ctx, startTrial(m.nextCompany().subject()), http.StatusCreated, nil) })
	}
	for _, d := range []int{7, launchDay, 25} {
		m.licensee(d)
	}
	for i, d := range []int{4, 13, launchDay, launchDay + 1, 26} {
		m.at(m.on(d), func(ctx context.Context) { m.subscribeInApp(ctx, fmt.Sprintf("user_%d", 101+i)) })
	}
}

// workingTeam tries the product and subscribes. It then spends more than its allowance, with a pack.
func (m *month) workingTeam(firstDay int) {
	c := m.nextCompany()
	var customer string
	m.at(m.on(firstDay), func(ctx context.Context) {
		m.call(ctx, startTrial(c.subject()), http.StatusCreated, nil)
		for i, role := range []string{"Founder", "Design lead", "Support"} {
			m.call(ctx, takeSeat(c.subject(), fmt.Sprintf("member_%d", i+1), role), http.StatusCreated, nil)
		}
	})
	m.at(m.on(firstDay+3), func(context.Context) {
		customer = m.customer(c, c.subject())
		_, err := m.polar.Sell(books.Sale{Items: books.Product{Key: monthly}.Times(4), Customer: customer})
		m.must(err)
	})
	m.at(m.on(firstDay+6), func(context.Context) { m.buy(customer, creditPack) })
	for i, amount := range []int64{320, 540, 290} {
		m.at(m.on(firstDay+4+2*i), func(ctx context.Context) {
			m.serve(spending(ctx, m.api, c.subject(), fmt.Sprintf("job_%d", i+1), amount), http.StatusOK)
		})
	}
}

// licensee buys the desktop program with no account, and activates the mailed key the next day.
func (m *month) licensee(dayOfMonth int) {
	c := m.nextCompany()
	m.at(m.on(dayOfMonth), func(context.Context) { m.buy(m.customer(c, ""), desktop) })
	m.at(m.on(dayOfMonth+1), func(ctx context.Context) {
		for _, device := range []string{"laptop", "workstation"} {
			var verdict usage.Verdict
			m.call(ctx, onDevice("activate", m.outside.keyMailedTo(c.email()), device), http.StatusOK, &verdict)
			if !verdict.Valid {
				m.must(fmt.Errorf("a mailed key was answered with %s", verdict.Code))
			}
		}
	})
}

func (m *month) subscribeInApp(ctx context.Context, subject string) {
	var store struct{ Token string }
	m.call(ctx, storeToken(subject), http.StatusOK, &store)
	_, err := m.store.Sell(books.Sale{Items: books.Product{Key: syncMonthly}.Times(1), StoreToken: store.Token})
	m.must(err)
}
