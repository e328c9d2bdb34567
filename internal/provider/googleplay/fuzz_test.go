package googleplay_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// seeded returns an account with a subscription that was changed, and a pack that was partly refunded.
func seeded(f *testing.F) (play *googleplayfake.Play, subscription, pack string) {
	f.Helper()
	play = googleplayfake.New(books.Options{Now: func() time.Time { return apptest.Start }})
	subscription, errSubscription := play.Sell(solo("ann"))
	pack, errPack := play.Sell(books.One("ann", books.Lifetime, 4))
	for _, err := range []error{
		errSubscription, errPack, play.Act(books.RefundHalf, pack), play.Act(books.RefundPayment, subscription),
		play.Do(books.Action{Verb: books.ChangePlan, Purchase: subscription, Product: books.Monthly, Proration: books.NextPeriod}),
	} {
		if err != nil {
			f.Fatal(err)
		}
	}
	return play, play.Tokens(subscription)[1], play.Tokens(pack)[0]
}

// wantStorable checks what the ledger relies on.
func wantStorable(t *testing.T, seen billing.Observation) {
	t.Helper()
	if len(seen.Copies) == 0 {
		return
	}
	if _, err := json.Marshal(seen.Copies); err != nil || provider.CheckObservation(seen) != nil {
		t.Errorf("%+v cannot be stored: %v", seen, err)
	}
	for _, c := range seen.Copies {
		if c.Facts.Store && c.ID != googleplayfake.PurchaseID(c.Handle) {
			t.Errorf("%+v is not named after its token", c)
		}
	}
}

func FuzzOnlyWhatGoogleSignedIsVerified(f *testing.F) {
	play, _, _ := seeded(f)
	p, good := adapter(f, play, play), play.Mint(asItIs)
	for _, seed := range []string{"", "Bearer", "Bearer a.b.c", "bearer  " + good, "Bearer " + play.Mint(func(t *pushToken) { t.Algorithm = "none" })} {
		f.Add(seed)
	}
	// Base64 can spell the same bytes in several ways.
	claimsOf := func(token string) string {
		claims, _ := base64.RawURLEncoding.DecodeString(strings.Split(token+".", ".")[1])
		return string(claims)
	}
	f.Fuzz(func(t *testing.T, authorization string) {
		err := p.Verify(t.Context(), provider.Delivery{Header: http.Header{"Authorization": {authorization}}, Body: []byte("{}")}, apptest.Start)
		if err == nil && claimsOf(authorization) != claimsOf(good) {
			t.Errorf("%q passes", authorization)
		}
	})
}

func FuzzANotificationNeverGivesAccess(f *testing.F) {
	play, _, _ := seeded(f)
	p := adapter(f, play, play)
	for _, e := range play.Take() {
		var push struct{ Message struct{ Data []byte } }
		if err := json.Unmarshal(e.Body, &push); err != nil {
			f.Fatal(err)
		}
		f.Add(push.Message.Data)
		f.Add(e.Body)
	}
	f.Add([]byte(`{"eventTimeMillis":999999999999999999,"testNotification":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, body := range [][]byte{data, books.JSON(map[string]map[string][]byte{"message": {"data": data}})} {
			e, _ := p.Translate(provider.Delivery{Body: body})
			wantStorable(t, e.Observation)
			if _, err := e.Sent.MarshalJSON(); err != nil {
				t.Errorf("the event's time cannot be stored: %v", err)
			}
			for _, c := range e.Observation.Copies {
				if c.State != nil && c.State.Status != billing.Refunded && c.Kind != billing.Refund {
					t.Errorf("%s gives %+v", data, c)
				}
			}
		}
	})
}

func FuzzAnAnswerIsRefusedOrFitToStore(f *testing.F) {
	play, subscription, pack := seeded(f)
	for _, path := range []string{"subscriptionsv2/tokens/" + subscription, "productsv2/tokens/" + pack, "voidedpurchases?type=1&includeQuantityBasedPartialRefund=true", "other"} {
		r, answer := httptest.NewRequestWithContext(f.Context(), http.MethodGet, googleplayfake.APIPath+play.PackageName+"/purchases/"+path, nil), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+play.Setup().Token)
		play.ServeHTTP(answer, r)
		f.Add(answer.Body.Bytes(), answer.Code == http.StatusOK)
	}
	var body []byte
	var status int
	api := adapter(f, play, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == googleplayfake.TokenPath {
			play.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(status)
		_, _ = w.Write(body)
	})).API()
	f.Fuzz(func(t *testing.T, answer []byte, ok bool) {
		body, status = answer, map[bool]int{true: http.StatusOK, false: http.StatusGone}[ok]
		for _, kind := range api.Reader.Readable() {
			if seen, err := api.Reader.Read(t.Context(), billing.Ref{Kind: kind, ID: sampleID}); err == nil {
				wantStorable(t, seen)
			} else if strings.Contains(err.Error(), sampleToken) {
				t.Errorf("the error has the token: %v", err)
			}
		}
		page, _ := api.Lister.List(t.Context(), provider.Listing{Kind: billing.Refund}, "")
		for _, row := range page.Rows {
			wantStorable(t, row.Observation)
		}
	})
}

func FuzzAStoredPushIsShownWithoutItsToken(f *testing.F) {
	f.Add("", "", uint16(1000))
	f.Add(`"attributes":{"data":"x"},`, `"a":"\"",`, uint16(150))
	f.Add("", "{", uint16(1000))
	f.Fuzz(func(t *testing.T, inMessage, inData string, length uint16) {
		data := `{` + inData + `"subscriptionNotification":{"purchaseToken":"a.` + books.LinkSecret + `"}}`
		if !json.Valid([]byte(`{`+inMessage+`"a":1}`)) || leaks(inMessage+inData) {
			return
		}
		payload := []byte(`{"message":{` + inMessage + `"data":` + string(books.JSON([]byte(data))) + `}}`)
		payload = payload[:min(int(length), len(payload))]
		before := bytes.Clone(payload)
		if shown := app.Masker().Mask(payload); leaks(string(shown)) || !bytes.Equal(payload, before) {
			t.Errorf("%s\nis shown as\n%s", before, shown)
		}
	})
}
