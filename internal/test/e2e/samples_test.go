//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/sampletest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// The fakes only sign here. Each body gets a server of its own, since the samples
// are of both modes and of several stores.
func TestEveryPublishedWebhookBodyIsProcessed(t *testing.T) {
	for _, newAccount := range []books.Maker{stripefake.Account, paddlefake.Account, lemonsqueezyfake.Account} {
		signer := newAccount(books.Options{})
		setup := signer.Setup()
		for name, body := range sampletest.Webhooks(t, setup.Provider) {
			t.Run(setup.Provider+"/"+name, func(t *testing.T) {
				storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
					site := newSite(t, storetest.Premigrate(t, newDatabase(t)))
					site.edit(`provider = "polar"`, fmt.Sprintf("provider = %q", setup.Provider), "polar", "samples",
						`mode = "sandbox"`, settingsFor(t, body), "env:WEBHOOK_SECRET", setup.Secret)
					s := site.serve()
					for _, outcome := range []string{"processed", "duplicate"} {
						delivery := signer.Request(t.Context(), s.url()+"/webhooks/samples", books.Event{Body: []byte(body)})
						wantText(t, s.do(delivery, http.StatusOK), outcome)
					}
					events := get[ids.Page[inbox.Event]](s, "/v1/events").Items
					if len(events) != 1 || events[0].State != store.Processed || events[0].Type == "" || events[0].CustomerID == "" {
						t.Errorf("want one processed event with its type and customer, got %+v", events)
					}
				})
			})
		}
	}
}

// settingsFor returns the mode and the store that a body is of. A connection with
// any other would ignore it unread.
func settingsFor(t *testing.T, body string) string {
	sample := decode[struct {
		Livemode bool
		Data     struct {
			Attributes struct {
				StoreID  int   `json:"store_id"`
				TestMode *bool `json:"test_mode"`
			}
		}
	}](t, body)
	settings, a := []string{`mode = "sandbox"`}, sample.Data.Attributes
	if sample.Livemode || a.TestMode != nil && !*a.TestMode {
		settings[0] = `mode = "live"`
	}
	if a.StoreID != 0 {
		settings = append(settings, fmt.Sprintf(`store_id = "%d"`, a.StoreID))
	}
	return strings.Join(settings, "\n")
}
