package emulator

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// A Mode is what befalls webhooks.
type Mode string

// The modes. Whatever was held is sent in the next mode.
const (
	On       Mode = "on"
	Held     Mode = "held"
	Dropped  Mode = "dropped"
	Repeated Mode = "repeated"
	Shuffled Mode = "shuffled"
)

var (
	modes   = []Mode{On, Held, Dropped, Repeated, Shuffled}
	chaosOf = map[Mode]books.Chaos{Dropped: {Drop: 1}, Repeated: {Repeat: 1}, Shuffled: {Shuffle: true}}
)

const (
	// The wait between retries doubles, and stays short since somebody is watching.
	firstWait, longestWait = 250 * time.Millisecond, 8 * time.Second
	giveUpAfter            = 10 * time.Minute
	// tickEvery is how often an idle emulator does what has fallen due.
	tickEvery = time.Minute
)

// Webhooks says how delivery stands.
type Webhooks struct {
	Mode Mode `json:"mode"`
	// Delivered counts the deliveries that were answered 2xx, since the start.
	Delivered int `json:"delivered"`
	// Waiting counts those that are held, or that failed and will be retried.
	Waiting int `json:"waiting"`
	// Missed counts, since the start, what Paidup can learn only by reconciliation: webhooks
	// that were dropped or given up on, and disputes for which the provider sends none.
	Missed int `json:"missed"`
}

type delivery struct {
	to    *account
	event books.Event
	since time.Time
}

func deliveriesOf(a *account, events []books.Event) (deliveries []*delivery) {
	for _, event := range events {
		deliveries = append(deliveries, &delivery{to: a, event: event})
	}
	return deliveries
}

// An outbox takes the accounts' events to their receivers, one at a time.
type outbox struct {
	accounts []*account
	clock    *clock
	keeper   Keeper
	client   *http.Client
	log      *slog.Logger
	wake     chan struct{}

	// sending is held for a whole flush. mu never is, since the receiver may call
	// the API before it answers.
	sending sync.Mutex
	// untold is true while Paidup has not heard of the last move of time.
	untold bool

	mu                sync.Mutex
	mode              Mode
	held, due         []*delivery
	delivered, missed int
}

func (o *outbox) locked(do func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	do()
}

func (o *outbox) waiting() []*delivery { return slices.Concat(o.due, o.held) }

func (o *outbox) status() (w Webhooks) {
	o.locked(func() {
		w = Webhooks{Mode: o.mode, Delivered: o.delivered, Waiting: len(o.waiting()), Missed: o.missed}
	})
	return w
}

// setMode waits for a flush in progress, so that nothing arrives under the old
// mode once it has returned.
func (o *outbox) setMode(mode Mode) {
	o.sending.Lock()
	defer o.sending.Unlock()
	o.locked(func() {
		o.mode = mode
		if mode == Dropped {
			o.due, o.missed = nil, o.missed+len(o.due)
		}
	})
}

// collect does what has fallen due, applies the mode to new events, and returns the
// deliveries to make now. Paidup hears of nothing that is not saved.
func (o *outbox) collect(ctx context.Context) []*delivery {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.keep(ctx)
	for _, a := range o.accounts {
		a.Tick()
		o.held = append(o.held, deliveriesOf(a, a.Take())...)
	}
	if o.mode == Held {
		return nil
	}
	if o.mode == Dropped {
		o.missed += len(o.held)
	}
	for _, d := range books.Befall(chaosOf[o.mode], rand.New(rand.NewPCG(rand.Uint64(), 0)), o.held) {
		o.due = append(o.due, &delivery{d.to, d.event, time.Now()})
	}
	o.held = nil
	return slices.Clone(o.due)
}

// post has new events sent in the background.
func (o *outbox) post(ctx context.Context) {
	o.collect(ctx)
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// flush attempts what is due, and reports whether any of it is left to retry. It
// stops at a delivery that gets no answer: the rest would fare no better.
func (o *outbox) flush(ctx context.Context) (left bool) {
	o.sending.Lock()
	defer o.sending.Unlock()
	due := o.collect(ctx)
	defer o.locked(func() { o.keep(ctx) })
	// The time is told each time, since Paidup may have a new database by now.
	if ahead := o.clock.offset(); o.untold || ahead > 0 && len(due) > 0 {
		if err := o.tellTime(ctx, ahead); err != nil {
			o.log.Warn("Paidup's time was not moved; is paidup serve running? It will be retried", "error", err)
			return true
		}
	}
	for _, d := range due {
		if time.Since(d.since) > giveUpAfter {
			o.log.Warn("gave up on a webhook; paidup reconcile finds what it said", "type", d.event.Type)
			o.finish(d, &o.missed)
			continue
		}
		switch attempt, err := d.to.Deliver(ctx, o.client, d.to.WebhookURL, d.event); {
		case attempt.Succeeded():
			o.log.Info("delivered", "type", d.event.Type, "status", attempt.Status)
			o.finish(d, &o.delivered)
		case err != nil:
			o.log.Warn("no answer to a webhook; is paidup serve running? It will be retried", "error", err)
			return true
		default:
			o.log.Warn("a webhook was refused, and will be retried", "type", d.event.Type, "status", attempt.Status)
			left = true
		}
	}
	return left
}

func (o *outbox) finish(d *delivery, count *int) {
	o.locked(func() {
		o.due = slices.DeleteFunc(o.due, func(other *delivery) bool { return other == d })
		*count++
	})
}

// run sends what is posted, and retries it, until ctx ends.
func (o *outbox) run(ctx context.Context) {
	for wait := firstWait; ; {
		next := tickEvery
		if o.flush(ctx) {
			next = wait
		}
		select {
		case <-ctx.Done():
			return
		case <-o.wake:
			wait = firstWait
		case <-time.After(next):
			wait = min(2*wait, longestWait)
		}
	}
}
