package explain

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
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
func (f *file) gather(ctx context.Context, found *search) (err error) {
	f.objects, f.buyers, f.events, f.elsewhere = newObjects(), map[buyer]bool{}, map[int64]store.Event{}, map[int64]bool{}
	if f.subject == "" {
		f.buyers, f.events = found.buyers, found.events
	}
	f.catalog = found.catalog
	if f.past {
		var then store.Revision
		then, err = f.RevisionAt(ctx, f.at)
		f.catalog = then.Catalog
	}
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

// gatherAdjustments takes the refunds, disputes and refunded payments that name no customer.
func (f *file) gatherAdjustments(ctx context.Context) error {
	for queue := slices.Collect(maps.Values(f.objects.byID)); len(queue) > 0; queue = queue[1:] {
		var refs []billing.Ref
		for _, a := range queue[0].Adjustments {
			refs = append(refs, a.Ref)
		}
		for _, id := range queue[0].RefundedOrders {
			refs = append(refs, billing.Ref{Kind: billing.Order, ID: id})
		}
		for _, ref := range refs {
			if f.objects.find(queue[0].Connection, ref) != nil {
				continue
			}
			o, err := f.Object(ctx, queue[0].Connection, ref)
			if err != nil {
				return err
			}
			f.objects.add(&o)
			queue = append(queue, &o)
		}
	}
	return nil
}

// later reports whether a time is after the past moment that is explained.
func (f *file) later(t time.Time) bool { return f.past && t.After(f.at) }
