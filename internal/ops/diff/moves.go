package diff

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// moves are the purchases that an edit of license gives to other subjects. The zero value has none.
type moves struct {
	ids map[int64]bool
	// from and to hold them by their owner under each catalog, where "" is none.
	from, to map[string][]*ledger.Move
}

func findMoves(ctx context.Context, view *store.View, before, after *entitlement.Catalog) (moves, error) {
	all := moves{ids: map[int64]bool{}, from: map[string][]*ledger.Move{}, to: map[string][]*ledger.Move{}}
	err := ledger.Moves(ctx, view.Queries, before, after, func(m ledger.Move) {
		all.ids[m.ID], all.from[m.From], all.to[m.To] = true, append(all.from[m.From], &m), append(all.to[m.To], &m)
	})
	return all, err
}

// before and after return a subject with the purchases that it has under each catalog.
func (all moves) before(h store.Owner) store.Owner { return all.with(h, all.from[h.Subject]) }
func (all moves) after(h store.Owner) store.Owner  { return all.with(h, all.to[h.Subject]) }

func (all moves) with(h store.Owner, own []*ledger.Move) store.Owner {
	if len(all.ids) == 0 {
		return h
	}
	h.Objects = slices.DeleteFunc(slices.Clone(h.Objects), func(o store.Object) bool { return all.ids[o.ID] })
	for _, m := range own {
		h.Objects = append(h.Objects, m.Object)
	}
	slices.SortFunc(h.Objects, func(a, b store.Object) int { return cmp.Compare(a.ID, b.ID) })
	return h
}

// withNewOwners adds to a walk, in its order, the subjects whom only a move would bring about.
func withNewOwners[T any](all moves, walk iter.Seq2[T, error], subjectOf func(T) string, blank func(store.Owner) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		waiting := slices.DeleteFunc(slices.Sorted(maps.Keys(all.to)), func(subject string) bool { return subject == "" })
		for next, err := range walk {
			for ; err == nil && len(waiting) > 0 && waiting[0] <= subjectOf(next); waiting = waiting[1:] {
				if waiting[0] != subjectOf(next) && !yield(blank(store.Owner{Subject: waiting[0]}), nil) {
					return
				}
			}
			if !yield(next, err) {
				return
			}
		}
		for _, subject := range waiting {
			if !yield(blank(store.Owner{Subject: subject}), nil) {
				return
			}
		}
	}
}

// moveNotes names the running purchases that a subject would give up or get.
func (r *run) moveNotes(subject string) (notes []string) {
	for _, m := range slices.Concat(r.moves.from[subject], r.moves.to[subject]) {
		id := ids.Purchase.Format(m.ID)
		switch {
		case !r.running(&m.Object):
		case m.To == "":
			notes = append(notes, id+" would have no subject, since its plan would not be licensed")
		case m.From == "":
			notes = append(notes, id+" has no subject now")
		case m.From == subject:
			notes = append(notes, fmt.Sprintf("%s would move to %s, by the edit of license", id, m.To))
		default:
			notes = append(notes, fmt.Sprintf("%s would come from %s", id, m.From))
		}
	}
	return notes
}

func (r *run) countMoves() {
	for to, moved := range r.moves.to {
		for _, m := range moved {
			if !r.running(&m.Object) {
				continue
			}
			r.summary.Catalog.Moved++
			if to == "" {
				r.summary.Unowned++
			}
		}
	}
}

// running reports whether an object is a purchase that would give access on the second side.
func (r *run) running(o *store.Object) bool {
	return r.After().Connections[o.Connection].Runs(&o.Object, r.now)
}
