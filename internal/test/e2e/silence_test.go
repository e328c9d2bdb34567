//go:build unix

package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// A new server reconciles an account, and pushes what it finds. Each case silences its
// connections in another call of that work, which a piece of the call's SQL names.
func TestBackgroundWorkOutlivesSilentConnections(t *testing.T) {
	if testing.Short() {
		t.Skip("this test waits out real deadlines")
	}
	var checks []func()
	for _, tt := range []struct {
		name, cue string
		pooled    bool
	}{
		{name: "the job queue starts", cue: "QueueCreateOrSetUpdatedAt"},
		{name: "a worker is asked for work", cue: "FROM pushes WHERE target = $1 AND next_at"},
		{name: "a job is fetched", cue: "JobGetAvailable"},
		{name: "a step writes", cue: "INSERT INTO subjects"},
		{name: "a job is completed", cue: "JobSetStateIfRunningMany"},
		{name: "a queued job is not yet committed", cue: "PGNotifyMany"},
		{name: "the same, behind a pooler", cue: "PGNotifyMany", pooled: true},
	} {
		if tt.pooled && !storetest.HasPooler() {
			continue
		}
		database := storetest.OwnRole(t)
		if tt.pooled {
			database = storetest.Pooled(t, database, "transaction")
		}
		relay := storetest.NewRelay(t, database)
		relay.SilenceAt(tt.cue)
		site, polar := newSite(t, relay.URL), newAccount(t, 1)
		site.connect(polar, noRateLimit)
		outside := site.sendOut()
		s := site.serve()
		s.until("silence when "+tt.name, func() bool { return !relay.Waiting() })
		silenced := time.Now()

		checks = append(checks, func() {
			s.until("a push after silence when "+tt.name, func() bool { return !outside.firstPush("org_0").IsZero() })
			t.Logf("%s: the push came after %.1f s", tt.name, outside.firstPush("org_0").Sub(silenced).Seconds())

			// Only a read can find these seats, since their webhook is lost.
			subscription, events := subscribe(t, polar, "newcomer"), polar.Take()
			if err := polar.ChangeSeats(subscription.ID, 9, books.BillLater); err != nil {
				t.Fatal(err)
			}
			for _, event := range events {
				s.until("a delivery", func() bool { return (&shop{t: t, polar: polar}).post(s, event).status == http.StatusOK })
			}
			s.until("a read after silence when "+tt.name, func() bool { return s.seats("newcomer") == 9 })
		})
	}

	// Only now, so that the waits run alongside each other, and all the other tests.
	t.Parallel()
	for _, check := range checks {
		check()
	}
}
