package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestConsentToMoveOnePurchaseCoversNoOther(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		first, second := o.Buy("acme", apptest.Monthly, 5), o.Buy("acme", apptest.Lifetime, 7)
		o.Flush()
		o.subject("beta").press("Assign a purchase").press("Assign", "purchase", first, "reason", "sold").want(http.StatusConflict, "(monthly) × 5").
			press("Move it", "purchase", second).want(http.StatusConflict, "now belongs to acme", "(once) × 7").
			press("Move it", "purchase", "nonsense").want(http.StatusNotFound, "no purchase", "Give it to beta")
		o.WantSeats("beta", 0)
	})
}

func TestAnEmailBecomesASubjectOnlyWhenMeant(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		sell(o.World, books.Customer{Email: "jo@example.com"})
		o.post("erase", "subject", "typo@example.com", "confirm", "yes").want(http.StatusNotFound, "Nothing was erased")
		o.get("").lacks("typo@")
		o.get("alerts").press("Assign", "subject", "jo@example.com", "reason", "x").want(http.StatusConflict, "looks like a buyer").
			press("Assign").shows("now belongs to jo@example.com")
		o.subject("jo@example.com").press("Grant").press("Grant", "what", "plan:team", "reason", "x").shows("Granted plan team to jo@example.com")
		o.subject("al@example.com").press("Grant").press("Grant", "subject", "al@example.com", "what", "plan:team", "reason", "x").
			want(http.StatusConflict, "looks like a buyer").press("Grant", "what", "plan:team").shows("Granted plan team to al@example.com")
	})
}

func TestAnErasureCoversOnlyWhomItShowed(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		sell(o.World, books.Customer{ExternalID: "acme", Name: "Acme Ltd", Email: "a@example.com"})
		open := o.subject("acme").press("Erase").shows("Subject acme", "Acme Ltd, a@example.com")
		o.Assign(sell(o.World, books.Customer{Name: "Jo Doe", Email: "jo@example.com"}), "acme")
		open.press("Erase for good").want(http.StatusConflict, "Nothing was erased", "Acme Ltd", "Jo Doe").
			press("Erase for good").shows("details of 2 customers")
		o.subject("acmee").press("Erase").shows("check its spelling").press("Erase for good").shows("Nothing was erased")
	})
}

func TestRevokingSaysWhatItFound(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		grant := o.subject("acme").press("Grant").shows("never seen this subject")
		grant.press("Grant", "what", "plan:team", "until", "2026-10-30", "reason", "x").
			want(http.StatusUnprocessableEntity, "The end has passed, on 31 October 2026").lacks("Until:")
		granted := grant.press("Grant", "what", "plan:team", "amount", "5", "until", "2026-11-30", "reason", "pilot")
		open := granted.press("Revoke").shows("Subject acme", "Plan team × 5", "pilot")
		open.press("Revoke").shows("Revoked plan team × 5 from acme", "It was to end on 1 December 2026")
		open.press("Revoke").shows("was revoked already, by key:admin", "Nobody lost anything")
		granted.press("Revoke").shows("was revoked already", "Go back")
		grant.press("Grant", "what", "plan:team", "amount", "5", "until", "2026-11-30", "reason", "pilot").shows("that is revoked now")

		open = grant.press("Grant", "what", "plan:solo", "until", "2026-11-02", "reason", "a day").press("Revoke")
		o.Pass(apptest.Day)
		open.press("Revoke").shows("had ended already")
	})
}

func TestADismissalCoversOnlyWhatItShowed(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.Buy("acme", apptest.Monthly, 1)
		o.Buy("acme", apptest.Lifetime, 1)
		o.Flush()
		open := o.get("alerts").press("Dismiss").shows("Paying twice", "Subject acme")
		third := o.Buy("acme", apptest.Lifetime, 1)
		o.Flush()
		open = open.press("Dismiss", "reason", "meant").want(http.StatusConflict, "has changed", third)
		o.WantAlerts("paying_twice")
		open.press("Dismiss").shows("Dismissed: Paying twice")
		open.press("Dismiss").want(http.StatusConflict, "dismissed already, by key:admin")
	})
}

func TestAPastDueSubscriptionShowsItsCancellation(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		id := o.Buy("acme", apptest.Monthly, 5)
		o.Clock.Advance(30 * apptest.Day)
		o.Must(o.Polar.Act(books.FailRenewal, id))
		o.Must(o.Polar.Act(books.Cancel, id))
		o.Flush()
		o = signIn(o.World)
		o.subject("acme").shows("Unless the payment is made", "It is canceled, and ends on 2 January 2027")
		o.Pass(2 * apptest.Day)
		o.subject("acme").shows("returns if the payment is made", "It is canceled, and ends on 2 January 2027")
		o.Pass(30 * apptest.Day)
		signIn(o.World).subject("acme").shows("Nothing more is expected")
	}, apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(36 * time.Hour) }))
}

func TestTheCatalogIsInTheSellersWords(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.get("catalog").shows("past due: 1 day 12 hours", "projects limit 0 10", "seats limit Not given", apptest.Yearly+" team yearly 0-old team yearly retired")
	}, apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(36 * time.Hour) }), func(w *apptest.World) {
		w.Config.Plans["free"].Features["projects"] = config.Limit(0)
		w.Config.Plans["team"].Products["polar"]["yearly"] = []string{apptest.Yearly, "0-old"}
	})
}

func TestAlertsAndTheirFormsNameTheBuyer(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.Mail.Fail(mailtest.FailAfterSending)
		sell(o.World, books.Customer{ExternalID: "acme", Name: "Acme Ltd", Email: "a@example.com"})
		o.Pass(0)
		o.Pass(apptest.Day)
		o.get("alerts").shows("may not have been sent", "Acme Ltd a@example.com").press("Dismiss").shows("Acme Ltd, a@example.com")
		o.Dismiss(o.WantAlerts("receipt_unknown")[0])

		o.Must(o.Polar.Act(books.Refund, o.Polar.State().Payments[0].ID))
		o.Flush()
		o.get("alerts").shows("Refunded, and still subscribed", "Acme Ltd a@example.com")

		o.Deliver(unreadableSale(o.World, books.Customer{Name: "Jo Doe", Email: "jo@example.com"}))
		o.get("abandon-event?event=" + o.Events("failed")[0].ID).shows("Jo Doe, jo@example.com")
	}, apptest.WithReceipts)
}

func TestARunSaysItsLengthInWordsAndEachProblemOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		sell(o.World, books.Customer{ExternalID: "acme", Email: "a@example.com"})
		o.API.FailAll(http.StatusInternalServerError)
		run := o.get("reconciliation?id=" + o.Reconcile(`{"subject":"acme"}`).ID).shows("seconds")
		apptest.Want(t, "problems with orders", strings.Count(run.html, "Orders, page 1"), 1)
	}, apptest.WithToken)
}

func TestADatabasesErrorIsToldWithoutItsCodes(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		failSale(o.World)
		id := o.Events("failed")[0].ID
		for _, address := range []string{"events", "event?id=" + id, "abandon-event?event=" + id, "subject?id=late"} {
			o.get(address).shows("he database refused: ", "injected fault").lacks("SQLSTATE").lacks("(1811)")
		}
	})
}
