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

// One browser serves all the steps, since starting it costs more than they do.
func TestThePagesInABrowser(t *testing.T) {
	t.Parallel()
	browser := browsertest.Open(t)
	step := func(name string, test func(tab), connections ...string) {
		t.Run(name, func(t *testing.T) {
			b := tab{newShop(t, connections...), browser}
			b.run(chromedp.EmulateViewport(1280, 800))
			test(b)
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
}

func testTrials(b tab) {
	b.checkout(b.provider, "team", 3)
	b.open(b.url)
	b.shows("#checkouts tbody", "3 seats", "$30.00 a month", "Open", "!connection")
	b.press("Start a trial")
	b.shows(theSubscription, "Trial ends on "+dayOf(b.state().Subscriptions[0].CreatedAt.AddDate(0, 0, 14)), "!Renew")
	b.shows(firstOrder, "Trial", "Nothing due", "!Refund")
	b.press("Convert the trial")
	b.shows(theSubscription, "Active Renews on "+dayOf(b.state().Subscriptions[0].PeriodEnd))

	id := b.state().Subscriptions[0].ID
	stop := b.control("subscriptions/"+id+"/fail-payment", "").Subscription.RetriesUntil
	b.press("31 days")
	b.shows(theSubscription, "Ended on "+dayOf(stop))
	b.shows(firstOrder, "Never paid")
}

func testFailedPayment(b tab) {
	retries := map[string]int{"polar": 21, "stripe": 14, "paddle": 30}[b.provider]
	b.control("checkouts/"+b.checkout(b.provider, "team", 1).ID+"/pay", `{"trial_days":3}`)
	b.open(b.url)
	b.press("Fail a payment")
	b.shows(theSubscription, "1 seat ", "Past due Retries stop on "+dayOf(b.state().Orders[1].CreatedAt.AddDate(0, 0, retries)), "!enews")
	b.shows("#subscriptions dl", fmt.Sprintf("%s retries for %d days.", shopNames[b.provider], retries))
	b.shows(firstOrder, "Payment failed")
	b.shows("header", "An imitation of "+shopNames[b.provider]+".")
	same(b.t, "a button to cancel", strings.Contains(b.text(theSubscription), "Cancel"), b.provider != "paddle")
	same(b.t, "Polar is named", strings.Contains(b.text("body"), "Polar"), b.provider == "polar")
}

func testRenewalsAndRefunds(b tab) {
	id := b.pay(b.checkout(b.provider, "team", 10)).Subscription.ID
	for range 12 {
		b.control("subscriptions/"+id+"/renew", "")
	}
	b.open(b.url)
	b.shows("#orders thead", "Product Buyer Date Reason Amount Status")
	same(b.t, "different reasons", evaluate[int](b, `new Set([...document.querySelectorAll('[data-label="Reason"]')].map((e) => e.innerText)).size`), 13)
	last := b.state().Orders[12]
	b.shows(firstOrder, "10 seats", last.Email, dayOf(last.CreatedAt), "Renewal "+dayOf(last.PeriodStart)+" to "+dayOf(last.PeriodEnd), "$100.00 Paid")

	b.run(chromedp.SetValue(firstOrder+" input", "19.99"))
	b.press("Refund")
	b.shows(firstOrder, "Partly refunded, $19.99 of $100.00")
	b.press("Refund")
	b.shows(firstOrder, "Refunded in full")
	b.fitsAPhone()
}

func testLostDispute(b tab) {
	b.control("orders/"+b.pay(b.checkout(b.provider, "team", 10)).Order.ID+"/refund", `{"amount":1999}`)
	b.open(b.url)
	b.press("Lose a dispute")
	b.shows(firstOrder, "Dispute lost, $80.01 taken back", "$19.99 was refunded", "!Paid ", "!paid ")
	// The explanation and the notice agree with what the provider did.
	ended, silent := b.state().Subscriptions[0].Status == "canceled", b.provider == "polar"
	same(b.t, "said to end the subscription", strings.Contains(b.text("#orders dl"), "ends the order's subscription"), ended)
	for _, place := range []string{"#missed", firstOrder, "#orders dl"} {
		same(b.t, place+" asks for a reconciliation", strings.Contains(b.text(place), "paidup reconcile"), silent)
	}
}

func testBuyersPages(b tab) {
	b.open(b.checkout(b.provider, "team", 50).URL)
	b.shows("body", "An imitation of "+shopNames[b.provider], "for 50 seats")
	b.fitsAPhone()
	// Paddle takes no link back, for a checkout or a portal.
	back := map[bool]string{true: b.seller + "/back"}[b.provider != "paddle"]
	const link = `document.getElementById("back")?.href ?? ""`
	same(b.t, "the checkout's link back", evaluate[string](b, link), back)
	b.press("Start a 14-day trial instead")
	same(b.t, "the page after paying", evaluate[string](b, "location.href"), b.seller+"/thanks")

	trial := b.state().Subscriptions[0]
	b.control("subscriptions/"+trial.ID+"/cancel", "")
	b.open(b.portal(trial, b.seller+"/back"))
	same(b.t, "the portal's link back", evaluate[string](b, link), back)
	b.shows(theSubscription, "50 seats", "In trial", "Set to end with it", "Undo cancellation")
	b.fitsAPhone()
}

func testDoubleClick(b tab) {
	b.open(b.checkout(b.provider, "team", 1).URL)
	b.load(b.click("Pay", 1), b.click("Pay", 2))
	b.open(b.url)
	posts := func() int { return evaluate[int](b, `Number(sessionStorage.posts)`) }
	// The count is made in the page as a request begins, so a second one cannot come late.
	const counting = `{
		sessionStorage.posts ??= 0;
		const send = fetch;
		window.fetch = (...args) => (sessionStorage.posts++, send(...args));
		true
	}`
	evaluate[bool](b, counting)
	for i, pair := range [][2]string{
		{"A day", "A day"}, {"Renew", "Renew"}, {"Fail a payment", "Recover"}, {"Recover", "Renew"},
		{"Cancel at period end", "Undo cancellation"},
	} {
		b.press(pair[0])
		evaluate[bool](b, counting)
		b.run(b.click(pair[1], 2))
		same(b.t, "requests after "+pair[0], posts(), i+1)
	}
	// Two presses before the answer, as from a keyboard.
	b.load(chromedp.Evaluate[chromedp.Void](`{ const week = document.querySelector('[value="7d"]'); week.click(); week.click() }`))
	same(b.t, "requests", posts(), 6)
	state := decode[emulator.State](b.do("GET", "/emulator/state", "").body)
	same(b.t, "days moved", time.Until(state.Now).Round(24*time.Hour), 8*24*time.Hour)
	same(b.t, "orders", len(state.Orders), 3)
	same(b.t, "set to end", state.Subscriptions[0].CancelAtPeriodEnd, true)
}

func testWebhookNotices(b tab) {
	b.pay(b.checkout("paddle", "team", 1))
	b.open(b.url)
	same(b.t, "notices", b.text(".notice"), "")
	b.down.Store(true)
	b.press("Renew")
	b.shows("#waiting", "Paidup has yet to take", "If paidup serve has stopped, start it")
	b.down.Store(false)
	b.control("webhooks", `{"mode":"dropped"}`)
	before := b.now()
	b.press("31 days")
	b.shows(".notice", "A reconciliation is needed.", "Run paidup reconcile", "!yet to take")
	if shown := b.text("#now b"); shown != dayOf(before.Add(31*24*time.Hour)) && shown != dayOf(b.now()) {
		b.t.Errorf("today is %s, 31 days after %s", shown, before)
	}
	b.control("webhooks", `{"mode":"held"}`)
	b.press("Renew")
	b.shows("#waiting", "held. To send", "!paidup serve")
}

func testStaleTab(b tab) {
	id := b.pay(b.checkout("polar", "team", 1)).Subscription.ID
	open := b.checkout("polar", "solo", 1)
	b.open(b.url)
	b.control("subscriptions/"+id+"/revoke", "")
	b.fails("Renew", "Nothing was done: the subscription has ended, so there is no way to renew. This page may be out of date.")
	b.fitsAPhone()
	// As after a restart on a new database.
	evaluate[string](b, `document.querySelector('[data-post$="/revoke"]').dataset.post = "/emulator/subscriptions/gone/revoke"`)
	b.fails("Revoke", "Nothing was done: this page is out of date, and the emulator no longer has that row.")
	b.press("Reload")
	b.shows(theSubscription, "Ended")

	b.open(open.URL)
	b.stop()
	b.fails("Pay", "The emulator does not answer. If it has stopped, run “paidup emulator” again.")
}

func testSeveralConnections(b tab) {
	for _, name := range shopProviders {
		b.pay(b.checkout(name, "solo", 1))
	}
	open := b.checkout("stripe", "team", 1)
	b.open(open.URL)
	b.shows("header", "An imitation of Stripe.")
	b.open(b.url)
	b.shows("header", "An imitation of Polar, Stripe and Paddle.")
	b.shows(firstOrder, "Paddle, connection paddle", "One-time purchase", "$400.00")
	b.shows("#orders dl", "Polar ends the order's subscription.", "At Stripe its subscription goes on.", "!Stripe sends no")
	b.fitsAPhone()
	b.stop()
	b.fails("A day", "The emulator does not answer. If it has stopped, run “paidup emulator” again.")
}
