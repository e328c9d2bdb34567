//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// outside is what a site sends to: the Resend fake, and two targets.
type outside struct {
	resend       *mailtest.Resend
	mailRequests atomic.Int64
	// holdFirstMail, unless nil, keeps the first request from Resend until it is closed.
	holdFirstMail chan struct{}

	mu sync.Mutex
	// versions holds the highest version pushed, by target and subject.
	versions map[string]map[string]int64
	// pushedAt holds the time of each subject's first push.
	pushedAt map[string]time.Time
}

// sendOut turns on receipts and pushes.
func (s *site) sendOut() *outside {
	o := &outside{
		resend:   mailtest.NewResend("re_key", time.Now),
		versions: map[string]map[string]int64{"first": {}, "second": {}}, pushedAt: map[string]time.Time{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/emails", func(w http.ResponseWriter, r *http.Request) {
		if o.mailRequests.Add(1) == 1 && o.holdFirstMail != nil {
			select {
			case <-o.holdFirstMail:
			case <-s.t.Context().Done():
			}
		}
		o.resend.ServeHTTP(w, r)
	})
	mux.HandleFunc("/{target}", func(w http.ResponseWriter, r *http.Request) {
		var pushed struct{ Data entitlement.Entitlements }
		if json.NewDecoder(r.Body).Decode(&pushed) != nil {
			// A kill has cut it short.
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		held := o.versions[r.PathValue("target")]
		held[pushed.Data.Subject] = max(held[pushed.Data.Subject], pushed.Data.Version)
		o.pushedAt[pushed.Data.Subject] = billing.Earliest(o.pushedAt[pushed.Data.Subject], time.Now())
	})
	server := httptest.NewServer(mux)
	s.t.Cleanup(server.Close)

	sections := fmt.Appendf(nil, "[mail]\nfrom = 'billing@example.com'\nresend_api_key = 're_key'\nresend_url = %q\n", server.URL)
	for target := range o.versions {
		sections = fmt.Appendf(sections, "[pushes.%s]\nurl = '%s/%[1]s'\nsecrets = [%[3]q]\n", target, server.URL, webhookSecret)
	}
	s.edit("[connections.polar]", "[connections.polar]\nreceipts = true", "[features]", string(sections)+"[features]")
	return o
}

func (o *outside) firstPush(subject string) time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.pushedAt[subject]
}

// awaitPushes waits until each target has taken all that was queued.
func (s *server) awaitPushes() {
	s.t.Helper()
	s.until("the pushes to go out", func() bool {
		targets := get[ids.Page[push.Target]](s, "/v1/pushes").Items
		return targets[0].Queued+targets[1].Queued == 0
	})
}

func (s *server) awaitReceipts() {
	s.t.Helper()
	s.until("the receipts to go out", func() bool {
		// A receipt moves between the two, so "queued" is looked at on both sides.
		return !slices.ContainsFunc([]string{"queued", "sending", "queued"}, func(state string) bool {
			return len(get[ids.Page[receipt.Receipt]](s, "/v1/receipts?limit=1&state="+state).Items) > 0
		})
	})
}

// wantAllTold checks that each payment got one receipt, and that each target and
// the feed end with every subject's latest version. It returns the receipts sent.
func (o *outside) wantAllTold(s *server, lives []life) int {
	s.t.Helper()
	s.awaitReceipts()
	s.awaitPushes()
	fed := map[string]int64{}
	for page := get[push.Changes](s, "/v1/changes?limit=500"); len(page.Items) > 0; page = get[push.Changes](s, "/v1/changes?limit=500&after="+page.NextCursor) {
		for _, c := range page.Items {
			fed[c.Subject] = c.Version
		}
	}
	mails := map[string]int{}
	for _, m := range o.resend.Sent() {
		mails[strings.Split(m.ID, ":")[1]]++
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	var payments int
	for _, l := range lives {
		held := get[ledger.Subject](s, "/v1/subjects/"+l.subject)
		version := held.Entitlements.Version
		if told := [3]int64{o.versions["first"][l.subject], o.versions["second"][l.subject], fed[l.subject]}; told != [3]int64{version, version, version} {
			s.t.Fatalf("%s is at version %d, but the targets and the feed end with %v", l.subject, version, told)
		}
		for _, p := range held.Purchases {
			if p.Kind != billing.Order {
				continue
			}
			payments++
			if mails[p.ProviderID] != 1 {
				s.t.Fatalf("order %s got %d receipts", p.ProviderID, mails[p.ProviderID])
			}
		}
	}
	if payments == 0 || len(o.resend.Sent()) != payments {
		s.t.Fatalf("%d receipts for %d payments", len(o.resend.Sent()), payments)
	}
	return payments
}

func TestATestWebhookSentTwiceMailsOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		site := newSite(t, newDatabase(t))
		outside := site.sendOut()
		s := site.serve()
		for _, outcome := range []string{"processed", "duplicate"} {
			wantText(t, site.run("test-webhook", "--url", s.url(), "--subject", "acme", "--order", "one", "--email", "buyer@example.com"), outcome)
		}
		outside.wantAllTold(s, []life{{subject: "acme"}})
		if to := outside.resend.Sent()[0].ToAddress; to != "buyer@example.com" {
			t.Errorf("the receipt went to %q", to)
		}
	})
}
