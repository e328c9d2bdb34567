package appstorefake_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/sdktest"
)

type libraryInput struct {
	Keys                             config.Connection
	Root                             []byte
	Environment, Subscription, Order string
	Since                            int64
	Bodies                           []string
	Forged                           map[string]string
}

type libraryFindings struct {
	Delivered, History        []string
	Pages, Status             int
	Subscription, Order, Test string
}

func TestApplesOwnLibraryVerifiesWhatTheFakeSignsAndReadsItsAPI(t *testing.T) {
	for _, environment := range []string{appstorefake.Sandbox, appstorefake.Production} {
		t.Run(environment, func(t *testing.T) {
			t.Parallel()
			now := time.Now().Add(-20 * day)
			in := libraryInput{Root: appstorefake.Root().Raw, Environment: environment, Since: now.UnixMilli(), Forged: map[string]string{}}
			fake := appstorefake.New(books.Options{Now: func() time.Time { return now }, RealNow: time.Now, EndpointURL: "http://127.0.0.1/webhooks/ios"}, environment)
			in.Subscription, in.Order = live(t, fake.Account, &now)
			want := libraryFindings{Pages: 2, Status: appstorefake.Active, Subscription: in.Subscription, Order: in.Order, Test: "TEST SUCCESS"}
			for _, e := range fake.Take() {
				in.Bodies, want.Delivered = append(in.Bodies, string(e.Body)), append(want.Delivered, e.Type)
			}
			fake.DisableEndpoint()
			ok(t, fake.Act(books.Cancel, in.Subscription))
			fake.EnableEndpoint()
			want.History = slices.Concat(want.Delivered, []string{"DID_CHANGE_RENEWAL_STATUS"})

			n := fake.Snapshot(in.Order, "forged")
			for fault, signer := range appstorefake.Forgeries(now) {
				in.Forged[fault] = signer.Payload(n)
			}
			api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				for _, e := range fake.Take() {
					fake.LogDelivery(books.Delivery{Event: e, Status: http.StatusOK})
				}
				fake.ServeHTTP(w, r)
			}))
			defer api.Close()
			in.Keys = fake.Setup().StoreKeys(api.URL)

			var got libraryFindings
			ok(t, json.Unmarshal([]byte(sdktest.Run(t, "appstore.js", in)), &got))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the library found (-want +got):\n%s", diff)
			}
		})
	}
}
