package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

const (
	day       = 24 * time.Hour
	monthDays = 30
	seed      = 7
	// settling is enough for a read, and for the settled read after it.
	settling = 6 * time.Second
)

// clock is the real one, except while it is set.
type clock struct{ fixed atomic.Pointer[time.Time] }

func (c *clock) Now() time.Time {
	if t := c.fixed.Load(); t != nil {
		return *t
	}
	return time.Now()
}

// advance never moves a set clock back.
func (c *clock) advance(to time.Time) {
	if t := c.fixed.Load(); t == nil || to.After(*t) {
		c.fixed.Store(&to)
	}
}

func (c *clock) release() { c.fixed.Store(nil) }

// month is the thirty days before the story, lived on a set clock. It writes
// nothing itself: all of it arrives as webhooks, reads, API calls and operator actions.
type month struct {
	clock      *clock
	polar      *polarfake.Fake
	store      *books.Account
	outside    *outside
	api        api
	app        *app.App
	handler    http.Handler
	random     *rand.Rand
	start, end time.Time
	agenda     []happening
	companies  []company
	err        error
}

type happening struct {
	at time.Time
	do func(context.Context)
}

// liveMonth fills the database, and leaves the clock at the real time.
func (s *story) liveMonth(ctx context.Context, cfg config.Config) (err error) {
	defer s.clock.release()
	now := time.Now().UTC()
	m := &month{
		clock: s.clock, polar: s.polar, store: s.store, outside: s.outside, api: s.api, random: rand.New(rand.NewPCG(seed, 0)),
		start: now.Add(-monthDays * day), end: now.Add(-10 * time.Minute),
	}
	m.companies = companies(m.random)
	m.earlyCustomers()

	m.clock.advance(m.start)
	m.app, err = app.Open(ctx, cfg, app.Options{Publish: true, Now: m.clock.Now, Serial: true, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.app.Close()) }()
	m.handler = m.app.Handler()
	m.newCustomers()
	m.usersMonth()
	m.operatorsMonth()
	// A real server runs on quiet days too, and records their figures.
	for evening := m.start.Truncate(day).Add(day - time.Second - settling); evening.Before(m.end); evening = evening.Add(day) {
		m.at(evening, func(context.Context) {})
	}
	m.live(ctx)

	// A server that starts within a minute of a run begins no other, which would race the story.
	m.clock.advance(time.Now().Add(-2 * settling))
	_, err = m.app.Reconciler.Start(ctx, reconcile.Request{}, operator)
	m.must(err)
	m.settle(ctx)
	if m.err != nil {
		return fmt.Errorf("the demo's past month: %w", m.err)
	}
	return nil
}

func (m *month) must(err error) { m.err = cmp.Or(m.err, err) }

// at puts something on the agenda, unless the month is over by then.
func (m *month) at(t time.Time, do func(context.Context)) {
	if t.Before(m.end) {
		i, _ := slices.BinarySearchFunc(m.agenda, t, func(h happening, t time.Time) int { return cmp.Or(h.at.Compare(t), -1) })
		m.agenda = slices.Insert(m.agenda, i, happening{t, do})
	}
}

// live works through the agenda, and stops on the way wherever a period ends.
func (m *month) live(ctx context.Context) {
	m.settle(ctx)
	m.agenda = append(m.agenda, happening{m.end, func(context.Context) {}})
	for len(m.agenda) > 0 && m.err == nil {
		next := m.agenda[0]
		if due := books.Earliest(m.polar.NextDue(), m.store.NextDue()); !due.IsZero() && due.Before(next.at) {
			m.clock.advance(due)
		} else {
			m.agenda = m.agenda[1:]
			m.clock.advance(next.at)
			next.do(ctx)
		}
		m.polar.Tick()
		m.send(ctx, m.polar.Take())
		m.store.Tick()
		for _, event := range m.store.Take() {
			m.serve(m.store.Request(ctx, storeWebhookPath, event), http.StatusOK)
		}
		m.settle(ctx)
	}
}

// settle does the background work of the next few seconds.
func (m *month) settle(ctx context.Context) {
	for range 2 {
		m.clock.advance(m.clock.Now().Add(settling / 2))
		m.must(m.app.Drain(ctx))
	}
}

// send delivers events as a network does: a few twice, and a few late.
func (m *month) send(ctx context.Context, events []books.Event) {
	for _, event := range events {
		again := func(ctx context.Context) { m.deliver(ctx, event) }
		later := m.clock.Now().Add(time.Minute + m.upTo(40*time.Minute))
		switch chance := m.random.IntN(100); {
		// Another event tells the same, so no reconciliation finds a webhook missing meanwhile.
		case chance < 25 && event.Type == "subscription.active":
			m.at(later, again)
		case chance < 6:
			m.at(later, again)
			fallthrough
		default:
			m.deliver(ctx, event)
		}
	}
}

func (m *month) deliver(ctx context.Context, event books.Event) {
	m.serve(m.polar.Request(ctx, webhookPath, event), http.StatusOK)
}

// call reads the answer into body, unless that is nil.
func (m *month) call(ctx context.Context, c call, want int, body any) {
	if answer := m.serve(m.api.request(ctx, c), want); body != nil {
		m.must(json.Unmarshal(answer, body))
	}
}

func (m *month) serve(request *http.Request, want int) []byte {
	m.clock.advance(m.clock.Now().Add(20*time.Millisecond + m.upTo(200*time.Millisecond)))
	answer := httptest.NewRecorder()
	if m.handler.ServeHTTP(answer, request); answer.Code != want {
		m.must(fmt.Errorf("%s was answered with %d, not %d: %s", request.URL.Path, answer.Code, want, answer.Body))
	}
	return answer.Body.Bytes()
}

func (m *month) upTo(d time.Duration) time.Duration { return time.Duration(m.random.Int64N(int64(d))) }

// on returns a moment of one of the month's days, most likely around its middle.
func (m *month) on(dayOfMonth int) time.Time {
	midnight := m.start.Truncate(day).Add(time.Duration(dayOfMonth) * day)
	return midnight.Add(5*time.Hour + m.upTo(9*time.Hour) + m.upTo(9*time.Hour))
}
