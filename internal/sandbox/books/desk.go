package books

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Desk is an account under its lock. A dialect has it do what a request asks. Its
// State is the present, however the API lags.
type Desk struct {
	State
	opts    Options
	dialect Dialect
	// past holds the occurrences, oldest first, to rebuild the state of a lagging API.
	past  []Occurrence
	queue []Event
	// written is the time of the last write.
	written time.Time

	lag, skew   time.Duration
	keepVersion bool
}

// SetLag makes the API show the account as it was that long ago.
func (a *Account) SetLag(lag time.Duration) { a.Locked(func(d *Desk) { d.lag = lag }) }

// SetSkew shifts the versions of later changes, and the times of later events, as a
// server with a wrong clock would. Lowering it lets versions run backwards.
func (a *Account) SetSkew(skew time.Duration) { a.Locked(func(d *Desk) { d.skew = skew }) }

// KeepNextVersion has the next change leave its objects' versions alone, so that two
// different states share one.
func (a *Account) KeepNextVersion() { a.Locked(func(d *Desk) { d.keepVersion = true }) }

// Authorized reports whether a request bears the account's token.
func (d *Desk) Authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && token == d.opts.Token
}

func (d *Desk) rules() Rules { return d.dialect.Setup().Rules }

// stamp returns the time of the next write.
func (d *Desk) stamp() time.Time {
	if step := d.rules().VersionStep; step > 0 && d.written.Add(step).After(d.Now) {
		return d.written.Add(step)
	}
	return d.Now
}

// record numbers a new object.
func (d *Desk) record(kind Kind) Record {
	d.Counts[kind]++
	r := Record{Ref: Ref{N: d.Counts[kind]}, Serial: ID("", d.Counts[kind]), Created: d.stamp()}
	if d.opts.Seed != 0 {
		r.Serial = fmt.Sprintf("%xx%s", d.opts.Seed, r.Serial)
	}
	r.ID = d.dialect.ID(kind, r)
	return r
}

// commit stores an occurrence, and queues its events.
func (d *Desk) commit(c Occurrence) {
	d.written = d.stamp()
	c.At, c.Sent = d.Now, d.written.Add(d.skew)
	for _, r := range c.records() {
		r.Revision++
		switch {
		case r.Revision == 1:
			r.Updated = r.Created
		case !d.keepVersion:
			r.Updated = c.Sent
		}
	}
	d.keepVersion = d.keepVersion && c.Verb == OpenCheckout
	if c.Customer != nil && c.Customer.ExternalID != "" {
		d.Linked[c.Customer.ExternalID] = c.Customer.N
	}
	d.apply(c)
	d.past = append(d.past, c)
	d.dialect.Tell(c, d.State, d.Send)
}

func (c Occurrence) records() (touched []*Record) {
	if c.Customer != nil {
		touched = append(touched, &c.Customer.Record)
	}
	if c.Checkout != nil {
		touched = append(touched, &c.Checkout.Record)
	}
	if c.Subscription != nil {
		touched = append(touched, &c.Subscription.Record)
	}
	if c.Refund != nil {
		touched = append(touched, &c.Refund.Record)
	}
	if c.Dispute != nil {
		touched = append(touched, &c.Dispute.Record)
	} else if c.Payment != nil {
		// A dispute is an object of its own, and its payment does not show it.
		touched = append(touched, &c.Payment.Record)
	}
	return touched
}

func (s *State) apply(c Occurrence) {
	s.Customers, s.Checkouts = put(s.Customers, c.Customer), put(s.Checkouts, c.Checkout)
	s.Subscriptions, s.Payments = put(s.Subscriptions, c.Subscription), put(s.Payments, c.Payment)
}

func put[T Object](objects []T, object *T) []T {
	switch {
	case object == nil:
	case (*object).ref().N > len(objects):
		return append(objects, *object)
	default:
		objects[(*object).ref().N-1] = *object
	}
	return objects
}

// replica returns the state that the API shows.
func (d *Desk) replica() State {
	s := d.State
	if d.lag == 0 {
		return s
	}
	s.Customers, s.Checkouts, s.Subscriptions, s.Payments = nil, nil, nil, nil
	for i := 0; i < len(d.past) && !d.past[i].At.After(s.Now.Add(-d.lag)); i++ {
		s.apply(d.past[i])
	}
	return s
}
