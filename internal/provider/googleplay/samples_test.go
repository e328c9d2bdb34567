package googleplay_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/provider/googleplay"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/sampletest"
)

const sampleToken = "PURCHASE_TOKEN"

var sampleID = googleplayfake.PurchaseID(sampleToken)

// oneToken stands in for the database, where every purchase has the samples' token.
type oneToken struct{}

func (oneToken) Handle(context.Context, billing.Ref) (string, error) { return sampleToken, nil }

func (oneToken) Now() time.Time { return time.Date(2026, 1, 15, 0, 0, 0, 0, time.UTC) }

// adapter returns a live connection with no Paidup around it, whose calls a handler answers.
func adapter(t testing.TB, play *googleplayfake.Play, handler http.Handler) provider.Provider {
	t.Helper()
	c := play.Setup().StoreKeys("http://127.0.0.1")
	c.Mode, c.JWKSURL = "live", ""
	p, err := googleplay.Factory().Connect(provider.Settings{Connection: c, Gate: provider.Unrationed{}, Records: oneToken{}, Transport: inProcess{t, handler}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func sample(t *testing.T, name string) []byte {
	t.Helper()
	return sampletest.Must(os.ReadFile(sampletest.Path(t, "providers/googleplay/"+name)))(t)
}

func TestGooglesSampleNotificationsTranslate(t *testing.T) {
	subscription, order := billing.Ref{Kind: billing.Subscription, ID: sampleID}, billing.Ref{Kind: billing.Order, ID: sampleID}
	for name, want := range map[string]struct {
		app, eventType string
		sent           int64
		refs           []billing.Ref
	}{
		"push.envelope.json":     {"com.some.thing", "SUBSCRIPTION_PURCHASED", 1503349566168, []billing.Ref{subscription}},
		"rtdn.subscription.json": {"com.some.thing", "SUBSCRIPTION_PURCHASED", 1503349566168, []billing.Ref{subscription}},
		"rtdn.one-time.json":     {"com.some.thing", "ONE_TIME_PRODUCT_PURCHASED", 1503349566168, []billing.Ref{order}},
		"rtdn.voided.json":       {"com.some.app", "VOIDED_PURCHASE", 1503349566168, []billing.Ref{{Kind: billing.Order, ID: "GS.0000-0000-0000"}, subscription}},
		"rtdn.test.json":         {"com.some.thing", "TEST", 1503350156918, nil},
	} {
		t.Run(name, func(t *testing.T) {
			play := googleplayfake.App{PackageName: want.app}.New(books.Options{})
			delivery := play.RawEvent(json.RawMessage(sample(t, name)))
			if name == "push.envelope.json" {
				delivery = books.Event{ID: "136969346945", Body: sample(t, name)}
			}
			e := sampletest.Must(adapter(t, play, play).Translate(provider.Delivery{Body: delivery.Body}))(t)
			var refs []billing.Ref
			for _, c := range e.Observation.Copies {
				refs = append(refs, c.Ref)
				if c.ID == sampleID && (c.State != nil || c.Handle != sampleToken) {
					t.Errorf("a notification must give a purchase its token and no state: %+v", c)
				}
			}
			sampletest.Want(t, refs, want.refs)
			sampletest.Want(t, []any{e.ID, e.Type, e.Sent.UnixMilli(), e.Note != ""}, []any{delivery.ID, want.eventType, want.sent, want.refs == nil})
		})
	}
}

func TestGooglesSampleTokenPassesOnceItIsSigned(t *testing.T) {
	var decoded struct{ Claims json.RawMessage }
	if err := json.Unmarshal(sample(t, "push.token.decoded.json"), &decoded); err != nil {
		t.Fatal(err)
	}
	play := googleplayfake.App{PushAudience: "https://example.com", PushServiceAccount: "gae-gcp@appspot.gserviceaccount.com"}.New(books.Options{})
	signed := play.Mint(func(token *pushToken) {
		*token = pushToken{Algorithm: token.Algorithm, KeyID: token.KeyID}
		if err := json.Unmarshal(decoded.Claims, token); err != nil {
			t.Error(err)
		}
	})
	delivery := provider.Delivery{Header: http.Header{"Authorization": {"Bearer " + signed}}, Body: []byte("{}")}
	if err := adapter(t, play, play).Verify(t.Context(), delivery, time.Unix(1550185000, 0)); err != nil {
		t.Error(err)
	}
}

func TestASampleSubscriptionIsRead(t *testing.T) {
	play, ref := googleplayfake.New(books.Options{}), billing.Ref{Kind: billing.Subscription, ID: sampleID}
	play.SetAnswer(sampleToken, http.StatusOK, sample(t, "api.subscription.active.json"))
	facts := sampletest.WantState(t, sampletest.Must(adapter(t, play, play).API().Reader.Read(t.Context(), ref))(t), ref, billing.State{
		Status: billing.Active, ProviderStatus: "ACTIVE", Items: []billing.Item{{Product: "pro_monthly", Price: "pro_monthly:monthly", Quantity: 1}},
		StartedAt: sampletest.Time(t, "2026-01-01T00:00:00Z"), PeriodEnd: sampletest.Time(t, "2026-02-01T00:00:00Z"),
	})
	sampletest.Want(t, facts.StoreFacts, billing.StoreFacts{Store: true, Acknowledged: true, StoreToken: billing.StoreToken{Value: "b7e1c94f2a6d4c0e"}})
}
