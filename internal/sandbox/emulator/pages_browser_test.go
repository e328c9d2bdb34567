package emulator_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
)

func dayOf(t time.Time) string { return t.UTC().Format("2 Jan 2006") }

const firstOrder, theSubscription = "#orders tbody tr:first-child", "#subscriptions tbody"

// A tab is Chromium on a shop's pages.
type tab struct {
	*shop
	browsertest.Tab
}

// fails presses a button, and wants a message in place of a new page.
func (b tab) fails(label, message string) {
	b.t.Helper()
	browsertest.Evaluate[bool](b.Tab, `document.getElementById("failure").hidden = true`)
	b.Run(b.Click(label, 1), chromedp.WaitVisible("#failure"))
	same(b.t, "the message", b.Text("#failure span"), message)
}

// One browser serves all the steps, since starting it costs more than they do.
func TestThePagesInABrowser(t *testing.T) {
	t.Parallel()
	browser := browsertest.Open(t)
	step := func(name string, test func(tab), connections ...string) {
		t.Run(name, func(t *testing.T) {
			test(tab{newShop(t, connections...), browsertest.NewTab(browser, t)})
		})
	}
	for _, provider := range shopProviders {
		step(provider+"/a failed payment", testFailedPayment, provider)
		step(provider+"/a lost dispute", testLostDispute, provider)
		step(provider+"/a buyer's pages", testBuyersPages, provider)
	}
	// The rest is the same at each. It avoids Stripe, whose controls wait for a new second.
	step("trials", testTrials, "paddle")
	step("renewals and refunds", testRenewalsAndRefunds, "polar")
	step("a double-click", testDoubleClick, "paddle")
	step("missed and waiting webhooks", testWebhookNotices, "paddle")
	step("a stale tab and a stopped emulator", testStaleTab, "polar")
	step("several connections", testSeveralConnections, shopProviders...)
	for store, test := range map[string]func(tab, *storefront){"appstore": testAppStorePage, "googleplay": testGooglePlayPage} {
		t.Run(store, func(t *testing.T) {
			s := newStorefront(t, store)
			test(tab{s.shop, browsertest.NewTab(browser, t)}, s)
		})
	}
}

func testTrials(b tab) {
	b.checkout(b.provider, "team", 3)
	b.Open(b.url)
	b.Shows("#checkouts tbody", "3 seats", "$30.00 a month", "Open", "!connection")
	b.Press("Start a trial")
	b.Shows(theSubscription, "Trial ends on "+dayOf(b.state().Subscriptions[0].CreatedAt.AddDate(0, 0, 14)), "!Renew")
	b.Shows(firstOrder, "Trial", "Nothing due", "!Refund")
	b.Press("Convert the trial")
	b.Shows(theSubscription, "Active Renews on "+dayOf(b.state().Subscriptions[0].PeriodEnd))

	id := b.state().Subscriptions[0].ID
	stop := b.control("subscriptions/"+id+"/fail-payment", "").Subscription.RetriesUntil
	b.Press("31 days")
	b.Shows(theSubscription, "Ended on "+dayOf(stop))
	b.Shows(firstOrder, "Never paid")
}

func testFailedPayment(b tab) {
	retries := map[string]int{"polar": 21, "stripe": 14, "paddle": 30}[b.provider]
	b.control("checkouts/"+b.checkout(b.provider, "team", 1).ID+"/pay", `{"trial_days":3}`)
	b.Open(b.url)
	b.Press("Fail a payment")
	b.Shows(theSubscription, "1 seat ", "Past due Retries stop on "+dayOf(b.state().Orders[1].CreatedAt.AddDate(0, 0, retries)), "!enews")
	b.Shows("#subscriptions dl", fmt.Sprintf("%s retries for %d days.", shopNames[b.provider], retries))
	b.Shows(firstOrder, "Payment failed")
	b.Shows("header", "An imitation of "+shopNames[b.provider]+".")
	same(b.t, "a button to cancel", strings.Contains(b.Text(theSubscription), "Cancel"), b.provider != "paddle")
	same(b.t, "Polar is named", strings.Contains(b.Text("body"), "Polar"), b.provider == "polar")
}

func testRenewalsAndRefunds(b tab) {
	id := b.pay(b.checkout(b.provider, "team", 10)).Subscription.ID
	for range 12 {
		b.control("subscriptions/"+id+"/renew", "")
	}
	b.Open(b.url)
	b.Shows("#orders thead", "Product Buyer Date Reason Amount Status")
	same(b.t, "different reasons", browsertest.Evaluate[int](b.Tab, `new Set([...document.querySelectorAll('[data-label="Reason"]')].map((e) => e.innerText)).size`), 13)
	last := b.state().Orders[12]
	b.Shows(firstOrder, "10 seats", last.Email, dayOf(last.CreatedAt), "Renewal "+dayOf(last.PeriodStart)+" to "+dayOf(last.PeriodEnd), "$100.00 Paid")

	b.Run(chromedp.SetValue(firstOrder+" input", "19.99"))
	b.Press("Refund")
	b.Shows(firstOrder, "Partly refunded, $19.99 of $100.00")
	b.Press("Refund")
	b.Shows(firstOrder, "Refunded in full")
	b.FitsAPhone()
}

func testLostDispute(b tab) {
	b.control("orders/"+b.pay(b.checkout(b.provider, "team", 10)).Order.ID+"/refund", `{"amount":1999}`)
	b.Open(b.url)
	b.Press("Lose a dispute")
	b.Shows(firstOrder, "Dispute lost, $80.01 taken back", "$19.99 was refunded", "!Paid ", "!paid ")
	// The explanation and the notice agree with what the provider did.
	ended, silent := b.state().Subscriptions[0].Status == "canceled", b.provider == "polar"
	same(b.t, "said to end the subscription", strings.Contains(b.Text("#orders dl"), "ends the order's subscription"), ended)
	for _, place := range []string{"#missed", firstOrder, "#orders dl"} {
		same(b.t, place+" asks for a reconciliation", strings.Contains(b.Text(place), "paidup reconcile"), silent)
	}
}

func testBuyersPages(b tab) {
	b.Open(b.checkout(b.provider, "team", 50).URL)
	b.Shows("body", "An imitation of "+shopNames[b.provider], "for 50 seats")
	b.FitsAPhone()
	// Paddle takes no link back, for a checkout or a portal.
	back := map[bool]string{true: b.seller + "/back"}[b.provider != "paddle"]
	const link = `document.getElementById("back")?.href ?? ""`
	same(b.t, "the checkout's link back", browsertest.Evaluate[string](b.Tab, link), back)
	b.Press("Start a 14-day trial instead")
	same(b.t, "the page after paying", browsertest.Evaluate[string](b.Tab, "location.href"), b.seller+"/thanks")

	trial := b.state().Subscriptions[0]
	b.control("subscriptions/"+trial.ID+"/cancel", "")
	b.Open(b.portal(trial, b.seller+"/back"))
	same(b.t, "the portal's link back", browsertest.Evaluate[string](b.Tab, link), back)
	b.Shows(theSubscription, "50 seats", "In trial", "Set to end with it", "Undo cancellation")
	b.FitsAPhone()
}

func testDoubleClick(b tab) {
	b.Open(b.checkout(b.provider, "team", 1).URL)
	b.Load(b.Click("Pay", 1), b.Click("Pay", 2))
	b.Open(b.url)
	posts := func() int { return browsertest.Evaluate[int](b.Tab, `Number(sessionStorage.posts)`) }
	// The count is made in the page as a request begins, so a second one cannot come late.
	const counting = `{
		sessionStorage.posts ??= 0;
		const send = fetch;
		window.fetch = (...args) => (sessionStorage.posts++, send(...args));
		true
	}`
	browsertest.Evaluate[bool](b.Tab, counting)
	for i, pair := range [][2]string{
		{"A day", "A day"}, {"Renew", "Renew"}, {"Fail a payment", "Recover"}, {"Recover", "Renew"},
		{"Cancel at period end", "Undo cancellation"},
	} {
		b.Press(pair[0])
		browsertest.Evaluate[bool](b.Tab, counting)
		b.Run(b.Click(pair[1], 2))
		same(b.t, "requests after "+pair[0], posts(), i+1)
	}
	// Two presses before the answer, as from a keyboard.
	b.Load(chromedp.Evaluate[chromedp.Void](`{ const week = document.querySelector('[value="7d"]'); week.click(); week.click() }`))
	same(b.t, "requests", posts(), 6)
	state := decode[emulator.State](b.do("GET", "/emulator/state", "").body)
	same(b.t, "days moved", time.Until(state.Now).Round(24*time.Hour), 8*24*time.Hour)
	same(b.t, "orders", len(state.Orders), 3)
	same(b.t, "set to end", state.Subscriptions[0].CancelAtPeriodEnd, true)
}

func testWebhookNotices(b tab) {
	b.pay(b.checkout("paddle", "team", 1))
	b.Open(b.url)
	same(b.t, "notices", b.Text(".notice"), "")
	b.down.Store(true)
	b.Press("Renew")
	b.Shows("#waiting", "Paidup has yet to take", "If paidup serve has stopped, start it")
	b.down.Store(false)
	b.control("webhooks", `{"mode":"dropped"}`)
	before := b.now()
	b.Press("31 days")
	b.Shows(".notice", "A reconciliation is needed.", "Run paidup reconcile", "!yet to take")
	if shown := b.Text("#now b"); shown != dayOf(before.Add(31*24*time.Hour)) && shown != dayOf(b.now()) {
		b.t.Errorf("today is %s, 31 days after %s", shown, before)
	}
	b.control("webhooks", `{"mode":"held"}`)
	b.Press("Renew")
	b.Shows("#waiting", "held. To send", "!paidup serve")
}

func testStaleTab(b tab) {
	id := b.pay(b.checkout("polar", "team", 1)).Subscription.ID
	open := b.checkout("polar", "solo", 1)
	b.Open(b.url)
	b.control("subscriptions/"+id+"/revoke", "")
	b.fails("Renew", "Nothing was done: the subscription has ended, so there is no way to renew. This page may be out of date.")
	b.FitsAPhone()
	// As after a restart on a new database.
	browsertest.Evaluate[string](b.Tab, `document.querySelector('[data-post$="/revoke"]').dataset.post = "/emulator/subscriptions/gone/revoke"`)
	b.fails("Revoke", "Nothing was done: this page is out of date, and the emulator no longer has that row.")
	b.Press("Reload")
	b.Shows(theSubscription, "Ended")

	b.Open(open.URL)
	b.stop()
	b.fails("Pay", "The emulator does not answer. If it has stopped, run “paidup emulator” again.")
}

func testSeveralConnections(b tab) {
	for _, name := range shopProviders {
		b.pay(b.checkout(name, "solo", 1))
	}
	open := b.checkout("stripe", "team", 1)
	b.Open(open.URL)
	b.Shows("header", "An imitation of Stripe.")
	b.Open(b.url)
	b.Shows("header", "An imitation of Polar, Stripe and Paddle.")
	b.Shows(firstOrder, "Paddle, connection paddle", "One-time purchase", "$400.00")
	b.Shows("#orders dl", "Polar ends the order's subscription.", "At Stripe its subscription goes on.", "!Stripe sends no")
	b.FitsAPhone()
	b.stop()
	b.fails("A day", "The emulator does not answer. If it has stopped, run “paidup emulator” again.")
}
