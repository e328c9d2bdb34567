package emulator

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// A Mode is what befalls webhooks.
type Mode string

// The modes. Whatever was held meets the fate of the next mode.
const (
	On       Mode = "on"
	Held     Mode = "held"
	Dropped  Mode = "dropped"
	Repeated Mode = "repeated"
	Shuffled Mode = "shuffled"
)

var (
	modes   = []Mode{On, Held, Dropped, Repeated, Shuffled}
	chaosOf = map[Mode]polarfake.Chaos{Dropped: {Drop: 1}, Repeated: {Repeat: 1}, Shuffled: {Shuffle: true}}
)

const (
	// The wait between retries doubles, and stays short since somebody is watching.
	firstWait, longestWait = 250 * time.Millisecond, 8 * time.Second
	giveUpAfter            = 10 * time.Minute
)

// Webhooks says how delivery stands.
type Webhooks struct {
	Mode Mode `json:"mode"`
	// Delivered counts the deliveries that were answered 2xx, since the start.
	Delivered int `json:"delivered"`
	// Waiting counts those that are held, or that failed and will be retried.
	Waiting int `json:"waiting"`
}

type delivery struct {
	event polarfake.Event
	since time.Time
}

// An outbox takes the fake's events to the receiver, one at a time.
type outbox struct {
	polar *polarfake.Fake
	url   string
	log   *slog.Logger
	wake  chan struct{}

	// sending is held for a whole flush. mu never is, since the receiver may call
	// the API before it answers.
	sending sync.Mutex

	mu        sync.Mutex
	mode      Mode
	held      []polarfake.Event
	due       []*delivery
	delivered int
}

func newOutbox(polar *polarfake.Fake, url string, log *slog.Logger) *outbox {
	return &outbox{polar: polar, url: url, log: log, wake: make(chan struct{}, 1), mode: On}
}

func (o *outbox) status() Webhooks {
	o.mu.Lock()
	defer o.mu.Unlock()
	return Webhooks{Mode: o.mode, Delivered: o.delivered, Waiting: len(o.held) + len(o.due)}
}

// setMode waits for a flush in progress, so that nothing arrives under the old
// mode once it has returned.
func (o *outbox) setMode(mode Mode) {
	o.sending.Lock()
	defer o.sending.Unlock()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.mode = mode
	if mode == Dropped {
		o.due = nil
	}
}

// collect applies the mode to new events, and returns the deliveries to make now.
func (o *outbox) collect() []*delivery {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.held = append(o.held, o.polar.Take()...)
	if o.mode == Held {
		return nil
	}
	for _, event := range o.polar.Disorder(o.held, chaosOf[o.mode]) {
		o.due = append(o.due, &delivery{event, time.Now()})
	}
	o.held = nil
	return slices.Clone(o.due)
}

// post has new events sent in the background.
func (o *outbox) post() {
	if len(o.collect()) == 0 {
		return
	}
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
	for _, d := range o.collect() {
		if time.Since(d.since) > giveUpAfter {
			o.log.Warn("gave up on a webhook; paidup reconcile finds what it said", "type", d.event.Type)
			o.finish(d, 0)
			continue
		}
		switch answer, err := o.polar.Deliver(ctx, o.url, d.event); {
		case answer.Succeeded():
			o.log.Info("delivered", "type", d.event.Type, "status", answer.Status)
			o.finish(d, 1)
		case err != nil:
			o.log.Warn("no answer to a webhook; is paidup serve running? It will be retried", "error", err)
			return true
		default:
			o.log.Warn("a webhook was refused, and will be retried", "type", d.event.Type, "status", answer.Status)
			left = true
		}
	}
	return left
}

func (o *outbox) finish(d *delivery, delivered int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.due = slices.DeleteFunc(o.due, func(other *delivery) bool { return other == d })
	o.delivered += delivered
}

// run sends what is posted, and retries it, until ctx ends.
func (o *outbox) run(ctx context.Context) {
	var retry <-chan time.Time
	for wait := firstWait; ; {
		select {
		case <-ctx.Done():
			return
		case <-o.wake:
			wait = firstWait
		case <-retry:
			wait = min(2*wait, longestWait)
		}
		retry = nil
		if o.flush(ctx) {
			retry = time.After(wait)
		}
	}
}
