package keyimport_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/keyimport"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

var plain, dryRun = keyimport.Request{}, keyimport.Request{DryRun: true}

func TestOldKeysAndInstancesWorkWithNoActivationAndFollowTheirPurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		order, first := s.sell("victim", books.Lifetime, 2, oldKey{Limit: 2})
		second, _ := s.store.AddKey(oldKey{Limit: 2})
		subscription, renewing := s.sell("globex", books.Monthly, 1, oldKey{Limit: 1})
		_, disabled := s.sell("initech", books.Lifetime, 1, oldKey{Disabled: true})
		oldest, since := s.activate(second, "Oldest\x00\nof all"), s.Clock.Now()
		s.activate(first, "named "+first.Text)
		newest, laptop, pirate := s.activate(second, strings.Repeat("é", 300)), s.activate(renewing, "Laptop"), s.activate(disabled, "Pirate")

		want := usage.Imported{KeysAdded: 4, KeysRevoked: 1, DevicesAdded: 4, DevicesInactive: 1, DevicesOfRevoked: 1}
		apptest.Want(t, "the dry run", s.run(dryRun).Imported, want)
		s.wantCode(second.Text, oldest, usage.UnknownKey)
		done := s.run(plain)
		apptest.Want(t, "the import", done.Imported, want)
		wantFindings(t, done)

		s.wantCode(second.Text, oldest, usage.Valid)
		s.wantCode(second.Text, newest, usage.LimitReached)
		s.wantCode(renewing.Text, laptop, usage.Valid)
		s.wantCode(disabled.Text, pirate, usage.RevokedKey)
		s.wantLabels("victim", "")
		s.wantLabels(s.purchase(subscription).Subject, "Laptop")
		s.Assign(order, "heir")
		s.wantLabels("heir", "Oldest of all||-"+strings.Repeat("é", usage.MaxLabel))
		apptest.Want(t, "the oldest's age", s.devices("heir")[0].Since, since)
		s.Send(s.Act(books.Refund, order)...)
		s.wantCode(second.Text, oldest, usage.NotEntitled)
	}, apptest.WithLicenses)
}

func TestARepeatAddsOnlyWhatIsNew(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		order, k := s.sell("acme", books.Lifetime, 3, oldKey{Limit: 3})
		_, enabled := s.sell("globex", books.Lifetime, 3, oldKey{Limit: 3, Disabled: true})
		_, disabled := s.sell("initech", books.Lifetime, 3, oldKey{Limit: 3})
		freed := s.activate(k, "Freed")
		s.activate(k, "Kept")
		s.run(plain)

		apptest.Want(t, "deactivate", s.Program("deactivate", usage.Key(k.Text), freed).Code, usage.Deactivated)
		_, err := s.App.Ledger.Erase(t.Context(), ledger.EraseRequest{Subject: s.purchase(order).Subject}, "test")
		s.Must(err)
		// Only the buyer is then known to be erased.
		s.Assign(order, "heir")
		added := s.activate(k, "Ada's laptop")
		s.store.SetDisabled(enabled.ID, false)
		s.store.SetDisabled(disabled.ID, true)

		done := s.run(plain)
		apptest.Want(t, "the repeat", done.Imported, usage.Imported{KeysKnown: 3, KeysRevoked: 1, DevicesAdded: 1, DevicesKnown: 2})
		apptest.Want(t, "its findings", fmt.Sprint(len(done.Findings), done.Findings[0].Code), "1stays_revoked")
		s.wantCode(k.Text, freed, usage.NotActivated)
		s.wantCode(k.Text, added, usage.Valid)
		s.wantLabels("heir", "|")
		s.wantCode(enabled.Text, "any", usage.RevokedKey)
		s.wantCode(disabled.Text, "any", usage.RevokedKey)
	}, apptest.WithLicenses)
}

func TestAKeyOfAPlanThatIsNotLicensedGoesOnlyToASubjectThatIsVouchedFor(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		assigned, vouched := s.sell("acme", books.Lifetime, 1, oldKey{Limit: 1})
		s.Assign(assigned, "acme")
		_, steered := s.sell("victim", books.Lifetime, 1, oldKey{Limit: 1})
		s.sell("", books.Lifetime, 1, oldKey{Limit: 1})
		s.Sell(books.One("unheard", books.Lifetime, 1))
		s.store.AddKey(oldKey{Limit: 1})
		other, _ := s.sell("acme", books.Product{Key: apptest.Unmapped}, 1, oldKey{})
		s.Assign(other, "acme")
		s.store.AddKey(oldKey{Live: true})
		s.store.AddKey(oldKey{StoreID: 7})
		device := s.activate(steered, "Laptop")

		done := s.run(plain)
		wantFindings(t, done, "no_plan 5: acme", "no_purchase 4: order 1000004", "no_subject 3: order 1000003", "not_licensed 1: acme", "only_metadata 2: victim")
		apptest.Want(t, "added, left out and foreign", [3]int{done.KeysAdded, done.LeftOut, done.Foreign}, [3]int{1, 4, 2})
		s.wantCode(vouched.Text, "any", usage.NotActivated)
		s.wantCode(steered.Text, device, usage.UnknownKey)

		s.Assign(assigned, "heir")
		done = s.run(keyimport.Request{TrustMetadata: true})
		wantFindings(t, done, "no_plan 5: acme", "no_purchase 4: order 1000004", "no_subject 3: order 1000003",
			"other_subject 1: "+firstKeyOf(s, "acme"), "trusted_metadata 2: victim")
		s.wantCode(steered.Text, device, usage.Valid)

		s.store.SetDisabled(vouched.ID, true)
		s.store.SetDisabled(steered.ID, true)
		apptest.Want(t, "revoked wherever they are", s.run(plain).KeysRevoked, 2)
	}, apptest.WithKeys)
}

func firstKeyOf(s shop, subject string) string {
	page, err := s.App.Licenses.List(s.T.Context(), subject, "", 1)
	s.Must(err)
	return page.Items[0].ID
}

func TestADryRunListsEachKeyWhoseLimitOrExpiryWouldDiffer(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		now := s.Clock.Now()
		s.sell("a", books.Lifetime, 3, oldKey{Limit: 5})
		s.sell("b", books.Lifetime, 3, oldKey{})
		s.sell("c", books.Lifetime, 3, oldKey{Limit: 3, ExpiresAt: now.AddDate(1, 0, 0)})
		s.sell("d", books.Lifetime, 3, oldKey{Limit: 3, ExpiresAt: now.AddDate(-1, 0, 0)})
		refunded, _ := s.sell("e", books.Lifetime, 3, oldKey{Limit: 3})
		s.Send(s.Act(books.Refund, refunded)...)
		canceled, _ := s.sell("f", books.Monthly, 3, oldKey{Limit: 3})
		s.Send(s.Act(books.Cancel, canceled)...)
		s.sell("g", books.Monthly, 3, oldKey{Limit: 3, ExpiresAt: now.AddDate(0, 1, 0)})
		s.sell("h", books.Lifetime, 3, oldKey{Limit: 9, Disabled: true})

		wantFindings(t, s.run(dryRun),
			"expiry_differs 3: until 2027-11-02 there, no end here", "expiry_differs 4: expired there, no end here", "expiry_differs 5: no end there, no devices here",
			"limit_differs 1: 5 there, 3 here", "limit_differs 2: unlimited there, 3 here")
	}, apptest.WithLicenses)
}

func TestRowsThatCannotBeReadAreReportedAndSpoilNoOthers(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		_, short := s.sell("a", books.Lifetime, 3, oldKey{Limit: 3})
		_, k := s.sell("b", books.Lifetime, 3, oldKey{Limit: 3})
		device := s.activate(k, "Laptop")
		s.Rewrite("/v1/license-keys", short.Text, "abc123")
		done := s.run(dryRun)
		apptest.Want(t, "the short key", fmt.Sprintln(done.Findings[0].Code, done.KeysAdded, done.DevicesAdded), "unusable 1 1\n")

		s.Rewrite("/v1/license-key-instances", `"`+device+`"`, "7")
		wantFindings(t, s.run(plain), "missing_activations 2: 0 of 1 were listed")

		s.Rewrite("/v1/license-keys", `"test_mode":true`, `"test_mode":false`)
		_, err := s.try(s.importer(), plain)
		apptest.WantText(t, fmt.Sprint(err), "other mode", "api_token")
	}, apptest.WithLicenses)
}

func TestAnImportOfManyPagesKeepsToTheBudgetAndGoesOnAfterAnInterruption(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		for _, subject := range []string{"a", "b"} {
			s.Sold(subject, books.Lifetime, 200)
			for range 101 {
				k, _ := s.store.AddKey(oldKey{Limit: 200})
				s.store.Activate(k.ID, "")
			}
		}
		s.Account.API.FailAll(http.StatusBadGateway)
		_, err := s.try(s.importer(), plain)
		apptest.WantText(t, fmt.Sprint(err), "nothing was imported", "502")
		s.Account.API.Heal()

		began := s.Clock.Now()
		s.Account.API.FailNext(1, http.StatusTooManyRequests)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		_, err = s.importer().FromConnection(ctx, keyimport.Request{Connection: s.Account.Name, Actor: "test", Progress: func(step string) {
			if strings.HasPrefix(step, "done with") {
				interrupt()
			}
		}})
		apptest.Want(t, "the interruption", err, context.Canceled)
		apptest.Want(t, "seven calls took over a minute", s.Clock.Now().Sub(began) > time.Minute, true)
		apptest.Want(t, "the rest", s.run(plain).Imported, usage.Imported{KeysAdded: 101, KeysKnown: 101, DevicesAdded: 101, DevicesKnown: 101})
	}, apptest.WithLicenses, apptest.Connection(func(c *config.Connection) { c.APIRequestsPerMinute = 5 }))
}
