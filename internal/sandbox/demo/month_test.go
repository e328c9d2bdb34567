package demo

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/usage"
)

func TestTheMonthLeavesFourThingsToDoAndEveryPayerWithAccess(t *testing.T) {
	told := steps
	t.Cleanup(func() { steps = told })
	steps = []step{{"The past", func(ctx context.Context, s *story) {
		var alerts ids.Page[alert.Alert]
		s.get(ctx, "/v1/alerts", &alerts)
		var codes []string
		for _, a := range alerts.Items {
			codes = append(codes, a.Code)
		}
		if slices.Sort(codes); strings.Join(codes, " ") != "failing_events no_subject paying_twice unmapped_product" {
			t.Errorf("the alerts are %+v", alerts.Items)
		}

		var events ids.Page[inbox.Event]
		s.get(ctx, "/v1/events?limit=500", &events)
		if n := len(events.Items); n < 200 || events.Items[0].ReceivedAt.After(time.Now()) || events.Items[0].ReceivedAt.Sub(events.Items[n-1].ReceivedAt) < 24*day {
			t.Errorf("%d events should fill the past month", n)
		}
		var stats overview.Stats
		s.get(ctx, "/v1/stats", &stats)
		if len(stats.History) != monthDays || stats.Paying < 2*stats.History[0].Paying || stats.Churned == 0 || len(stats.MRR) != 1 {
			t.Errorf("every day should be recorded, and the business should grow: %+v", stats)
		}
		for _, p := range s.polar.Purchases() {
			if subject := p.Subject; subject != "" && !p.OneTime && s.entitlements(ctx, subject).Has("pro") != p.InForce {
				t.Errorf("%s has %+v at Polar, and %+v here", subject, p, s.entitlements(ctx, subject))
			}
		}
		wantEveryKindOfCustomer(ctx, t, s)
	}}}
	if _, err := run(t.Context(), t, AnyPort); err != nil {
		t.Fatal(err)
	}
}

func wantEveryKindOfCustomer(ctx context.Context, t *testing.T, s *story) {
	t.Helper()
	holding := func(plan string, want int) (paths []string) {
		var page ids.Page[struct{ Subject string }]
		if s.get(ctx, "/v1/subjects?plan="+plan, &page); len(page.Items) != want {
			t.Errorf("%d subjects have %s, want %d", len(page.Items), plan, want)
		}
		for _, item := range page.Items {
			paths = append(paths, subjectPath(item.Subject))
		}
		return paths
	}
	holding("sync", 5)
	var holders usage.Holders
	for _, path := range holding("desktop", 3) {
		if s.get(ctx, path+"/holders/devices", &holders); holders.Used != 2 {
			t.Errorf("%s has %d devices", path, holders.Used)
		}
	}
	for _, path := range holding("credit_pack", 2) {
		var balance usage.Balance
		s.get(ctx, path+"/usage/credits", &balance)
		if s.get(ctx, path+"/holders/seats", &holders); holders.Used != 3 || len(balance.Packs) != 1 || balance.Packs[0].Remaining != 350 {
			t.Errorf("%s has %d members and %+v", path, holders.Used, balance)
		}
	}
}
