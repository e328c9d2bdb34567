package explain

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/billing"
	"github.com/paidup-dev/paidup/internal/entitlement"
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
	objects map[int64]*store.Object
	entries []store.Entry
	events  map[int64]store.Event
	changes []store.Change
	grants  []store.Grant
	// elsewhere marks the events that are about the same buyers' other purchases.
	elsewhere map[int64]bool
}

func (f *file) gather(ctx context.Context, orphans []store.Object) error {
	f.objects, f.events, f.elsewhere = map[int64]*store.Object{}, map[int64]store.Event{}, map[int64]bool{}
	moment := endOfTime
	if f.past {
		moment = f.at
	}
	revision, err := f.RevisionAt(ctx, moment)
	f.catalog = revision.Catalog
	for _, o := range orphans {
		f.objects[o.ID] = &o
	}
	for _, step := range []func(context.Context) error{f.gatherOwn, f.gatherBuyers, f.gatherAdjustments, f.gatherHistory} {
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
	changes, errChanges := f.Changes(ctx, f.subject)
	grants, errGrants := f.GrantsOfSubject(ctx, f.subject, 0, math.MaxInt32)
	if err := cmp.Or(errOwned, errEntries, errChanges, errGrants); err != nil {
		return err
	}
	f.entries, f.changes, f.grants = entries, changes, grants
	for _, o := range owned {
		f.objects[o.ID] = &o
	}
	for _, e := range entries {
		if e.ObjectID != 0 && f.objects[e.ObjectID] == nil {
			o, err := f.ObjectByID(ctx, e.ObjectID)
			if err != nil {
				return err
			}
			f.objects[o.ID] = &o
		}
	}
	return nil
}

// gatherBuyers takes the buyers' events, and those of their objects that bear on the subject.
func (f *file) gatherBuyers(ctx context.Context) error {
	type buyer struct{ connection, id string }
	buyers := map[buyer]bool{}
	linked, err := f.CustomersOfSubject(ctx, f.subject)
	for _, c := range linked {
		buyers[buyer{c.Connection, c.ID}] = true
	}
	for _, o := range f.objects {
		buyers[buyer{o.Connection, o.Facts.CustomerID}] = true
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
				if o.Kind == kind && (orphan || find(f.objects, o.Connection, parent(&o)) != nil) {
					f.objects[o.ID] = &o
				}
			}
		}
	}
	return err
}

// gatherAdjustments takes the refunds and disputes that name no customer.
func (f *file) gatherAdjustments(ctx context.Context) error {
	for queue := slices.Collect(maps.Values(f.objects)); len(queue) > 0; queue = queue[1:] {
		for _, a := range queue[0].Adjustments {
			if find(f.objects, queue[0].Connection, a.Ref) != nil {
				continue
			}
			o, err := f.Object(ctx, queue[0].Connection, a.Ref)
			if err != nil {
				return err
			}
			f.objects[o.ID], queue = &o, append(queue, &o)
		}
	}
	return nil
}

func (f *file) gatherHistory(ctx context.Context) error {
	wrote := map[int64]bool{}
	for id := range f.objects {
		entries, err := f.History(ctx, id)
		if err != nil {
			return err
		}
		f.entries = append(f.entries, entries...)
		for _, e := range entries {
			if wrote[e.EventID] = true; e.EventID != 0 && f.events[e.EventID].ID == 0 {
				if f.events[e.EventID], err = f.Event(ctx, e.EventID); err != nil {
					return err
				}
			}
		}
	}
	for id, event := range f.events {
		if event.State == store.Ignored || wrote[id] && event.Attempts == 1 && event.State.Finished() {
			continue
		}
		entries, err := f.HistoryOfEvent(ctx, id)
		if err != nil {
			return err
		}
		f.elsewhere[id] = !wrote[id] && slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Trust == billing.Signed })
		for _, e := range entries {
			if e.ObjectID == 0 && !f.elsewhere[id] {
				f.entries = append(f.entries, e)
			}
		}
	}
	slices.SortFunc(f.entries, func(a, b store.Entry) int { return cmp.Compare(a.ID, b.ID) })
	f.entries = slices.CompactFunc(f.entries, func(a, b store.Entry) bool { return a.ID == b.ID })
	f.entries = slices.DeleteFunc(f.entries, func(e store.Entry) bool { return f.later(e.At) })
	return nil
}

// later reports whether a time is after the past moment that is explained.
func (f *file) later(t time.Time) bool { return f.past && t.After(f.at) }

func find(objects map[int64]*store.Object, connection string, ref billing.Ref) *store.Object {
	for _, o := range objects {
		if o.Ref == ref && o.Connection == connection {
			return o
		}
	}
	return nil
}
