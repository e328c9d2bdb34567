package conformance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func mint(s apptest.Shop, subject, offer string) apptest.Answer {
	return s.Admin(http.MethodPost, "/v1/checkouts", fmt.Sprintf(`{"subject":%q,"plan":"team","offer":%q,"quantity":5,"success_url":"https://example.com/"}`, subject, offer))
}

func comeBack(s apptest.Shop, subject, checkoutID string) apptest.Answer {
	return s.Admin(http.MethodPost, "/v1/purchases", fmt.Sprintf(`{"subject":%q,"checkout_id":%q}`, subject, checkoutID))
}

func pay(s apptest.Shop, checkoutID string) {
	s.T.Helper()
	_, err := s.Account.Pay(checkoutID, books.Buyer{})
	s.Must(err)
}

// eachSeller is eachShop for the providers that sell. The others must say that they do not.
func eachSeller(t *testing.T, test func(*testing.T, apptest.Shop)) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		if s.Account.Setup().BaseURL != "" {
			test(t, s)
			return
		}
		s.Sold("acme", books.Monthly, 5)
		for _, a := range []apptest.Answer{mint(s, "globex", "monthly"), comeBack(s, "globex", "1"), s.Admin(http.MethodPost, "/v1/portal-sessions", `{"subject":"acme"}`)} {
			apptest.Want(t, "code", a.Field("code"), "provider_unsupported")
		}
	}, apptest.WithToken, apptest.WithReceipts)
}

func TestABuyerWhoComesBackHasAccessBeforeAnyWebhook(t *testing.T) {
	eachSeller(t, func(t *testing.T, s apptest.Shop) {
		for n, offer := range []string{"monthly", "once"} {
			id := mint(s, offer, offer).Field("id")
			apptest.Want(t, "before paying", comeBack(s, offer, id).Status, http.StatusAccepted)
			pay(s, id)
			apptest.Want(t, "somebody else", comeBack(s, "stranger", id).Status, http.StatusForbidden)
			for range 2 {
				apptest.Want(t, "after paying", comeBack(s, offer, id).Status, http.StatusOK)
				s.WantSeats(offer, 5)
			}
			s.Flush()
			s.Settle()
			purchases := s.Subject(offer).Purchases
			apptest.Want(t, "purchases", len(purchases), 1)
			apptest.Want(t, "attribution", purchases[0].Attribution, billing.ByCheckout)
			s.WantReceipts(n + 1)

			portal := apptest.Call[provider.PortalSession](s.World, http.MethodPost, "/v1/portal-sessions", `{"subject":"`+offer+`"}`)
			if portal.URL == "" || strings.Contains(s.Log(), portal.URL) {
				t.Errorf("the portal's link %q is empty or logged", portal.URL)
			}
		}
		apptest.Want(t, "a second subscription", mint(s, "monthly", "yearly").Field("code"), "already_subscribed")
		apptest.Want(t, "an unknown checkout", comeBack(s, "once", "none").Field("code"), "unknown_checkout")
		s.WantAlerts()
	})
}

func TestABuyerWhoComesBackHasAccessWhicheverWebhookCameFirst(t *testing.T) {
	eachSeller(t, func(t *testing.T, s apptest.Shop) {
		for _, offer := range []string{"monthly", "once"} {
			for first, count := 0, 1; first < count; first++ {
				subject := fmt.Sprint(offer, first)
				id := mint(s, subject, offer).Field("id")
				pay(s, id)
				events := s.Account.Take()
				count = len(events)
				s.Send(events[first])
				// The webhook may have overtaken a read of the same instant.
				if comeBack(s, subject, id).Status == http.StatusAccepted {
					s.Clock.Advance(time.Millisecond)
					apptest.Want(t, "after "+events[first].Type, comeBack(s, subject, id).Status, http.StatusOK)
				}
				s.WantSeats(subject, 5)
			}
		}
	})
}

func TestABuyerWhoNeverComesBackIsFoundByWebhookOrByReconciliation(t *testing.T) {
	eachSeller(t, func(_ *testing.T, s apptest.Shop) {
		for name, find := range map[string]func(subject string){
			"webhooks":      func(string) { s.Flush(); s.Settle() },
			"a run":         func(string) { s.Reconcile("") },
			"a subject run": func(subject string) { s.Reconcile(`{"subject":"` + subject + `"}`) },
		} {
			for _, offer := range []string{"monthly", "once"} {
				subject := name + " " + offer
				mint(s, subject, offer)
				pay(s, mint(s, subject, offer).Field("id"))
				find(subject)
				s.WantSeats(subject, 5)
				s.Account.Take()
			}
		}
	})
}

func TestAProductThatTheProviderLacksIsRefusedWithARemedy(t *testing.T) {
	eachSeller(t, func(t *testing.T, s apptest.Shop) {
		s = s.Restart(func(w *apptest.World) {
			w.Config.Plans["team"].Products[s.Account.Name] = config.Offers{"monthly": {"mistyped"}}
		})
		apptest.Want(t, "code", mint(s, "acme", "monthly").Field("code"), "product_unavailable")
	})
}
