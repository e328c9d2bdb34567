package scenario

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

var byMetadata = apptest.Connection(func(c *config.Connection) { c.SubjectMetadataKey = "org" })

func purchaseOf(w *world, id string) ledger.Purchase {
	w.T.Helper()
	p, err := w.App.Ledger.Purchase(w.T.Context(), id)
	w.Must(err)
	return p
}

func TestAStrangerCannotBuyTheKeyToAVictimsSubject(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		victim := buyer("victim")
		addGrant(w, `"subject":"victim","feature":"seats","limit":9`)
		wantCode(w, w.IssueKey("victim").Key, "activate private", usage.Valid)

		// It names the victim in every way that a buyer can.
		steered := fields{"seats": 1, "metadata": fields{"org": "victim"}}
		w.Deliver(victim.subscription("subscription.active", "s", t1, steered))
		bought := purchaseOf(w, "victim-s")
		want(t, "its subject", fmt.Sprint(billing.IsLicenseSubject(bought.Subject), bought.Attribution), "truelicense")
		w.WantAlerts()
		key := w.KeyOf("victim-s").Key
		wantCode(w, key, "validate private", usage.NotActivated)
		wantCode(w, key, "activate mine", usage.Valid)
		want(t, "the devices that it sees", len(wantCode(w, key, "activate more", usage.LimitReached).Devices), 1)

		w.Deliver(victim.subscription("subscription.updated", "s", t2, merged(steered, fields{"product_id": apptest.Solo})))
		want(t, "its subject on a plan with no licence", purchaseOf(w, "victim-s").Subject, bought.Subject)
		wantCode(w, key, "deactivate private", usage.Deactivated)
		want(t, "the victim's devices", roster(w, "victim"), "1 of 9: private")
	}, apptest.WithLicenses, byMetadata)
}

func TestEachLicenceHasItsOwnSubjectInEveryOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		inEveryOrder(t, w, "", func(b buyer) events {
			return events{b.order("order.paid", t1, nil), b.order("order.paid", t1, fields{"id": b + "-again", "seats": 2}), b.subscribes(apptest.Solo, t1, fields{"id": b + "-s"})}
		}, func(w *world, b string) {
			w.WantSeats(purchaseOf(w, b+"-o").Subject, 25)
			w.WantSeats(purchaseOf(w, b+"-again").Subject, 2)
			want(w.T, "the plans of the buyer's own subject", fmt.Sprint(w.Entitlements(b).Plans), "[solo]")
		})
		w.WantAlerts()
	}, apptest.WithLicenses)
}

func TestKeysAndTheirDevicesFollowAPurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		acme := buyer("acme")
		w.Deliver(acme.order("order.paid", t1, fields{"seats": 4}))
		key, former := w.KeyOf("acme-o").Key, purchaseOf(w, "acme-o").Subject
		wantCode(w, key, "activate a label Laptop", usage.Valid)
		wantCode(w, key, "activate shared", usage.Valid)
		wantCode(w, w.IssueKey(former).Key, "activate stays", usage.Valid)
		addGrant(w, `"subject":"heir","feature":"seats","limit":1`)
		own := w.IssueKey("heir").Key
		wantCode(w, own, "activate shared", usage.Valid)

		w.Assign("acme-o", "heir")
		want(t, "the former owner's", roster(w, former), "1 of 0: -stays")
		want(t, "the new owner's", roster(w, "heir"), "2 of 4: a shared")
		want(t, "the key's subject", wantCode(w, key, "validate a", usage.Valid).Entitlements.Subject, "heir")

		w.Deliver(acme.refund("r", t2, "succeeded", 1000))
		for _, call := range []string{"validate a", "activate a", "deactivate a"} {
			wantCode(w, key, call, usage.NotEntitled)
		}
		wantCode(w, own, "validate a", usage.Valid)
		w.Deliver(acme.refund("r", t3, "failed", 1000))
		wantCode(w, key, "validate shared", usage.Valid)
	}, apptest.WithLicenses)
}

func TestNoDeviceIsLeftBehindWhileItsPurchaseMovesAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").order("order.paid", t1, fields{"seats": 50}))
		key := w.KeyOf("acme-o").Key
		race(w, 40, func(w *world, i int) bool {
			if i%10 == 5 {
				return w.Admin("POST", "/v1/purchases/acme-o/assign", fmt.Sprintf(`{"subject":"heir%d","reason":"sold"}`, i)).Status == 200
			}
			return w.Program("activate", key, fmt.Sprint("d", i)).Valid
		})
		wantText(t, "the last owner's", roster(w, purchaseOf(w, "acme-o").Subject), "36 of 50")
	}, apptest.WithLicenses)
}

func TestTurningLicencesOnMustPassTheCheckForLoss(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("named").order("order.paid", t1, nil), buyer("kept").order("order.paid", t1, nil))
		w.Assign("kept-o", "kept")
		_, err := w.App.Licenses.IssueFor(t.Context(), 1, usage.NewKey(), "test", "")
		wantText(t, "a key for a plan with no licence", fmt.Sprint(err), "not for a plan with license = true")

		_, err = w.TryReplica(app.Options{Publish: true}, apptest.WithLicenses)
		want(t, "refused, for one purchase", errors.Is(err, ledger.ErrAccessLoss) && !strings.Contains(err.Error(), "kept"), true)
		wantText(t, "the refusal", err.Error(), `subject "named" has plan team through order named-o`, "paidup assign")

		on, err := w.TryReplica(app.Options{Publish: true, AcceptAccessLoss: true}, apptest.WithLicenses)
		w.Must(err)
		// This process last used the older catalog.
		w.Deliver(buyer("later").order("order.paid", t1, nil))
		want(t, "a purchase at the older process", purchaseOf(w, "later-o").Attribution, billing.ByLicense)
		on.Pass(0)
		w.WantSeats("named", 0)
		w.WantSeats("kept", 25)
		w.WantSeats(purchaseOf(w, "named-o").Subject, 25)
	}, apptest.WithKeys)
}

func TestErasingABuyerRemovesTheLabelsOfTheirDevices(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("alone").order("order.paid", t1, nil), buyer("member").order("order.paid", t1, nil))
		w.Assign("member-o", "team")
		wantCode(w, w.IssueKey("team").Key, "activate colleague label Theirs", usage.Valid)
		for _, b := range []string{"alone", "member"} {
			key, subject := w.KeyOf(b+"-o").Key, purchaseOf(w, b+"-o").Subject
			wantCode(w, key, "activate a label Mine", usage.Valid)
			erased := apptest.Call[ledger.Erasure](w, "POST", "/v1/buyers/erase", `{"buyer":"`+b+`@example.com"}`)
			want(t, "the labels erased", erased.Labels, 1)
			wantCode(w, key, "activate a label Mine", usage.Valid)
			want(t, "the label", apptest.Get[usage.Holder](w, seatPath(subject, "a")).Label, "")
		}
		want(t, "a colleague's label", apptest.Get[usage.Holder](w, seatPath("team", "colleague")).Label, "Theirs")
	}, apptest.WithLicenses)
}
