package books

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Dialect is how one provider tells of its books. Its methods are called one at a
// time, under the books' lock.
type Dialect interface {
	Setup() Setup
	// SubscriptionID and PaymentID return the ids that Paidup knows them by.
	SubscriptionID(Subscription) string
	PaymentID(Payment) string
	// Tell returns the events that the provider sends for a change, in order.
	Tell(Occurrence) []Event
	// Sign returns a delivery's headers. It must not use the webhook package, which
	// would agree with its own mistakes.
	Sign(e Event, now time.Time) http.Header
	// Serve answers an API request from a state, which may lag, and acts at the desk.
	Serve(w http.ResponseWriter, r *http.Request, s State, desk Desk)
}

// Books is an Account that speaks a Dialect.
type Books struct {
	dialect Dialect
	now     func() time.Time

	mu    sync.Mutex
	state State
	// past holds the changes, oldest first, to rebuild the state of a lagging API.
	past        []Occurrence
	adjustments int
	queue       []Event
	lag         time.Duration
}

// NewBooks returns an empty account.
func NewBooks(d Dialect, now func() time.Time) *Books { return &Books{dialect: d, now: now} }

// Setup is the dialect's.
func (b *Books) Setup() Setup { return b.dialect.Setup() }

// Locked runs a function under the lock that guards the dialect too. It must not
// call the books.
func (b *Books) Locked(f func(State)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.state.Now = b.now()
	f(b.state)
}

// Take is Account's.
func (b *Books) Take() (events []Event) {
	b.Locked(func(State) { events, b.queue = b.queue, nil })
	return events
}

// SetLag is Account's.
func (b *Books) SetLag(d time.Duration) { b.Locked(func(State) { b.lag = d }) }

// Request is Account's.
func (b *Books) Request(ctx context.Context, url string, e Event) *http.Request {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(e.Body))
	if err != nil {
		panic(err)
	}
	b.Locked(func(s State) { r.Header = b.dialect.Sign(e, s.Now) })
	r.Header.Set("Content-Type", "application/json")
	return r
}

func (b *Books) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.Locked(func(s State) {
		if b.lag > 0 {
			s = State{Now: s.Now, Customers: s.Customers}
			for i := 0; i < len(b.past) && !b.past[i].At.After(s.Now.Add(-b.lag)); i++ {
				s.apply(b.past[i])
			}
		}
		w.Header().Set("Date", s.Now.UTC().Format(http.TimeFormat))
		b.dialect.Serve(w, r, s, Desk{b})
	})
}

func (s *State) apply(c Occurrence) {
	if c.Subscription != nil {
		s.Subscriptions = put(s.Subscriptions, c.Subscription.N, *c.Subscription)
	}
	if c.Payment != nil {
		s.Payments = put(s.Payments, c.Payment.N, *c.Payment)
	}
}

func put[T any](objects []T, n int, object T) []T {
	if n > len(objects) {
		return append(objects, object)
	}
	objects[n-1] = object
	return objects
}

// commit stores a change, and queues its events.
func (b *Books) commit(c Occurrence) {
	c.At = b.state.Now
	if c.Subscription != nil && c.Verb != RefundPayment {
		c.Subscription.Updated = c.At
	}
	if c.Payment != nil {
		c.Payment.Updated = c.At
	}
	b.state.apply(c)
	b.past, b.queue = append(b.past, c), append(b.queue, b.dialect.Tell(c)...)
}

// Purchases is Account's.
func (b *Books) Purchases() (all []Purchase) {
	b.Locked(func(state State) {
		for _, s := range state.Subscriptions {
			p := Purchase{ID: b.dialect.SubscriptionID(s), Subject: s.Metadata[SubjectKey], Items: s.Items, InForce: s.Running(), PeriodEnd: s.PeriodEnd}
			if s.Scheduled != "" {
				p.StopsAt = s.PeriodEnd
			}
			if s.Status == PastDue {
				p.PastDueAt = s.StatusAt
			}
			all = append(all, p)
		}
		for _, p := range state.Payments {
			if p.Cause != Buy {
				continue
			}
			lost := slices.ContainsFunc(p.Disputes, func(d Adjustment) bool { return d.Status == Lost })
			all = append(all, Purchase{
				ID: b.dialect.PaymentID(p), Subject: p.Metadata[SubjectKey], OneTime: true, Items: p.Items,
				InForce: p.Status == Paid && !lost && (p.Total == 0 || p.Refunded() < p.Total),
			})
		}
	})
	return all
}

// Charged is Account's.
func (b *Books) Charged() (ids []string) {
	b.Locked(func(state State) {
		for _, p := range state.Payments {
			if p.Status == Paid && p.Total > 0 {
				ids = append(ids, b.dialect.PaymentID(p))
			}
		}
	})
	return ids
}
