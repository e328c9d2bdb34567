package emulator_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
)

// A tab is Chromium on a shop's pages.
type tab struct {
	*shop
	ctx context.Context
}

func (b tab) run(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// load runs steps that lead to a new page, and waits for it.
func (b tab) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) open(url string) { b.load(chromedp.Navigate(url)) }

func evaluate[T any](b tab, format string, args ...any) T {
	b.t.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	if err != nil {
		b.t.Fatal(err)
	}
	return got
}

// click is the nth click in a row on the first button or link with a label.
func (b tab) click(label string, nth int) chromedp.Action[chromedp.Void] {
	b.t.Helper()
	at := evaluate[[2]float64](b, `{
		const target = [...document.querySelectorAll("a, button")].find((e) => e.textContent === %q);
		target.scrollIntoView({block: "center"});
		const box = target.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2]
	}`, label)
	return chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(nth))
}

func (b tab) press(label string) { b.t.Helper(); b.load(b.click(label, 1)) }

// text is what the elements show, on one line.
func (b tab) text(selector string) string {
	return strings.Join(strings.Fields(evaluate[string](b, `[...document.querySelectorAll(%q)].map((e) => e.innerText).join(" ")`, selector)), " ")
}

// shows wants each phrase, or its absence if it starts with "!".
func (b tab) shows(selector string, phrases ...string) {
	b.t.Helper()
	text := b.text(selector)
	for _, phrase := range phrases {
		if phrase, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, phrase) == absent {
			b.t.Errorf("%s has %q: %t, in:\n%s", selector, phrase, absent, text)
		}
	}
}

// fails presses a button, and wants a message in place of a new page.
func (b tab) fails(label, message string) {
	b.t.Helper()
	evaluate[bool](b, `document.getElementById("failure").hidden = true`)
	b.run(b.click(label, 1), chromedp.WaitVisible("#failure"))
	same(b.t, "the message", b.text("#failure span"), message)
}

// fitsAPhone wants no sideways scrolling, and no word or amount on two lines.
func (b tab) fitsAPhone() {
	b.t.Helper()
	b.run(chromedp.EmulateViewport(360, 740))
	same(b.t, "what does not fit", evaluate[[]string](b, `{
		const page = document.documentElement, faults = page.scrollWidth > page.clientWidth ? ["the page"] : [];
		for (const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT); texts.nextNode(); ) {
			for (const word of texts.currentNode.data.matchAll(/[^ \n-]+/g)) {
				const range = new Range();
				range.setStart(texts.currentNode, word.index);
				range.setEnd(texts.currentNode, word.index + word[0].length);
				if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) faults.push(word[0]);
			}
		}
		faults
	}`), []string{})
	b.run(chromedp.EmulateViewport(1280, 800))
}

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
		step(provider+"/a trial and a failed payment", testTrialAndFailure, provider)
		step(provider+"/orders", testOrders, provider)
		step(provider+"/a buyer's pages", testBuyersPages, provider)
	}
	step("a double-click", testDoubleClick, "stripe")
	step("missed and waiting webhooks", testWebhookNotices, "paddle")
	step("a stale tab and a stopped emulator", testStaleTab, "polar")
	step("several connections", testSeveralConnections, shopProviders...)
}

func testTrialAndFailure(b tab) {
	retries := map[string]int{"polar": 21, "stripe": 14, "paddle": 30}[b.provider]
	b.checkout(b.provider, "team", 3)
	b.open(b.url)
	b.shows("header", "An imitation of "+shopNames[b.provider]+".")
	b.shows("#checkouts tbody", "3 seats", "$30.00 a month", "Open", "!connection")
	b.press("Start a trial")
	trial := b.state().Subscriptions[0]
	b.shows(theSubscription, "Trial ends on "+dayOf(trial.CreatedAt.AddDate(0, 0, 14)), "Convert the trial", "!Renew")
	b.shows(firstOrder, "Trial", "Nothing due", "!Refund")

	b.press("Fail a payment")
	failed := b.state().Orders[1]
	b.shows(theSubscription, "Past due Retries stop on "+dayOf(failed.CreatedAt.AddDate(0, 0, retries)), "!enews")
	b.shows("#subscriptions dl", fmt.Sprintf("%s retries for %d days.", shopNames[b.provider], retries))
	b.shows(firstOrder, "Payment failed")
	same(b.t, "a button to cancel", strings.Contains(b.text(theSubscription), "Cancel"), b.provider != "paddle")
	same(b.t, "Polar is named", strings.Contains(b.text("body"), "Polar"), b.provider == "polar")
	b.press("31 days")
	b.shows(theSubscription, "Ended on "+dayOf(failed.CreatedAt.AddDate(0, 0, retries)))
	b.shows(firstOrder, "Never paid")

	b.control("checkouts/"+b.checkout(b.provider, "team", 1).ID+"/pay", `{"trial_days":3}`)
	b.open(b.url)
	b.press("Convert the trial")
	b.shows(theSubscription, "1 seat ", "Active Renews on "+dayOf(b.state().Subscriptions[1].PeriodEnd))
}

func testOrders(b tab) {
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
	b.press("Lose a dispute")
	b.shows(firstOrder, "Dispute lost, $80.01 taken back", "$19.99 was refunded", "!Paid ", "!paid ")
	// The explanation and the notice agree with what the provider did.
	ended, silent := b.state().Subscriptions[0].Status == "canceled", b.provider == "polar"
	same(b.t, "said to end the subscription", strings.Contains(b.text("#orders dl"), "ends the order's subscription"), ended)
	for _, place := range []string{"#missed", firstOrder, "#orders dl"} {
		same(b.t, place+" asks for a reconciliation", strings.Contains(b.text(place), "paidup reconcile"), silent)
	}
	b.press("Refund")
	b.shows("#orders tbody tr:nth-child(2)", "Refunded in full")
	b.fitsAPhone()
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

	b.open(b.portal(b.state().Subscriptions[0], b.seller+"/back"))
	same(b.t, "the portal's link back", evaluate[string](b, link), back)
	b.press("Cancel at period end")
	b.shows(theSubscription, "50 seats", "In trial", "Set to end with it", "Undo cancellation")
	b.fitsAPhone()
}

func testDoubleClick(b tab) {
	b.open(b.checkout("stripe", "team", 1).URL)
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
		{"Cancel at period end", "Undo cancellation"}, {"Refund", "Refund"},
	} {
		b.press(pair[0])
		evaluate[bool](b, counting)
		b.run(b.click(pair[1], 2))
		same(b.t, "requests after "+pair[0], posts(), i+1)
	}
	// Two presses before the answer, as from a keyboard.
	b.load(chromedp.Evaluate[chromedp.Void](`{ const week = document.querySelector('[value="7d"]'); week.click(); week.click() }`))
	same(b.t, "requests", posts(), 7)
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
	b.press("dropped")
	before := b.now()
	b.press("31 days")
	b.shows(".notice", "A reconciliation is needed.", "Run paidup reconcile", "!yet to take")
	if shown := b.text("#now b"); shown != dayOf(before.Add(31*24*time.Hour)) && shown != dayOf(b.now()) {
		b.t.Errorf("today is %s, 31 days after %s", shown, before)
	}
	b.press("held")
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
	b.open(b.url)
	b.shows("header", "An imitation of Polar, Stripe and Paddle.")
	b.shows(firstOrder, "Paddle, connection paddle", "One-time purchase", "$400.00")
	b.shows("#orders dl", "Polar ends the order's subscription.", "At Stripe its subscription goes on.", "!Stripe sends no")
	b.fitsAPhone()
	b.open(open.URL)
	b.shows("header", "An imitation of Stripe.")
	b.open(b.url)
	b.stop()
	b.fails("A day", "The emulator does not answer. If it has stopped, run “paidup emulator” again.")
}
