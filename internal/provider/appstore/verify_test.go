package appstore_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// steps names the one at which each of the fake's forgeries must fail.
var steps = map[string]string{
	"another root": "chain", "another root, claiming ours": "chain", "leaf of another issuer": "chain", "intermediate that is no CA": "chain",
	"no chain": "chain", "two certificates": "chain", "four certificates": "chain",
	"leaf without marker": "marker", "intermediate without marker": "marker",
	"expired leaf": "validity", "leaf not valid yet": "validity", "expired intermediate": "validity",
	"algorithm none": "algorithm", "algorithm HS256": "algorithm", "another key": "signature", "signature in ASN.1": "signature",
}

func TestEveryForgeryGetsTheSame401AndTheLogNamesItsStep(t *testing.T) {
	t.Parallel()
	s, _ := openLive(t, storetest.SQLite(t))
	id, events := s.Sell(books.One("acme", books.Solo, 1))
	refusal := s.post([]byte(`{"notification_type":"INITIAL_BUY"}`))
	apptest.Want(t, "status", refusal.Status, http.StatusUnauthorized)
	apptest.WantText(t, s.Log(), "step=malformed", "Version 2")
	refuse := func(fault, step string, body []byte) {
		t.Helper()
		before := len(s.Log())
		if a := s.post(body); a.Status != refusal.Status || a.Body != refusal.Body {
			t.Errorf("%s got %d %s", fault, a.Status, a.Body)
		}
		if logged := s.Log()[before:]; !strings.Contains(logged, "step="+step+" ") || strings.Contains(logged, "eyJ") {
			t.Errorf("%s should fail at %q, and the log has %q", fault, step, logged)
		}
	}
	for fault, forger := range appstorefake.Forgeries(s.Clock.Now()) {
		refuse(fault, steps[fault], forger.Event(s.fake.Snapshot(id, fault)).Body)
	}

	type notification = appstorefake.Notification
	forger := appstorefake.Forgeries(s.Clock.Now())["another key"]
	for fault, c := range map[string]struct {
		step   string
		change func(*notification)
	}{
		"another bundle":               {"bundle", func(n *notification) { n.Data.BundleID = "com.example.other" }},
		"another bundle's transaction": {"bundle", func(n *notification) { n.Transaction.BundleID = "com.example.other" }},
		"another app id":               {"app_id", func(n *notification) { n.Data.AppAppleID++ }},
		"no app id":                    {"app_id", func(n *notification) { n.Data.AppAppleID = 0 }},
		"Xcode":                        {"environment", func(n *notification) { n.Data.Environment = "Xcode" }},
		"a sandbox transaction":        {"environment", func(n *notification) { n.Transaction.Environment = appstorefake.Sandbox }},
		"sandbox renewal info":         {"environment", func(n *notification) { n.Renewal.Environment = appstorefake.Sandbox }},
		"another's renewal info":       {"parts", func(n *notification) { n.Renewal.OriginalID = "1" }},
		"a forged transaction":         {"signature", func(n *notification) { n.Data.SignedTransaction = forger.Sign(n.Transaction) }},
		"forged renewal info":          {"signature", func(n *notification) { n.Data.SignedRenewal = forger.Sign(n.Renewal) }},
	} {
		refuse(fault, c.step, s.tell(id, "SUBSCRIBED", c.change).Body)
	}
	apptest.Want(t, "events", len(s.Events("")), 0)

	s.Send(events...)
	s.wantPro("acme", true)
	sound, other := strings.Split(signedPayload(t, events[0]), "."), strings.Split(signer.Payload(s.fake.Snapshot(id, "other")), ".")
	refuse("another payload under a known header", "signature", appstorefake.Body(sound[0]+"."+other[1]+"."+sound[2]))
}

func TestASandboxConnectionIgnoresARealPurchase(t *testing.T) {
	s := onSQLite(t)
	production := newFake(books.Options{Now: s.Clock.Now, StoreToken: s.StoreToken}, appstorefake.Production)
	must(production.Sell(books.One("acme", books.Solo, 1)))
	apptest.Want(t, "outcome", s.Send(production.Take()...), "ignored")
	s.wantPro("acme", false)
}

func TestAPayloadIsShownDecodedWithNoTokenAndNothingThatCouldBeSubmitted(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		id, _ := s.Sold("acme", books.Solo, 1)
		shown := string(apptest.Get[inbox.Event](s.World, "/v1/events/"+s.Events("")[0].ID).Payload)
		apptest.WantText(t, shown, `"notificationType":"SUBSCRIBED"`, `"originalTransactionId":"`+id+`"`, `"autoRenewStatus":1`, `"appAccountToken":"[masked]"`)
		if strings.Contains(shown, s.StoreToken("acme")) || strings.Contains(shown, "eyJ") {
			t.Errorf("it is shown as %s", shown)
		}
	})
}
