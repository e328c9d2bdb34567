package appstore_test

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/sampletest"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	return strings.TrimSpace(string(must(os.ReadFile(sampletest.Path(t, "providers/appstore/"+name)))))
}

func certificates(text string) (all []*x509.Certificate) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		all = append(all, must(x509.ParseCertificate(block.Bytes)))
	}
	return all
}

// failsAt returns the step at which a payload is refused, or "".
func failsAt(t *testing.T, p provider.Provider, signedPayload string) string {
	t.Helper()
	err := p.Verify(t.Context(), provider.Delivery{Body: appstorefake.Body(signedPayload)}, apptest.Start)
	if refused, ok := errors.AsType[*provider.Unverified](err); ok {
		return refused.Step
	} else if err != nil {
		t.Fatal(err)
	}
	return ""
}

// forSamples returns a connection to the app of Apple's samples, which trusts the fake's root too.
func forSamples(t *testing.T, api http.Handler) provider.Provider {
	return connect(t, newFake(books.Options{}, appstorefake.Sandbox), func(s *provider.Settings) {
		s.BundleID, s.Transport = "com.example", appleOf(api, api)
		s.RootCertificate += sample(t, "test-ca.pem")
	})
}

// claiming returns a payload under a chain whose key nobody here has. At best it fails at the last step, its signature.
func claiming(chain string, at time.Time) string {
	forger := signer
	forger.Chain = certificates(chain)
	return forger.Sign(appstorefake.Notification{SignedDate: at.UnixMilli()})
}

func TestThePinnedRootIsApplesG3Alone(t *testing.T) {
	var digests []string
	for _, root := range certificates(string(must(os.ReadFile("root.pem")))) {
		digests = append(digests, fmt.Sprintf("%x", sha256.Sum256(root.Raw)))
	}
	apptest.Want(t, "SHA-256", strings.Join(digests, " "), "63343abfb89a6a03ebb57e9b3f5fa7be7c4f5c756f3017b3a8c488c3653e9179")
}

func TestApplesRealChainLeadsToThePinnedRootAndNoOtherDoes(t *testing.T) {
	p := connect(t, newFake(books.Options{}, appstorefake.Production), func(s *provider.Settings) { s.Mode, s.RootCertificate = "live", "" })
	apptest.Want(t, "the fake's", failsAt(t, p, signer.Sign(appstorefake.Notification{})), "chain")
	apptest.Want(t, "Apple's for tests", failsAt(t, p, sample(t, "signed.testNotification.jws")), "chain")
	for year, want := range map[int]string{2025: "validity", 2026: "signature", 2028: "validity"} {
		at := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
		apptest.Want(t, fmt.Sprint("Apple's in ", year), failsAt(t, p, claiming(sample(t, "chain.apple.pem"), at)), want)
	}
}

func TestApplesSignedSamplesAreJudgedAsItsLibraryJudgesThem(t *testing.T) {
	p := forSamples(t, nil)
	for name, want := range map[string]string{"testNotification": "", "wrongBundleId": "bundle", "missingX5CHeaderClaim": "chain"} {
		apptest.Want(t, name, failsAt(t, p, sample(t, "signed."+name+".jws")), want)
	}
	for _, name := range []string{"leaf", "intermediate"} {
		apptest.Want(t, name, failsAt(t, p, claiming(sample(t, "chain.test."+name+"-without-oid.pem"), apptest.Start)), "marker")
	}
	around := func(data appstorefake.Data) string {
		data.BundleID, data.Environment = "com.example", appstorefake.Sandbox
		return signer.Sign(appstorefake.Notification{Data: data})
	}
	apptest.Want(t, "transaction", failsAt(t, p, around(appstorefake.Data{SignedTransaction: sample(t, "signed.transactionInfo.jws")})), "")
	apptest.Want(t, "renewal info", failsAt(t, p, around(appstorefake.Data{SignedRenewal: sample(t, "signed.renewalInfo.jws")})), "")
	e := must(p.Translate(provider.Delivery{Body: appstorefake.Body(sample(t, "signed.testNotification.jws"))}))
	apptest.Want(t, "the test notification", e.Type+": "+e.Note, "TEST: "+provider.NoteIrrelevant)
}

// signedSample signs a decoded sample as of the sandbox, after replacing some of its text.
func signedSample(t *testing.T, name string, oldAndNew ...string) string {
	return signer.Sign(json.RawMessage(strings.NewReplacer(append(oldAndNew, "LocalTesting", "Sandbox")...).Replace(sample(t, name))))
}

func TestApplesFieldNamesAreRead(t *testing.T) {
	p := forSamples(t, nil)
	for _, name := range []string{"summary", "app-data"} {
		apptest.Want(t, name, failsAt(t, p, signedSample(t, "decoded.notification."+name+".json")), "")
	}
	// The samples' values contradict each other, so the transaction is made the latest.
	translate := func(status string, transactionEdits ...string) provider.Event {
		payload := signedSample(t, "decoded.notification.json", `"status": 1`, `"status": `+status,
			"signed_transaction_info_value", signedSample(t, "decoded.transaction.json", append(transactionEdits, "isUpgraded", "x")...),
			"signed_renewal_info_value", signedSample(t, "decoded.renewal-info.json", "1698148850000", "1698149000000"))
		apptest.Want(t, "step", failsAt(t, p, payload), "")
		return must(p.Translate(provider.Delivery{Body: appstorefake.Body(payload)}))
	}
	ref, at := billing.Ref{Kind: billing.Subscription, ID: "12345"}, provider.Millis
	want := billing.State{
		Status: billing.Ended, ProviderStatus: "revoked", Items: []billing.Item{{Product: "com.example.product", Quantity: 1}},
		StartedAt: at(1698148800000), PeriodStart: at(1698148900000), PeriodEnd: at(1698149000000), EndsAt: at(1698148950000),
		Rate: billing.Rate{Amount: 1099, Priced: true, Currency: "usd"},
	}
	e := translate("1")
	apptest.Want(t, "event", e.Type+" "+e.ID, "SUBSCRIBED.INITIAL_BUY 002e14d5-51f5-4503-b5a8-c3a1af68eb20")
	apptest.Want(t, "token", sampletest.WantState(t, e.Observation, ref, want).StoreToken.Value, "7e3fb20b-4cdb-47cc-936d-99d65f608138")
	want.Status, want.ProviderStatus, want.EndsAt, want.PastDueAt, want.ServedUntil = billing.PastDue, "grace_period", time.Time{}, want.PeriodEnd, at(1698148900000)
	sampletest.WantState(t, translate("4", "revocationDate", "y").Observation, ref, want)
}

func TestApplesAnswersAreRead(t *testing.T) {
	answering := func(status int, body string) provider.Capabilities {
		return forSamples(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { books.Answer(w, status, json.RawMessage(body)) })).API()
	}
	page := must(answering(200, sample(t, "api.notification-history.json")).Lister.List(t.Context(), provider.Listing{Kind: provider.Events, Filter: "1"}, ""))
	apptest.Want(t, "page", fmt.Sprint(len(page.Rows), " ", page.Next), fmt.Sprint("2 ", apptest.Start.UnixMilli(), " 57715481-805a-4283-8499-1c19b5d6b20a"))
	apptest.Want(t, "delivery", string(page.Rows[1].Delivery.Body), `{"signedPayload":"signed_payload_two"}`)

	ref := billing.Ref{Kind: billing.Subscription, ID: "3413453"}
	statuses := strings.NewReplacer(
		"signed_transaction_three", signedSample(t, "decoded.transaction.json", "12345", ref.ID, "revocationDate", "x"),
		"signed_renewal_three", signedSample(t, "decoded.renewal-info.json", "12345", ref.ID),
	).Replace(sample(t, "api.statuses.json"))
	apptest.Want(t, "status", must(answering(200, statuses).Reader.Read(t.Context(), ref)).Copies[0].State.ProviderStatus, "expired")

	_, err := answering(429, sample(t, "api.error.429.json")).Reader.Read(t.Context(), ref)
	apptest.Want(t, "refusal", fmt.Sprint(provider.CauseOf(err), " ", provider.RefusalOf(err).Code), "rate_limited 4290000")
}
