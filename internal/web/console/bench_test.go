package console_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/test/largetest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// BenchmarkPages fetches every page over loopback, with 100,000 purchases and a
// million events. The filters include those that match nothing, which a scan would show up.
func BenchmarkPages(b *testing.B) {
	for _, kind := range []struct {
		name string
		open storetest.Kind
	}{{"SQLite", storetest.SQLite}, {"PostgreSQL", storetest.Postgres}} {
		b.Run(kind.name, func(b *testing.B) {
			d := largetest.New(b, kind.open(b), 100_000)
			o := signIn(d.World)
			run := o.post("reconcile").url.String()
			b.Run("background census", func(b *testing.B) {
				for b.Loop() {
					d.Must(d.App.Overseer.PlanCounts.Step(b.Context()))
				}
			})
			for _, p := range [][2]string{
				{"overview", ""}, {"overview by hour", "?by=hour"}, {"alerts", "alerts"}, {"latest changes", "search"},
				{"stats", "stats"}, {"subjects", "subjects"}, {"subjects paying", "subjects?status=paying&plan=team"},
				{"subjects that match nothing", "subjects?status=granted&plan=solo"},
				{"search by email", "search?q=" + largetest.Email(250, 4)}, {"search for nothing", "search?q=nobody"},
				{"subject", "subject?id=" + largetest.Subject(100, 5)}, {"grant", "grant?subject=" + largetest.Subject(100, 5)},
				{"events", "events"}, {"events unfinished", "events?state=unfinished"}, {"events processed", "events?state=processed"},
				{"events ignored", "events?state=ignored"}, {"events of a connection", "events?connection=polar"},
				{"events of no connection", "events?connection=gone"}, {"events of a rare type", "events?type=order.refunded"},
				{"events that match nothing", "events?type=order.paid&state=ignored"}, {"event", "event?id=ev_1000000"},
				{"reconciliations", "reconciliations"}, {"reconciliation", run}, {"pushes", "pushes"},
				{"receipts", "receipts"}, {"receipts sent", "receipts?state=sent"}, {"receipts queued", "receipts?state=queued"},
				{"receipts refused", "receipts?state=refused"}, {"catalog", "catalog"},
			} {
				b.Run(p[0], func(b *testing.B) {
					o := o.at(d.In(b))
					var took []time.Duration
					for b.Loop() {
						began := time.Now()
						if got := o.get(p[1]); got.status != http.StatusOK {
							b.Fatalf("%d %s", got.status, words(got.html))
						}
						took = append(took, time.Since(began))
					}
					slices.Sort(took)
					b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
					b.ReportMetric(took[len(took)-1].Seconds()*1000, "slowest-ms")
				})
			}
		})
	}
}
