package console_test

import (
	"context"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// tab is a page of Chromium.
type tab struct {
	*apptest.World
	ctx context.Context
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	b.Must(chromedp.Do(b.ctx, steps...))
}

// load does steps that lead to another page, and waits for it.
func (b tab) load(steps ...chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	b.Must(err)
}

func (b tab) open(address string) { b.do(chromedp.Navigate(b.URL + "/console/" + address)) }

func evaluate[T any](b tab, expression string) T {
	b.T.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	b.Must(err)
	return got
}

func (b tab) wantText(phrases ...string) {
	b.T.Helper()
	apptest.WantText(b.T, evaluate[string](b, `document.body.textContent`), phrases...)
}

// One browser serves all the steps, since starting it costs more than they do.
func TestInABrowser(t *testing.T) {
	t.Parallel()
	browser := browsertest.Open(t)
	w := apptest.New(t, storetest.SQLite(t))
	step := func(name string, test func(b tab)) {
		if !t.Run(name, func(t *testing.T) { test(tab{w.In(t), browser}) }) {
			t.FailNow()
		}
	}

	step("sign in", func(b tab) {
		b.open("")
		b.load(chromedp.SendKeys("#key", "not the key"+kb.Enter))
		b.wantText("not an admin key")
		b.load(chromedp.SendKeys("#key", apptest.AdminKey+kb.Enter))
		b.wantText("All is well")
		apptest.Want(b.T, "cookies that a script sees", evaluate[string](b, `document.cookie`), "")
		apptest.Want(b.T, "the style sheet applies", evaluate[string](b, `getComputedStyle(document.querySelector("main")).display`), "flex")
	})

	step("resolve an alert by assigning its purchase", func(b tab) {
		sell(b.World, books.Customer{Name: "Acme Ltd", Email: "a@example.com"})
		b.open("")
		b.load(chromedp.Click(".verdict .button"))
		b.load(chromedp.SendKeys(`.across [name=subject]`, "acme"), chromedp.SendKeys(`.across [name=reason]`, "they wrote in"), chromedp.Click(".across button"))
		b.wantText("now belongs to acme", "they wrote in")
		b.WantSeats("acme", 5)
		b.WantAlerts()
	})

	step("find a buyer by keyboard, and grant a plan", func(b tab) {
		b.open("catalog")
		// Unlike a keyboard, chromedp types the character even where the page has taken the key.
		b.load(chromedp.KeyEvent("/"+kb.Backspace), chromedp.KeyEvent("a@example.com"+kb.Enter))
		if b.wantText("Acme Ltd"); b.T.Failed() {
			return
		}
		b.load(chromedp.Click(`a[href^="grant?"]`))
		b.load(chromedp.SetValue("#what", "plan:team"), chromedp.SendKeys("#amount", "40"), chromedp.SendKeys("#reason", "pilot"+kb.Enter))
		b.wantText("Granted plan team × 40")
		b.WantSeats("acme", 40)
	})

	step("retry an event", func(b tab) {
		failSale(b.World)
		b.open("events?state=failed")
		b.load(chromedp.Click(".rows .lead a"))
		b.load(chromedp.Click(`form[action="retry-event"] button`))
		b.wantText("is now processed")
		b.WantSeats("late", 3)
	})

	step("markup does not run", func(b tab) {
		sell(b.World, books.Customer{ExternalID: markup, Name: markup, Email: "b@example.com"})
		sell(b.World, books.Customer{Name: markup, Email: "c@example.com"})
		id := url.QueryEscape(markup)
		b.do(chromedp.EmulateViewport(360, 740))
		for _, address := range []string{"", "alerts", "subjects", "subject?id=" + id, "erase?subject=" + id, "search?q=c@example.com", "event?id=" + b.Events("processed")[0].ID} {
			b.open(address)
			b.wantText("document.title='ran'")
			apptest.Want(b.T, "markup ran on "+address, evaluate[bool](b, `document.title == "ran" || !!document.querySelector("main img, body script")`), false)
		}
		// Should markup ever get through, the policy still stops it.
		apptest.Want(b.T, "an inline script ran", evaluate[bool](b,
			`document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})), "ran" in window`), false)
	})

	step("no page is wider than a phone", func(b tab) {
		for _, address := range append(pageAddresses, "subject?id="+url.QueryEscape(markup), "event?id=ev_1", "grant?subject=acme") {
			b.open(address)
			apptest.Want(b.T, "overflow of "+address, evaluate[bool](b, `document.documentElement.scrollWidth > innerWidth`), false)
		}
	})

	step("a reconciliation's page follows it", func(b tab) {
		b.World = b.Replica(apptest.WithToken)
		b.open("reconciliations")
		b.load(chromedp.Click(`form[action="reconcile"] .primary`))
		b.wantText("Running")
		b.Settle()
		b.do(chromedp.WaitReady("main:not([data-live])"))
		b.wantText("Complete", "3 of 3")
	})
}
