package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/examples/internal/exampletest"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const pushSecret = "whsec_dGhlIHB1c2ggc2VjcmV0IG9mIHRoaXMgZXhhbXBsZQ=="

// sent is a push as it arrived.
type sent struct {
	header http.Header
	body   []byte
}

// record passes on each push once next has taken it.
func record(next http.Handler, pushes chan<- sent) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		r.Body = io.NopCloser(io.TeeReader(r.Body, &body))
		next.ServeHTTP(w, r)
		pushes <- sent{r.Header, body.Bytes()}
	}
}

// await returns the next push that gives so many seats.
func await(t *testing.T, pushes <-chan sent, seats int) sent {
	t.Helper()
	for deadline := time.After(time.Minute); ; {
		select {
		case s := <-pushes:
			var p push
			if json.Unmarshal(s.body, &p) == nil && p.Data.Features.Seats.Limit == seats {
				return s
			}
		case <-deadline:
			t.Fatalf("no push gave %d seats", seats)
		}
	}
}

func TestDevicesAreCappedAtTheSeatsPaidFor(t *testing.T) {
	handler, err := routes(pushSecret)
	if err != nil {
		t.Fatal(err)
	}
	pushes := make(chan sent, 100)
	site, target := httptest.NewServer(handler), httptest.NewServer(record(handler, pushes))
	t.Cleanup(site.Close)
	t.Cleanup(target.Close)
	t.Setenv("PAIDUP_PUSH_SECRET", pushSecret)
	shop := exampletest.Open(t, func(cfg *paidup.Config) {
		cfg.Pushes["licensing"] = paidup.Push{URL: target.URL + "/paidup", Secrets: cfg.Pushes["licensing"].Secrets}
	})
	billing := httptest.NewServer(shop.Paidup.Handler())
	t.Cleanup(billing.Close)

	device := func(method, name string) *http.Request {
		return shop.Request(method, site.URL+"/licences/lic_42/devices/"+name, "")
	}
	runs := func(name string) { t.Helper(); shop.Want(http.StatusNoContent, device(http.MethodPut, name)) }
	refused := func(name string) { t.Helper(); shop.Want(http.StatusForbidden, device(http.MethodPut, name)) }
	resend := func(status int, s sent) {
		t.Helper()
		r := shop.Request(http.MethodPost, site.URL+"/paidup", "")
		r.Header, r.Body = s.header, io.NopCloser(bytes.NewReader(s.body))
		shop.Want(status, r)
	}

	refused("laptop")
	subscription := shop.Buy("lic_42", 2)
	shop.Deliver(billing.URL)
	twoSeats := await(t, pushes, 2)
	runs("laptop")
	runs("laptop")
	runs("desktop")
	refused("tablet")

	shop.Must(shop.Polar.ChangeSeats(subscription, 1, books.BillLater))
	shop.Deliver(billing.URL)
	await(t, pushes, 1)
	runs("laptop")
	refused("desktop")

	// Neither an old push nor an altered one brings the seat back.
	resend(http.StatusNoContent, twoSeats)
	resend(http.StatusUnauthorized, sent{twoSeats.header, bytes.Replace(twoSeats.body, []byte(`"version":`), []byte(`"version":9`), 1)})
	refused("desktop")

	shop.Want(http.StatusNoContent, device(http.MethodDelete, "laptop"))
	runs("desktop")

	shop.Must(shop.Polar.Act(books.Revoke, subscription))
	shop.Deliver(billing.URL)
	await(t, pushes, 0)
	refused("desktop")
}
