package appstorefake_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const day = 24 * time.Hour

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func payloadOf[T any](t *testing.T, jws string) (payload T) {
	t.Helper()
	text, err := base64.RawURLEncoding.DecodeString(strings.Split(jws, ".")[1])
	ok(t, err)
	ok(t, json.Unmarshal(text, &payload))
	return payload
}

// live does everything that can happen in the store, and returns a subscription's id and an order's.
func live(t *testing.T, a *books.Account, now *time.Time) (subscription, order string) {
	t.Helper()
	sell := func(sale books.Sale) string {
		id, err := a.Sell(sale)
		ok(t, err)
		return id
	}
	subscription = sell(books.Sale{Items: books.Solo.Times(1), Trial: day, StoreToken: "7E3FB20B-0000-4000-8000-000000000001"})
	for _, action := range []books.Action{
		{Verb: books.Renew},
		{Verb: books.ChangePlan, Product: books.Yearly},
		{Verb: books.ChangePlan, Product: books.Monthly, Proration: books.NextPeriod},
		{Verb: books.FailRenewal}, {Verb: books.Hold}, {Verb: books.Recover},
		{Verb: books.Cancel}, {Verb: books.Uncancel}, {Verb: books.RefundPayment}, {Verb: books.FailRefund},
		{Verb: books.FailRenewal}, {Verb: books.GiveUp}, {Verb: books.Reinstate},
	} {
		*now = now.Add(day)
		action.Purchase = subscription
		if action.Verb == books.FailRefund {
			action.Purchase = a.Subscription(subscription).LastPayment.ID
		}
		ok(t, a.Do(action))
	}
	ok(t, a.Act(books.Refund, a.State().Payments[1].ID))
	ok(t, a.Act(books.Revoke, sell(books.Sale{Items: books.Solo.Times(1), Shared: true})))
	order = sell(books.One("acme", books.Lifetime, 3))
	ok(t, a.Act(books.Refund, order))
	ok(t, a.Act(books.FailRefund, order))
	return subscription, order
}

func TestEveryVerbHasItsNotification(t *testing.T) {
	now := time.Date(2028, time.January, 1, 0, 0, 0, 0, time.UTC)
	a := appstorefake.Account(books.Options{Now: func() time.Time { return now }})
	live(t, a, &now)
	var got []string
	ids := map[string]bool{}
	for _, e := range a.Take() {
		var body struct{ SignedPayload string }
		ok(t, json.Unmarshal(e.Body, &body))
		n := payloadOf[appstorefake.Notification](t, body.SignedPayload)
		tx := payloadOf[appstorefake.Transaction](t, n.Data.SignedTransaction)
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(n.Type, n.Subtype, n.Data.Status, tx.ProductID, tx.OfferDiscountType, tx.RevocationType)), " "))
		ids[n.UUID] = true
	}
	want := []string{
		"SUBSCRIBED INITIAL_BUY 1 solo_monthly FREE_TRIAL",
		"DID_RENEW 1 solo_monthly",
		"DID_CHANGE_RENEWAL_PREF UPGRADE 1 team_yearly",
		"DID_CHANGE_RENEWAL_PREF DOWNGRADE 1 team_yearly",
		"DID_FAIL_TO_RENEW GRACE_PERIOD 4 team_yearly",
		"GRACE_PERIOD_EXPIRED 3 team_yearly",
		"DID_RENEW BILLING_RECOVERY 1 team_monthly",
		"DID_CHANGE_RENEWAL_STATUS AUTO_RENEW_DISABLED 1 team_monthly",
		"DID_CHANGE_RENEWAL_STATUS AUTO_RENEW_ENABLED 1 team_monthly",
		"REFUND 5 team_monthly REFUND_FULL",
		"REFUND_REVERSED 1 team_monthly",
		"DID_FAIL_TO_RENEW GRACE_PERIOD 4 team_monthly",
		"EXPIRED BILLING_RETRY 2 team_monthly",
		"SUBSCRIBED RESUBSCRIBE 1 team_monthly",
		"REFUND 1 solo_monthly REFUND_FULL",
		"SUBSCRIBED INITIAL_BUY 1 solo_monthly",
		"REVOKE 5 solo_monthly FAMILY_REVOKE",
		"ONE_TIME_CHARGE 0 team_lifetime",
		"REFUND 0 team_lifetime REFUND_FULL",
		"REFUND_REVERSED 0 team_lifetime",
	}
	if diff := cmp.Diff(want, got); diff != "" || len(ids) != len(want) {
		t.Errorf("%d distinct ids; notifications (-want +got):\n%s", len(ids), diff)
	}
}

// Files that one process wrote must match the emulator in another, even of a later release.
func TestKeysAndSignaturesAreTheSameInEveryProcess(t *testing.T) {
	keys := appstorefake.Account(books.Options{}).Setup().StoreKeys("")
	got := fmt.Sprintf("%x", sha256.Sum256([]byte(keys.PrivateKey+keys.RootCertificate+appstorefake.NewSigner().Sign("anything"))))
	if want := "16e1b191304d65f5a63f0ec1713ad454f9cd7a8ecd5e899a6c9a8cf260190d47"; got != want {
		t.Errorf("their digest is %s, want %s", got, want)
	}
}
