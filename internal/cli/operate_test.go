package cli_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
)

// shows looks for phrases on both streams, however the columns are padded.
func (r result) shows(phrases ...string) result {
	r.t.Helper()
	text := strings.Join(strings.Fields(r.stdout+r.stderr), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			r.t.Errorf("%q lacks %q in:\n%s%s", r.args, phrase, r.stdout, r.stderr)
		}
	}
	return r
}

// connect gives the site's commands a fake Polar that has one subscriber for each subject.
func (s *site) connect(subjects ...string) *polarfake.Fake {
	polar := polarfake.New(books.Options{Secret: webhookSecret})
	api := httptest.NewServer(polar.API)
	s.t.Cleanup(api.Close)
	s.edit(`mode = "sandbox"`, fmt.Sprintf("mode = \"sandbox\"\napi_token = %q\napi_url = %q\napi_requests_per_minute = 6000", polar.Setup().Token, api.URL))
	for _, subject := range subjects {
		if _, err := polar.Sell(books.Sale{Items: books.Monthly.Times(7), ExternalID: subject}); err != nil {
			s.t.Fatal(err)
		}
	}
	return polar
}

func TestReconcileShowsNoTotalWhereTheProviderGivesNone(t *testing.T) {
	stripe := stripefake.Account(books.Options{})
	if _, err := stripe.Sell(books.One("acme", books.Monthly, 7)); err != nil {
		t.Fatal(err)
	}
	api := httptest.NewServer(stripe)
	defer api.Close()
	s := newSite(t, `provider = "polar"`, fmt.Sprintf("provider = 'stripe'\napi_token = %q\napi_url = %q", stripe.Setup().Token, api.URL))
	s.run("reconcile").want(0).shows("polar: 1 subscriptions", "subscription - 1 1 0")
}

func TestReconcileImportsAndSaysWhenItCouldNot(t *testing.T) {
	s := newSite(t)
	s.run("reconcile").want(1).shows("api_token")
	polar := s.connect("acme")

	s.run("reconcile", "--dry-run").want(0).shows("dry run", "acme", "1 of 1 subscriptions")
	s.run("entitlements", "acme").want(0).shows("never seen")
	s.run("reconcile", "--subject", "").want(2).shows("subject id")
	run := decode[ids.Page[reconcile.Run]](t, s.run("reconcile", "--json").want(0).stdout).Items[0]
	if run.State != "complete" || run.Changes != 1 {
		t.Errorf("the run is %+v", run)
	}
	s.run("entitlements", "acme").want(0).shows("team")

	polar.API.FailAll(401)
	s.run("reconcile").want(1).shows("is incomplete", "Nothing could be checked", "refused the API token")
	s.run("alerts").want(1).shows("token_refused", "Remedy")
	s.run("entitlements", "acme").want(0).shows("team")
}

func TestAlertsFailUntilTheirRemedyIsRun(t *testing.T) {
	s := newSite(t)
	s.run("alerts").want(0).shows("No alerts")
	s.connect("")
	s.run("reconcile").want(0)
	open := decode[ids.Page[alert.Alert]](t, s.run("alerts", "--json").want(1).shows("1 no_subject").stdout).Items[0]

	s.run("alerts", "dismiss", open.ID, "--reason", "whatever").want(1).shows("clears only with its cause")
	s.run("assign", open.Purchase, "acme").want(2).shows("--reason")
	s.run("assign", open.Purchase, "acme", "--reason", "wrote in").want(0).shows("now belongs to acme", "team")
	s.run("alerts").want(0)
	s.run("erase", "acme").want(0).shows("Customers erased 1")
	s.run("erase", "acmee").want(0).shows("check its spelling")
}

func TestEventsCanBeRetriedAbandonedReplayedAndPruned(t *testing.T) {
	s := newSite(t)
	s.deliver("broken", `{`)
	s.deliver("fine", `{"type":"product.updated"}`)

	s.run("events", "retry").want(2).shows("--all")
	s.run("events", "retry", "broken").want(1).shows("still failed", "not JSON")
	s.run("events", "abandon", "broken").want(0).shows("abandoned")
	s.run("alerts").want(1).shows("abandoned_events")
	s.run("alerts", "dismiss", decode[ids.Page[alert.Alert]](t, s.run("alerts", "--json").stdout).Items[0].ID, "--reason", "not ours").want(0).shows("closed")
	s.run("events", "retry", "--all", "--state", "failed").want(0).shows("Tried: 0.")
	s.run("events", "retry", "--all", "--state", "processed").want(2).shows("replay")
	s.run("events", "retry", "--all").want(1).shows("Tried: 1. Failed: 1.", "Had been abandoned, and were tried too: 1.")
	s.run("events", "replay", "--all", "--state", "ignored", "--since", "1d").want(0).shows("Tried: 1. Failed: 0.")

	s.run("events", "prune", "--older-than", "90").want(2).shows("unit")
	s.run("events", "prune", "--older-than", "90d").want(0).shows("Payloads dropped 0")
	s.run("events", "prune", "--older-than", "0").want(0).shows("Payloads dropped 1", "Unfinished, left whole 1")
	s.run("events", "replay", "fine").want(1).shows("pruned")
}
