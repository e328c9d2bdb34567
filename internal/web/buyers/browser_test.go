package buyers_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

func TestTheWholeSaleOnAPhoneWithoutJavaScript(t *testing.T) {
	browser := browsertest.Open(t)
	// The provider's page is on another origin, and sends the buyer back before the money has come.
	provider := httptest.NewUnstartedServer(nil)
	s := newShop(t, storetest.SQLite(t), func(o books.Options) *books.Account {
		o.BaseURL = "http://" + provider.Listener.Addr().String()
		return polarfake.Account(o)
	}, apptest.WithPrices)
	provider.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!DOCTYPE html><noscript><a href=%q>Pay</a></noscript>`, s.Account.State().Checkouts[0].SuccessURL)
	})
	provider.Start()
	t.Cleanup(provider.Close)
	s.Settle()

	b, phone := browsertest.NewTab(browser, t), chromedp.EmulateViewport(360, 740)
	b.Run(phone, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		return err
	}))
	see := func(phrases ...string) {
		t.Helper()
		b.Shows("body", append(phrases, "Acme")...)
		b.FitsAPhone()
		b.Run(phone)
	}
	b.Open(s.pages + "buy?plan=team")
	see("Studio", "For 2 devices")
	b.Open(s.pages + "buy?plan=team&offer=once")
	b.Press("Buy")
	b.Press("Pay")
	order := s.pay(s.Account.State().Checkouts[0].ID, ada)
	b.Run(chromedp.WaitVisible(".key"))
	see("Your licence key")
	key := keyIn(b.Text(".key"))
	s.Program("activate", key, "old", "label", "<b>Ada's</b> old laptop in the studio upstairs")
	s.Flush()
	s.Settle()
	s.wantActivation(s.mailedKey(1), "desktop", usage.Valid)
	s.wantActivation(key, "new", usage.LimitReached)

	b.Press("See my devices")
	see("<b>Ada's</b> old laptop", "desktop")
	b.Press("Free")
	see("The device is freed", "!laptop")
	s.wantActivation(key, "new", usage.Valid)

	b.Open(strings.TrimSuffix(s.pages, "/"))
	b.Press("I lost my key")
	see("Email address")
	b.Run(chromedp.SendKeys("#email", ada))
	b.Press("Mail me a new key")
	see("Look in your mail")
	s.Pass(0)
	enter := func() {
		b.Open(s.pages)
		b.Run(chromedp.SendKeys("#key", string(s.mailedKey(2))))
		b.Press("Show my devices")
	}
	enter()
	b.Shows("main", "desktop", "new")

	s.Send(s.Act(books.Refund, order)...)
	enter()
	see("was refunded", "!desktop")
	apptest.Want(t, "what the program hears", s.Program("validate", key, "new").Code, usage.NotEntitled)
}
