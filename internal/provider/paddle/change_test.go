package paddle_test

import (
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func change(s apptest.Shop, body string) apptest.Answer {
	return s.Admin(http.MethodPatch, "/v1/subjects/acme/subscription", body)
}

func TestAPausedSubscriptionCanBeChangedAndCancelled(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Send(s.Act(books.PauseNow, id)...)
		apptest.Want(t, "a change", change(s, `{"quantity":9}`).Status, http.StatusOK)
		s.WantSeats("acme", 0)
		apptest.Want(t, "a cancellation", change(s, `{"cancel_at_period_end":true}`).Status, http.StatusOK)
		apptest.Want(t, "status", s.Subject("acme").Purchases[0].Status, billing.Ended)
	}, apptest.WithToken)
}

func TestARefusedChangeIsExplainedAndKeepsPaddlesCode(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		s.Sold("acme", books.Monthly, 5)
		for theirs, ours := range map[string]string{
			"subscription_locked_pending_changes":                            "change_scheduled",
			"subscription_update_transaction_balance_less_than_charge_limit": "proration_refused",
			"subscription_quantity_not_valid":                                "quantity_out_of_range",
			"subscription_outstanding_pending_refund":                        "provider_error",
		} {
			s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method == http.MethodPatch {
					books.Answer(w, http.StatusBadRequest, map[string]map[string]string{"error": {"code": theirs}})
				}
				return r.Method == http.MethodPatch
			})
			apptest.WantText(t, change(s, `{"quantity":6}`).Body, `"`+ours+`"`, theirs)
		}
	}, apptest.WithToken)
}

func TestADiscountThatBuyersMayNotRedeemIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		s.Rewrite("/discounts", `"enabled_for_checkout":true`, `"enabled_for_checkout":false`)
		answer := s.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"acme","plan":"team","offer":"monthly","discount_code":"`+books.DiscountCode+`"}`)
		apptest.Want(t, "code", answer.Field("code"), "invalid_discount_code")
	}, apptest.WithToken)
}
