package buyers_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

func TestTheKeyWorksBeforeAnyWebhook(t *testing.T) {
	for name, newAccount := range map[string]books.Maker{"polar": polarfake.Account, "stripe": stripefake.Account, "paddle": paddlefake.Account} {
		t.Run(name, func(t *testing.T) {
			onBothAt(t, newAccount, func(t *testing.T, s shop) {
				v := s.visitor()
				// Two tabs are open at once.
				once, backFromOnce := v.begin("once")
				monthly, backFromMonthly := v.begin("monthly")
				for checkout, back := range map[string]string{once: backFromOnce, monthly: backFromMonthly} {
					apptest.WantText(t, v.ask(http.StatusAccepted, "GET", back).Body, `http-equiv="refresh"`)
					s.pay(checkout, ada)
					key := keyIn(v.ask(http.StatusOK, "GET", back).Body)
					s.wantActivation(key, checkout+"-1", usage.Valid)
					s.wantActivation(key, checkout+"-2", usage.Valid)
					apptest.Want(t, "the same key after a reload", keyIn(v.ask(http.StatusOK, "GET", back).Body) == key, true)
				}
				s.wantRows("license_keys", 2)

				// The mails need no webhook either, and those add none.
				s.Settle()
				s.WantReceipts(2)
				s.Flush()
				s.Settle()
				s.wantActivation(s.mailedKey(2), "a third", usage.LimitReached)
				s.WantAlerts()
			})
		})
	}
}

func TestTheLinkShowsThePriceAndCreatesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.Settle()
		s.Account.API.Calls()
		v := s.visitor()
		a := v.ask(http.StatusOK, "GET", "buy?plan=team")
		apptest.WantText(t, a.Body, "Acme", "Studio", "For 2 devices.", "Paid once", "Paid every month", "Paid every year", "$")
		apptest.WantText(t, fmt.Sprint(a.Header), "no-store", "no-referrer", "default-src 'none'")
		apptest.Want(t, "cookies", a.Header.Get("Set-Cookie"), "")
		for _, query := range []string{"plan=solo&offer=monthly", "plan=free", "plan=%00", "plan=team&offer=weekly", ""} {
			v.ask(http.StatusNotFound, "GET", "buy?"+query)
			v.ask(http.StatusNotFound, "POST", "buy?"+query)
		}
		v.ask(http.StatusBadRequest, "POST", "buy", "plan", strings.Repeat("x", 9000))
		apptest.Want(t, "calls to the provider", len(s.Account.API.Calls()), 0)
		s.wantRows("checkouts", 0)

		apptest.WantText(t, v.ask(http.StatusSeeOther, "POST", "buy?plan=team&offer=once").Header.Get("Set-Cookie"), "HttpOnly", "Max-Age=86400", "SameSite=Lax")
		made := s.Account.State().Checkouts[0]
		apptest.Want(t, "the way back", made.SuccessURL, s.pages+"thanks?checkout="+made.ID)
	}, apptest.WithPrices)
}

func TestACheckoutsIDGivesAStrangerNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		stranger := s.visitor()
		own, _ := stranger.begin("once")
		checkout, back := s.visitor().begin("once")
		unpaid := stranger.ask(http.StatusOK, "GET", back).Body
		apptest.WantText(t, unpaid, "Your key is in the mail")
		s.pay(checkout, ada)
		s.Flush()
		order := s.sold("bob@example.com", books.Lifetime)
		elsewhere := s.Account.State().Checkouts[2].ID

		pages, err := url.Parse(s.pages)
		s.Must(err)
		s.Account.API.Calls()
		secret := stranger.jar.Cookies(pages)[0].Value
		for id, forged := range map[string]string{
			checkout: secret, "made-up": secret, "": secret, own: "short", elsewhere: "polar " + billing.Ref{Kind: billing.Order, ID: order}.String(),
		} {
			stranger.jar.SetCookies(pages, []*http.Cookie{{Name: fmt.Sprintf("paidup_%.6x", sha256.Sum256([]byte(id))), Value: forged}})
			apptest.Want(t, "the page for "+id, stranger.ask(http.StatusOK, "GET", "thanks?checkout="+id).Body, unpaid)
		}
		apptest.Want(t, "calls to the provider", len(s.Account.API.Calls()), 0)
		s.wantRows("license_keys WHERE created_by <> 'mail'", 0)
	})
}

func TestBuyingWithAVictimsAddressCapturesNoLaterPurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		checkout, _ := s.visitor().begin("once")
		s.pay(checkout, "victim@example.com")
		customer := s.Account.State().Customers[0]
		apptest.Want(t, "the customer's external id", customer.ExternalID, "")
		later, events := s.Sell(books.Sale{Customer: customer.ID, Items: books.Solo.Times(1)})
		s.Send(events...)
		p, err := s.App.Ledger.Purchase(t.Context(), later)
		s.Must(err)
		apptest.Want(t, "the owner of the victim's own purchase", p.Subject, "")
	})
}

func TestThePageAfterPaymentSaysWhatHappened(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		v := s.visitor()
		shown, backFromShown := v.begin("once")
		unseen, backFromUnseen := v.begin("once")
		_, backFromAbandoned := v.begin("once")
		first, second := s.pay(shown, ada), s.pay(unseen, ada)
		s.Account.API.FailAll(http.StatusInternalServerError)
		v.ask(http.StatusAccepted, "GET", backFromShown)
		s.Account.API.Heal()
		s.Flush()
		v.ask(http.StatusOK, "GET", backFromShown)
		s.Send(append(s.Act(books.Refund, first), s.Act(books.Refund, second)...)...)
		for _, back := range []string{backFromShown, backFromUnseen} {
			page := v.ask(http.StatusOK, "GET", back).Body
			apptest.WantText(t, page, "refunded")
			apptest.Want(t, "a key is shown", keyIn(page) != "", false)
		}
		s.wantRows("license_keys", 1)
		s.Tick(47 * time.Hour)
		v.ask(http.StatusGone, "GET", backFromAbandoned)

		s.Tick(2 * time.Hour)
		v.begin("once")
		s.wantRows("checkouts", 3)
	})
}

func TestStrangersCannotSpendTheProvidersRateLimit(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		v := s.visitor()
		checkout, back := v.begin("once")
		for range 9 {
			v.begin("once")
		}
		apptest.Want(t, "Retry-After", v.ask(http.StatusTooManyRequests, "POST", "buy?plan=team&offer=once").Header.Get("Retry-After"), "60")
		for range 25 {
			v.ask(http.StatusAccepted, "GET", back)
		}
		apptest.Want(t, "reads of the checkout", s.Account.API.Count("/v1/checkouts/"+checkout), 20)
		s.pay(checkout, ada)
		s.Flush()
		s.wantActivation(keyIn(v.ask(http.StatusOK, "GET", back).Body), "past the ration", usage.Valid)

		for i := range 50 {
			v.address = fmt.Sprint("198.51.100.", i)
			v.try("POST", "buy?plan=team&offer=once")
		}
		s.wantRows("checkouts", 40)
	})
}

func TestWithoutMailOrAPublicURLDoctorWarnsAndNothingIsPromised(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		apptest.Want(t, "findings", fmt.Sprint(s.Examine()[:2]), "[license_without_mail license_without_public_url]")
		v := s.visitor()
		v.ask(http.StatusServiceUnavailable, "POST", "buy?plan=team&offer=once")
		apptest.WantText(t, s.Log(), "public_url is not set")
		v.ask(http.StatusNotFound, "POST", "lost", "email", ada)
		apptest.WantText(t, v.ask(http.StatusOK, "GET", "thanks").Body, "ask the seller")
		s.sold(ada, books.Lifetime)
		s.wantQueue()

		s.Shop = s.Restart(apptest.WithReceipts, receipts(false))
		s.Settle()
		s.wantActivation(s.mailedKey(1), "once there is mail", usage.Valid)
	}, func(w *apptest.World) { w.Config.PublicURL, w.Config.Mail = "", apptest.Config("", "", "").Mail })
}
