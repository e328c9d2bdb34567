package emulator_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
)

func TestTheCheckoutPagePaysOnceAndReturnsTheBuyer(t *testing.T) {
	b := newBench(t, secret)
	c := b.mint("team-m", `,"seats":50,"min_seats":50,"max_seats":50,"customer_email":"kim@example.com","success_url":"http://localhost/back?c={CHECKOUT_ID}"`)
	page := b.want(b.do("GET", c.URL, ""), 200, `id="pay"`, `value="kim@example.com"`, "$420.00", "50 seats")
	if strings.Contains(page.body, `id="quantity"`) {
		t.Error("the buyer may change seats that are pinned")
	}
	b.want(b.do("POST", c.URL, "email=nobody"), 409, "not an email address", `id="pay"`)
	b.want(b.do("POST", c.URL, "quantity=many"), 422, "whole number")
	for range 2 {
		same(t, "return", b.want(b.do("POST", c.URL, "email=lee@example.com"), 303).location, "http://localhost/back?c="+c.ID)
	}
	same(t, "orders", len(decode[emulator.State](b.do("GET", "/emulator/state", "").body).Orders), 1)
	b.want(b.do("GET", "/checkout/"+c.ID, ""), 404, "no such checkout")

	plain := b.mint("team-m", ``)
	b.want(b.do("GET", plain.URL, ""), 200, `id="quantity"`)
	b.want(b.do("GET", b.want(b.do("POST", plain.URL, "quantity=3"), 303).location, ""), 200, `id="paid"`, "3 seats")
}

func TestSimultaneousPaymentsAllReachTheSuccessURL(t *testing.T) {
	s := newShop(t, shopProviders...)
	for _, provider := range shopProviders {
		c, start := s.checkout(provider, "team", 2), make(chan struct{})
		var posts sync.WaitGroup
		for range 8 {
			posts.Go(func() {
				<-start
				got := s.do("POST", c.URL, "email=kim@example.com")
				same(t, provider, fmt.Sprint(got.status, " ", got.location), "303 "+s.seller+"/thanks")
			})
		}
		close(start)
		posts.Wait()
		s.want(s.do("GET", c.URL, ""), 200, `id="onward" href="`+s.seller+`/thanks"`)
	}
	same(t, "orders", len(s.state().Orders), len(shopProviders))
}

// Only this link comes from the browser. The providers refuse the others unless they are http(s).
func TestOnlyAWebAddressIsLinkedTo(t *testing.T) {
	s := newShop(t, "paddle")
	c := s.checkout("paddle", "team", 1)
	s.pay(c)
	page, _, _ := strings.Cut(c.URL, "&")
	for link, want := range map[string]bool{"https://localhost/a": true, "javascript:void(0)": false, "mailto:kim@example.com": false, "//localhost": false} {
		paid := s.want(s.do("GET", page+"&success_url="+link, ""), 200)
		same(t, link, strings.Contains(paid.body, `id="onward"`), want)
	}
}

func TestThePortalShowsOneCustomersPurchases(t *testing.T) {
	b := newBench(t, secret)
	mine, theirs := b.buy("solo-s", `,"external_customer_id":"me"`), b.buy("team-m", ``)
	link := decode[struct {
		URL string `json:"customer_portal_url"`
	}](b.want(b.do("POST", "/v1/customer-sessions/", `{"external_customer_id":"me"}`), 201).body).URL
	if page := b.want(b.do("GET", link, ""), 200, mine.Subscription.ID+"/cancel", "$20.00"); strings.Contains(page.body, theirs.Order.ProductName) {
		t.Errorf("another customer's purchase is in:\n%s", page.body)
	}
	b.want(b.do("GET", link+"x", ""), 404, "new one")
}

func TestEveryButtonIsAControlAndUsersTextStaysText(t *testing.T) {
	b := newBench(t, secret)
	b.control("subscriptions/"+b.buy("team-m", `,"external_customer_id":"<b>org</b>"`).Subscription.ID+"/fail-payment", "")
	b.control("subscriptions/"+b.buy("team-m", ``).Subscription.ID+"/cancel", "")
	b.buy("team-m", ``)
	b.mint("solo-o", ``)
	b.mint("team-m", ``)
	page := b.want(b.do("GET", "/", ""), 200, "&lt;b&gt;org&lt;/b&gt;", "/pay", "/recover", "/uncancel", "/renew", "/revoke", "/refund", "/dispute")
	for _, button := range regexp.MustCompile(`data-post="(.*?)"(?: name="(.*?)" value="(.*?)")?`).FindAllStringSubmatch(page.body, -1) {
		body := "{}"
		if days, err := strconv.Atoi(button[3]); err == nil {
			body = fmt.Sprintf("{%q:%d}", button[2], days)
		} else if button[2] != "" {
			body = fmt.Sprintf("{%q:%q}", button[2], button[3])
		}
		// An earlier button may have made this one too late.
		if got := b.do("POST", button[1], body); got.status != 200 && got.status != 409 {
			t.Errorf("%s: %d %s", button[0], got.status, got.body)
		}
	}
}

func TestOtherSitesAreKeptOut(t *testing.T) {
	b := newBench(t, secret)
	b.want(b.do("GET", "/emulator/state", "", "Host", "localhost:1"), 200)
	b.want(b.do("GET", "/emulator/state", "", "Host", "[::1]"), 200)
	b.want(b.do("GET", "/emulator/state", "", "Host", "localhost.example.com"), 403)
	b.want(b.do("POST", "/emulator/webhooks", `{"mode":"dropped"}`, "Sec-Fetch-Site", "cross-site"), 403)
	b.want(b.do("POST", "/emulator/webhooks", `{"mode":"dropped"}`, "Origin", "https://example.com"), 403)
	b.want(b.do("GET", "/emulator/state", ""), 200, `"mode":"on"`)
}
