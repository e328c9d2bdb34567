package console_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// choose presses the page's first button or link with a label.
func (b tab) choose(label string) {
	b.T.Helper()
	b.load(chromedp.Click(`(//main//*[self::button or self::a][normalize-space()="` + label + `"])[1]`))
}

func (b tab) find(text string) {
	b.T.Helper()
	b.open("search")
	b.load(chromedp.SendKeys(".ask input", text+kb.Enter))
}

func (b tab) wantNoSubjectNamed(part string) {
	b.T.Helper()
	b.open("")
	apptest.Want(b.T, "the overview names "+part, strings.Contains(evaluate[string](b, `document.body.textContent`), part), false)
}

func TestSubjectsInABrowser(t *testing.T) {
	t.Parallel()
	browser := browsertest.Open(t)
	step := func(name string, test func(b tab)) {
		t.Run(name, func(t *testing.T) {
			b := tab{apptest.New(t, storetest.SQLite(t), apptest.WithToken), browser}
			b.open("sign-in")
			b.load(chromedp.SendKeys("#key", apptest.AdminKey+kb.Enter))
			test(b)
		})
	}
	assignFromAlert := func(b tab, subject string) {
		b.load(chromedp.SendKeys(`.across [name=subject]`, subject), chromedp.SendKeys(`.across [name=reason]`, "they wrote in"+kb.Enter))
	}
	ownerless := books.Customer{Name: "Jo Doe", Email: "jo@example.com"}

	step("a buyer whose webhooks were lost is found by a full run", func(b tab) {
		customer, err := b.Polar.AddCustomer(books.Customer{ExternalID: "acme", Email: "jo@example.com"})
		b.Must(err)
		_, err = b.Polar.Sell(books.Sale{Items: books.Monthly.Times(5), Customer: customer.ID})
		b.Must(err)
		b.find("Doe, Jo <jo@example.com>")
		b.wantText("Nothing matches", "Reconcile everything")
		b.choose("Grant or erase")
		b.wantText("knows no buyer with this email")
		b.choose("Reconcile everything")
		b.Settle()
		b.find("mailto:jo@example.com")
		b.wantText("acme has the team plan")
	})

	step("a grant does not go to an email unasked", func(b tab) {
		b.open("subject?id=jo@example.com")
		b.choose("Grant")
		b.load(chromedp.SendKeys("#subject", "jo@example.com"), chromedp.SetValue("#what", "plan:team"), chromedp.SendKeys("#reason", "meanwhile"+kb.Enter))
		b.wantText("Nothing was done", "jo@example.com looks like a buyer")
		b.load(chromedp.SetValue("#subject", "acme "), chromedp.Click("#submit"))
		b.wantText("Granted plan team to acme")
		b.wantNoSubjectNamed("jo@")
	})

	step("the second of two operators is asked before a purchase moves", func(b tab) {
		purchase := sell(b.World, ownerless)
		b.open("alerts")
		b.Assign(purchase, "acme")
		assignFromAlert(b, "beta")
		b.wantText("This now belongs to acme", "Move it?", "Jo Doe, jo@example.com", "team (monthly) × 5")
		b.WantSeats("acme", 5)

		b.Assign(purchase, "gamma")
		b.choose("Move it")
		b.wantText("This now belongs to gamma")
		b.WantSeats("gamma", 5)
		b.choose("Move it")
		b.wantText("now belongs to beta. It was taken from gamma.")
		b.WantSeats("beta", 5)
	})

	step("assigning to an erased subject warns first", func(b tab) {
		sell(b.World, ownerless)
		b.open("alerts")
		b.Admin("POST", "/v1/subjects/gone/erase", "")
		assignFromAlert(b, "gone")
		b.wantText("gone was erased", "also erases the buyer's name", "Jo Doe")
		b.WantSeats("gone", 0)
		b.choose("Assign and erase")
		b.wantText("Its buyer's details were erased")
		b.WantSeats("gone", 5)
	})

	step("a buyer with no subject is erased", func(b tab) {
		sell(b.World, ownerless)
		b.open("alerts")
		b.choose("See the purchase")
		b.choose("Erase")
		b.wantText("Jo Doe, jo@example.com", "in backups")
		b.choose("Erase for good")
		b.wantText("Erased the details of 1 customer", "key:admin erased the buyer's personal details")
		b.find("jo@example.com")
		b.wantText("Nothing matches")
	})

	step("an email that matches no customer is never kept", func(b tab) {
		b.Deliver(books.Event{ID: "1", Body: []byte(`{"type":"checkout.created","data":{"customer_email":"jo@example.com"}}`)})
		for _, outcome := range []string{"No customer matched. Erased 1 payload", "Nothing was erased"} {
			b.find("jo@example.com")
			b.choose("Grant or erase")
			b.choose("Erase")
			b.wantText("No customer has this email")
			b.choose("Erase for good")
			b.wantText(outcome)
		}
		b.wantNoSubjectNamed("jo@")
	})

	step("a subject's page shows a refund and its alert, until the subscription ends", func(b tab) {
		id := sell(b.World, books.Customer{ExternalID: "acme", Name: "Jo Doe", Email: "jo@example.com"})
		b.Must(b.Polar.Act(books.Refund, b.Polar.State().Payments[0].ID))
		b.Flush()
		b.open("subject?id=acme")
		b.wantText("Refunded, and still subscribed", "Its payment of $", "was refunded in full (order")
		b.choose("Dismiss")
		b.wantText("acme", "Jo Doe", "team (monthly) × 5")
		b.Must(b.Polar.Act(books.Revoke, id))
		b.Flush()
		b.load(chromedp.SendKeys("#reason", "goodwill"+kb.Enter))
		b.wantText("Nothing was dismissed", "its cause is gone")
	})
}
