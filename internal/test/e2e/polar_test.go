//go:build unix

package e2e

import (
	"encoding/base64"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/sampletest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestReadsFinishASubscriptionsEvents(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		site, polar := newSite(t, newDatabase(t)), newPolar(t)
		// A reconciliation at start could find the change first.
		site.connect(polar.API, "reconcile_every = '0'")
		s := site.serve()

		subscription := subscribe(t, polar, "org_42")
		events := polar.Take()
		// This change's webhook is lost, so only a read can tell of it.
		if err := polar.ChangeSeats(subscription.ID, 9, books.BillLater); err != nil {
			t.Fatal(err)
		}
		s.deliver(polar, events)
		s.await("outcome=pending")
		s.awaitFinished()
		if e := get[entitlement.Entitlements](s, "/v1/subjects/org_42/entitlements"); !e.Features["seats"].Allows(9) {
			t.Errorf("after %d reads: %+v", polar.API.Count("/v1/subscriptions/"), e)
		}
	})
}

// signWithOpenSSL shares no code with Paidup's own signing.
func signWithOpenSSL(t testing.TB, id, body string) http.Header {
	t.Helper()
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	openssl := exec.CommandContext(t.Context(), "openssl", "dgst", "-sha256", "-binary", "-hmac", webhookSecret)
	openssl.Stdin = strings.NewReader(id + "." + timestamp + "." + body)
	mac, err := openssl.Output()
	if err != nil {
		t.Fatalf("openssl: %v", err)
	}
	return http.Header{
		"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac)},
	}
}

func TestRealBodiesShuffledAndRepeatedBecomeEntitlements(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("install openssl to run this test")
	}
	files, err := filepath.Glob(filepath.Join(sampletest.Path(t, "providers/polar/webhooks"), "*.json"))
	if err != nil || len(files) != 12 {
		t.Fatalf("want twelve bodies, have %d: %v", len(files), err)
	}
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		for seed := range uint64(3) {
			t.Run("seed "+strconv.FormatUint(seed, 10), func(t *testing.T) {
				site := newSite(t, newDatabase(t))
				site.edit(teamProduct, "ef1bd28e-8d6d-4ed4-90ba-8872b5eb8783")
				s := site.serve()
				deliveries := slices.Concat(files, files)
				rand.New(rand.NewPCG(seed, 0)).Shuffle(len(deliveries), func(i, j int) {
					deliveries[i], deliveries[j] = deliveries[j], deliveries[i]
				})
				deliverFiles(s, deliveries)
				wantRealOutcome(s, len(files))
			})
		}
	})
}

func deliverFiles(s *server, files []string) {
	for i, file := range files {
		body, err := os.ReadFile(file)
		if err != nil {
			s.t.Fatal(err)
		}
		header := signWithOpenSSL(s.t, filepath.Base(file), string(body))
		answer := s.do(s.request(http.MethodPost, "/webhooks/polar", header, string(body)), http.StatusOK)
		if repeat := slices.Contains(files[:i], file); strings.Contains(answer, "duplicate") != repeat {
			s.t.Errorf("%s, repeat %t: %s", filepath.Base(file), repeat, answer)
		}
	}
}

func wantRealOutcome(s *server, events int) {
	if e := get[entitlement.Entitlements](s, "/v1/subjects/user_1/entitlements"); !slices.Equal(e.Plans, []string{"team"}) || !e.Has("pro") {
		s.t.Errorf("user_1 has %+v", e)
	}
	ended := get[ledger.Subject](s, "/v1/subjects/user_2")
	if len(ended.Purchases) != 1 || ended.Entitlements.Has("pro") {
		s.t.Fatalf("user_2 has %+v", ended)
	}
	if p := ended.Purchases[0]; p.Kind != billing.Subscription || p.Access || p.EndsAt.Format(time.DateOnly) != "2026-04-30" {
		s.t.Errorf("user_2's purchase is %+v", p)
	}
	stored := get[ids.Page[inbox.Event]](s, "/v1/events").Items
	if len(stored) != events {
		s.t.Errorf("%d events are stored, want %d", len(stored), events)
	}
	for _, event := range stored {
		if event.State != store.Processed && event.State != store.Ignored {
			s.t.Errorf("unfinished: %+v", event)
		}
	}
}
