package explain

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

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
