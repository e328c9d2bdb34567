package buyers_test

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

const ada = "ada@example.com"

// A shop sells plan "team" as a licence for two devices. It has mail, and sends no receipts.
type shop struct {
	apptest.Shop
	// pages is where buyers reach them, which is under a prefix.
	pages string
}

func newShop(t *testing.T, database string, newAccount books.Maker, options ...apptest.Option) shop {
	front := httptest.NewUnstartedServer(nil)
	public := "http://" + front.Listener.Addr().String() + "/billing"
	options = append([]apptest.Option{apptest.WithToken, apptest.WithReceipts, apptest.WithLicenses, receipts(false), func(w *apptest.World) {
		w.Config.PublicURL, w.Config.TrustedProxies = public, []string{"127.0.0.1"}
		team := w.Config.Plans["team"]
		team.Name, team.Features["seats"] = "Studio", config.Limit(2)
		w.Config.Plans["team"] = team
	}}, options...)
	w := apptest.NewWith(t, database, []books.Maker{newAccount}, options...)
	front.Config.Handler = http.StripPrefix("/billing", w.App.Handler())
	front.Start()
	t.Cleanup(front.Close)
	return shop{w.Shop(0), public + "/licenses/"}
}

func receipts(on bool) apptest.Option {
	return apptest.Connection(func(c *config.Connection) { c.Receipts = on })
}

func onBothAt(t *testing.T, newAccount books.Maker, test func(*testing.T, shop), options ...apptest.Option) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		test(t, newShop(t, newDatabase(t), newAccount, options...))
	})
}

func onBoth(t *testing.T, test func(*testing.T, shop), options ...apptest.Option) {
	onBothAt(t, polarfake.Account, test, options...)
}

// sell makes a sale outside Paidup's checkout, and leaves its events unsent.
func (s shop) sell(email string, p books.Product) (string, []books.Event) {
	return s.Sell(books.Sale{Email: email, Items: p.Times(1)})
}

// sold is sell with all that follows from it.
func (s shop) sold(email string, p books.Product) string {
	id, events := s.sell(email, p)
	s.Send(events...)
	s.Settle()
	return id
}

var keyForm = regexp.MustCompile(`([A-Z2-7]{5}-){4}[A-Z2-7]{6}`)

func keyIn(text string) usage.Key { return usage.Key(keyForm.FindString(text)) }

// mailedKey checks how many mails were sent, and returns the key in the last.
func (s shop) mailedKey(mails int) usage.Key {
	s.T.Helper()
	return keyIn(s.WantReceipts(mails)[mails-1].Text)
}

func (s shop) wantActivation(key usage.Key, device string, want usage.Code) {
	s.T.Helper()
	apptest.Want(s.T, "activating "+device, s.Program("activate", key, device).Code, want)
}

// wantQueue checks the kind and state of every mail, newest first.
func (s shop) wantQueue(want ...string) {
	s.T.Helper()
	var got []string
	for _, r := range apptest.Get[ids.Page[receipt.Receipt]](s.World, "/v1/receipts").Items {
		got = append(got, fmt.Sprint(r.Kind, " ", r.State))
	}
	apptest.Want(s.T, "the queue", fmt.Sprint(got), fmt.Sprint(want))
}

func (s shop) wantRows(table string, want int) {
	s.T.Helper()
	db := storetest.Connect(s.T, s.Config.Database)
	defer db.Close()
	var got int
	s.Must(db.QueryRowContext(s.T.Context(), "SELECT count(*) FROM "+table).Scan(&got))
	apptest.Want(s.T, "rows in "+table, got, want)
}

// A visitor is a browser with cookies, at an address of the network.
type visitor struct {
	shop
	jar     http.CookieJar
	address string
}

func (s shop) visitor() visitor {
	jar, err := cookiejar.New(nil)
	s.Must(err)
	return visitor{s, jar, "192.0.2.1"}
}

// ask makes a request that must get a status. A form is names and values in turn.
func (v visitor) ask(status int, method, page string, form ...string) apptest.Answer {
	v.T.Helper()
	a := v.try(method, page, form...)
	if a.Status != status {
		v.T.Fatalf("%s %s: %d, want %d:\n%s\n%s", method, page, a.Status, status, a.Body, v.Log())
	}
	return a
}

func (v visitor) try(method, page string, form ...string) apptest.Answer {
	values := url.Values{}
	for i := 0; i < len(form); i += 2 {
		values.Set(form[i], form[i+1])
	}
	r, err := http.NewRequestWithContext(v.T.Context(), method, v.pages+page, strings.NewReader(values.Encode()))
	v.Must(err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("X-Forwarded-For", v.address)
	for _, cookie := range v.jar.Cookies(r.URL) {
		r.AddCookie(cookie)
	}
	a := v.Do(r)
	v.jar.SetCookies(r.URL, (&http.Response{Header: a.Header}).Cookies())
	return a
}

// begin presses "Buy", and returns the checkout's id and the page that it comes back to.
func (v visitor) begin(offer string) (id, back string) {
	v.T.Helper()
	v.ask(http.StatusSeeOther, "POST", "buy", "plan", "team", "offer", offer)
	checkouts := v.Account.State().Checkouts
	id = checkouts[len(checkouts)-1].ID
	return id, "thanks?checkout=" + id
}

func (s shop) pay(checkout, email string) (purchase string) {
	s.T.Helper()
	purchase, err := s.Account.Pay(checkout, books.Buyer{Email: email})
	s.Must(err)
	return purchase
}
