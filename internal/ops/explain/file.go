package explain

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// maxMoments bounds a timeline, and the events that are looked at for each customer.
const maxMoments = 500

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// A file is all that is stored about one subject, up to a moment.
type file struct {
	store.Queries
	subject string
	at      time.Time
	past    bool

	catalog entitlement.Catalog
	// objects holds the purchases that the subject has or had, those of its buyers
	// that have no subject, and their payments, refunds and disputes.
	objects objects
	// buyers is true of those who are the subject's whatever their purchases say.
	buyers  map[buyer]bool
	entries []*store.Entry
	events  map[int64]store.Event
	grants  []store.Grant
	// hasUsage is true once the application has recorded a holder, a spending or a licence key.
	hasUsage bool
	// elsewhere marks the events that are about the same buyers' other purchases.
	elsewhere map[int64]bool
	// left has the entry by which each purchase last left the subject.
	left map[int64]store.Entry
	keys keyring
}

// A buyer is a customer of one connection.
type buyer struct{ connection, id string }

func buyerOf(o *store.Object) buyer { return buyer{o.Connection, o.Facts.CustomerID} }

// gather takes all but the history.
func (f *file) gather(ctx context.Context, found *search) error {
	f.objects, f.buyers, f.events, f.elsewhere = newObjects(), map[buyer]bool{}, map[int64]store.Event{}, map[int64]bool{}
	if f.subject == "" {
		f.buyers, f.events = found.buyers, found.events
	}
	moment := endOfTime
	if f.past {
		moment = f.at
	}
	revision, err := f.RevisionAt(ctx, moment)
	f.catalog = revision.Catalog
	for _, o := range found.orphans {
		f.objects.add(&o)
	}
	for _, step := range []func(context.Context) error{f.gatherOwn, f.gatherBuyers, f.gatherAdjustments} {
		if err == nil {
			err = step(ctx)
		}
	}
	return err
}

// gatherOwn takes what names the subject.
func (f *file) gatherOwn(ctx context.Context) error {
	owned, errOwned := f.ObjectsOfSubject(ctx, f.subject)
	entries, errEntries := f.HistoryOfSubject(ctx, f.subject)
	grants, errGrants := f.GrantsOfSubject(ctx, f.subject, 0, math.MaxInt32)
	hasUsage, errUsage := f.HasUsage(ctx, f.subject)
	if err := cmp.Or(errOwned, errEntries, errGrants, errUsage); err != nil {
		return err
	}
	f.grants, f.hasUsage = grants, hasUsage
	f.take(entries)
	for _, o := range owned {
		f.objects.add(&o)
	}
	for _, e := range entries {
		if e.ObjectID != 0 && f.objects.byID[e.ObjectID] == nil {
			o, err := f.ObjectByID(ctx, e.ObjectID)
			if err != nil {
				return err
			}
			f.objects.add(&o)
		}
	}
	return nil
}

// gatherBuyers takes the buyers' events, and those of their objects that bear on the subject.
func (f *file) gatherBuyers(ctx context.Context) error {
	linked, err := f.CustomersOfSubject(ctx, f.subject)
	for _, c := range linked {
		f.buyers[buyer{c.Connection, c.ID}] = c.ExternalID.Subject == f.subject
	}
	buyers := maps.Clone(f.buyers)
	for _, o := range f.objects.byID {
		buyers[buyerOf(o)] = true
	}
	for b := range buyers {
		objects, errObjects := f.ObjectsOfCustomer(ctx, b.connection, b.id)
		events, errEvents := f.EventsOfCustomer(ctx, b.connection, b.id, maxMoments)
		err = cmp.Or(err, errObjects, errEvents)
		for _, e := range events {
			f.events[e.ID] = e
		}
		// Parents come before their children.
		for _, kind := range []billing.Kind{billing.Subscription, billing.Order, billing.Charge, billing.Refund, billing.Dispute} {
			for _, o := range objects {
				orphan := o.Subject == "" && ledger.MayBePurchase(&o.Object)
				if o.Kind == kind && (orphan || f.objects.above(&o) != nil) {
					f.objects.add(&o)
				}
			}
		}
	}
	return err
}

// gatherAdjustments takes the refunds and disputes that name no customer.
func (f *file) gatherAdjustments(ctx context.Context) error {
	for queue := slices.Collect(maps.Values(f.objects.byID)); len(queue) > 0; queue = queue[1:] {
		for _, a := range queue[0].Adjustments {
			if f.objects.find(queue[0].Connection, a.Ref) != nil {
				continue
			}
			o, err := f.Object(ctx, queue[0].Connection, a.Ref)
			if err != nil {
				return err
			}
			f.objects.add(&o)
			queue = append(queue, &o)
		}
	}
	return nil
}

func (f *file) gatherHistory(ctx context.Context) error {
	for id := range f.objects.byID {
		entries, err := f.History(ctx, id)
		if err != nil {
			return err
		}
		f.take(entries)
	}
	f.sortEntries()
	until := f.dropOthers()

	wrote := map[int64]bool{}
	for _, e := range f.entries {
		wrote[e.EventID] = true
		if e.EventID != 0 && f.events[e.EventID].ID == 0 {
			event, err := f.EventWithoutPayload(ctx, e.EventID)
			if err != nil {
				return err
			}
			f.events[e.EventID] = event
		}
	}
	for id, event := range f.events {
		if end, ended := until[buyer{event.Connection, event.CustomerID}]; ended && !wrote[id] && event.ReceivedAt.After(end) {
			f.elsewhere[id] = true
			continue
		}
		if event.State == store.Ignored || wrote[id] && event.Attempts == 1 && event.State.Finished() {
			continue
		}
		entries, err := f.HistoryOfEvent(ctx, id)
		if err != nil {
			return err
		}
		f.elsewhere[id] = !wrote[id] && slices.ContainsFunc(entries, func(e store.Entry) bool { return e.ObjectID != 0 || f.another(e.ExternalID.Subject) })
		for _, e := range entries {
			if e.ObjectID == 0 && !f.elsewhere[id] && !f.another(e.ExternalID.Subject) {
				f.entries = append(f.entries, &e)
			}
		}
	}
	f.sortEntries()
	f.entries = slices.DeleteFunc(f.entries, func(e *store.Entry) bool { return f.later(e.At) })
	return nil
}

// take copies no entry, since a long history is most of an explanation's memory.
func (f *file) take(entries []store.Entry) {
	for i := range entries {
		f.entries = append(f.entries, &entries[i])
	}
}

func (f *file) sortEntries() {
	slices.SortFunc(f.entries, func(a, b *store.Entry) int { return cmp.Compare(a.ID, b.ID) })
	f.entries = slices.CompactFunc(f.entries, func(a, b *store.Entry) bool { return a.ID == b.ID })
}

// another reports whether a subject is somebody else.
func (f *file) another(subject string) bool { return subject != "" && subject != f.subject }

// dropOthers ends the history of each purchase that is another subject's at the file's
// moment where it left this one, since the account may be sent to a customer. It
// returns when each buyer who has only such purchases stopped being the subject's.
func (f *file) dropOthers() (until map[buyer]time.Time) {
	owners, left := map[int64]string{}, map[int64]store.Entry{}
	f.left = left
	for _, e := range f.entries {
		if f.later(e.At) || !namesOwner(e) {
			continue
		}
		owners[e.ObjectID] = e.Subject
		if e.Former != "" && e.Former == f.subject {
			left[e.ObjectID] = *e
		}
	}
	f.entries = slices.DeleteFunc(f.entries, func(e *store.Entry) bool {
		if e.ObjectID == 0 {
			return false
		}
		purchase := f.objects.top(f.objects.byID[e.ObjectID]).ID
		return f.another(owners[purchase]) && e.ID > left[purchase].ID
	})

	until, stays := map[buyer]time.Time{}, maps.Clone(f.buyers)
	for _, o := range f.objects.byID {
		b, purchase := buyerOf(o), f.objects.top(o).ID
		if !f.another(owners[purchase]) {
			stays[b] = true
		} else if at := left[purchase].At; !at.Before(until[b]) {
			until[b] = at
		}
	}
	maps.DeleteFunc(until, func(b buyer, _ time.Time) bool { return stays[b] })
	return until
}

// namesOwner reports whether an entry's subject is that of its object.
func namesOwner(e *store.Entry) bool {
	return e.ObjectID != 0 && !strings.HasPrefix(e.Action, "dismiss")
}

// later reports whether a time is after the past moment that is explained.
func (f *file) later(t time.Time) bool { return f.past && t.After(f.at) }
