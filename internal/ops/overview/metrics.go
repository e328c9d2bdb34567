package overview

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/paidup-dev/paidup/internal/jobs"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// The outcomes of a delivery that was not stored.
const (
	Unverified  = "unverified"
	Refused     = "refused"
	Unavailable = "unavailable"
	Misdirected = "misdirected"
)

// Metrics serves Prometheus. Counters and stalled work are one process's; other gauges
// come from the database, so every replica reports the same.
type Metrics struct {
	handler    http.Handler
	deliveries *prometheus.CounterVec
	latency    *prometheus.HistogramVec
	calls      *prometheus.CounterVec
	lookups    prometheus.Counter
}

// NewMetrics returns the metrics, in a registry of their own: the global one belongs to
// the program that embeds Paidup. connections says which have an API token.
func NewMetrics(db *store.DB, work *jobs.Runner, connections map[string]bool, log *slog.Logger) *Metrics {
	m := &Metrics{
		deliveries: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "paidup_deliveries_total", Help: "Deliveries answered, by outcome.",
		}, []string{"connection", "outcome"}),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "paidup_delivery_duration_seconds", Help: "Time from a delivery's arrival to its answer.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2, 5, 10},
		}, []string{"connection"}),
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "paidup_provider_calls_total", Help: "Calls to the provider's API, by result.",
		}, []string{"connection", "result"}),
		lookups: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "paidup_shared_lookup_failures_total", Help: "Queries shared by entitlement checks that failed or were too slow, so that each check asked alone.",
		}),
	}
	// An alerting rule sees no increase in a series that starts at one.
	for name := range connections {
		for _, outcome := range []string{"processed", Unverified, Unavailable} {
			m.deliveries.WithLabelValues(name, outcome)
		}
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.deliveries, m.latency, m.calls, m.lookups, stalls(work), stored{db, connections},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		// The counters matter most when the database is down.
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError),
	})
	return m
}

func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) { m.handler.ServeHTTP(w, r) }

// Delivery counts an answered delivery.
func (m *Metrics) Delivery(connection, outcome string, took time.Duration) {
	m.deliveries.WithLabelValues(connection, outcome).Inc()
	m.latency.WithLabelValues(connection).Observe(took.Seconds())
}

// Call counts a call to a provider.
func (m *Metrics) Call(connection string, call provider.Call) {
	result := "ok"
	if call.Err != nil {
		result = string(call.Err.Cause)
	}
	m.calls.WithLabelValues(connection, result).Inc()
}

// LookupFailed counts a shared query that failed.
func (m *Metrics) LookupFailed() { m.lookups.Inc() }

// stalls needs no database, which is the likeliest cause of one.
func stalls(work *jobs.Runner) prometheus.CollectorFunc {
	d := prometheus.NewDesc("paidup_work_stalled", "1 where a background worker has failed or waited for over a minute.", []string{"worker"}, nil)
	return func(out chan<- prometheus.Metric) {
		stalled := work.Stalled()
		for _, worker := range work.Workers() {
			var value float64
			if slices.Contains(stalled, worker) {
				value = 1
			}
			out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, worker)
		}
	}
}

var (
	unfinished = prometheus.NewDesc("paidup_unfinished_events",
		"Events that are pending or failed.", []string{"connection"}, nil)
	oldestUnfinished = prometheus.NewDesc("paidup_oldest_unfinished_event_age_seconds",
		"Age of the oldest of them, or 0.", []string{"connection"}, nil)
	lastReconciliation = prometheus.NewDesc("paidup_last_complete_reconciliation_timestamp_seconds",
		"When the whole account was last reconciled completely, or 0. Only for connections with an API token.", []string{"connection"}, nil)
	queuedPushes     = prometheus.NewDesc("paidup_queued_pushes", "Subjects whose latest state a target has yet to take.", []string{"target"}, nil)
	queuedNotices    = prometheus.NewDesc("paidup_queued_notices", "Notices whose time has come, and which a target has yet to take.", []string{"target"}, nil)
	failingNotices   = prometheus.NewDesc("paidup_failing_notices", "Those of them that have failed.", []string{"target"}, nil)
	openAlerts       = prometheus.NewDesc("paidup_open_alerts", "Open alerts.", nil, nil)
	openAlertsByCode = prometheus.NewDesc("paidup_open_alerts_by_code", "Open alerts, by code.", []string{"code"}, nil)
)

const collectTimeout = 5 * time.Second

// stored collects the gauges at each scrape.
type stored struct {
	db          *store.DB
	connections map[string]bool
}

func (s stored) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{unfinished, oldestUnfinished, lastReconciliation, queuedPushes, queuedNotices, failingNotices, openAlerts, openAlertsByCode} {
		out <- d
	}
}

func (s stored) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), collectTimeout)
	defer cancel()
	events, errEvents := s.db.CountUnfinished(ctx)
	runs, errRuns := s.db.CountCompleteRuns(ctx)
	alerts, errAlerts := alert.Alerts{DB: s.db}.Count(ctx)
	pushes, errPushes := s.db.CountPushes(ctx)
	notices, errNotices := s.db.CountNotices(ctx, s.db.Now())
	failing, errFailing := s.db.CountFailingNotices(ctx)
	if err := cmp.Or(errEvents, errRuns, errAlerts, errPushes, errNotices, errFailing); err != nil {
		out <- prometheus.NewInvalidMetric(unfinished, err)
		return
	}
	gauge := func(d *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
	}
	now := s.db.Now()
	for name, hasToken := range s.connections {
		waiting := store.TallyOf(events, name)
		gauge(unfinished, float64(waiting.Count), name)
		gauge(oldestUnfinished, now.Sub(cmp.Or(waiting.Time, now)).Seconds(), name)
		if hasToken {
			gauge(lastReconciliation, float64(max(store.TallyOf(runs, name).Time.Unix(), 0)), name)
		}
	}
	for _, t := range pushes {
		gauge(queuedPushes, float64(t.Count), t.Name)
	}
	for _, t := range notices {
		gauge(queuedNotices, float64(t.Count), t.Name)
		gauge(failingNotices, float64(store.TallyOf(failing, t.Name).Count), t.Name)
	}
	for _, t := range alerts {
		gauge(openAlertsByCode, float64(t.Count), t.Name)
	}
	gauge(openAlerts, float64(store.Total(alerts)))
}
