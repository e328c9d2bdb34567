package polarfake

import (
	"fmt"
	"sort"

	"github.com/google/uuid"
)

// A row is what every stored object starts with. An object keeps its earlier
// selves, from which the lagging replica is served.
type row[T any] struct {
	id         id
	createdAt  instant
	modifiedAt instant // unset until the first update, and subject to faults
	writtenAt  instant // by the true clock
	was        *T
}

func (r *row[T]) head() *row[T] { return r } //nolint:unused // It is called through stored.

// stored is a pointer to a struct that embeds its row.
type stored[T any] interface {
	*T
	head() *row[T]
}

// A table holds one kind of object, in order of creation.
type table[T any, P stored[T]] struct {
	rows []P
	byID map[id]P
}

func (t *table[T, P]) insert(f *Fake, object P) P {
	*object.head() = row[T]{id: f.newID(), createdAt: f.stamp(), writtenAt: f.now}
	if t.byID == nil {
		t.byID = map[id]P{}
	}
	t.rows = append(t.rows, object)
	t.byID[object.head().id] = object
	return object
}

func (t *table[T, P]) find(text string) (P, error) {
	if parsed, err := uuid.Parse(text); err == nil && t.byID[id(parsed)] != nil {
		return t.byID[id(parsed)], nil
	}
	return nil, fmt.Errorf("%w: no %T has the id %q", ErrNotFound, *new(T), text)
}

// act runs an action on the object with the given id.
func (t *table[T, P]) act(f *Fake, text string, action func(P) error) error {
	return f.act(func() error {
		object, err := t.find(text)
		if err != nil {
			return err
		}
		return action(object)
	})
}

// existing returns the rows that had been created by the given moment.
func (t *table[T, P]) existing(at instant) []P {
	return t.rows[:sort.Search(len(t.rows), func(i int) bool { return asOf(t.rows[i], at) == nil })]
}

// asOf returns the object as it was at the given moment, or nil if it did not
// exist yet.
func asOf[T any, P stored[T]](object P, at instant) P {
	for object != nil && object.head().writtenAt > at {
		object = object.head().was
	}
	return object
}

// touch begins an update. Call it before changing any field.
func touch[T any, P stored[T]](f *Fake, object P) {
	remember(f, object)
	if at := f.stamp(); !f.faults.keepVersion {
		object.head().modifiedAt = at.add(f.faults.skew)
	}
}

// remember is touch for an update that leaves modified_at alone.
func remember[T any, P stored[T]](f *Fake, object P) {
	// No replica can stop between two writes of one moment, so those keep no copy.
	if r := object.head(); r.writtenAt != f.now {
		earlier := *object
		r.was, r.writtenAt = &earlier, f.now
	}
}

// stamp returns the time of a write: now, or just after the last write if the
// clock has not moved since.
func (f *Fake) stamp() instant {
	f.stamped = max(f.stamped+1, f.now)
	return f.stamped
}

func snapshotOne[T any, P stored[T], S any](f *Fake, t *table[T, P], text string, snapshot func(P) S) (S, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	object, err := t.find(text)
	if err != nil {
		return *new(S), err
	}
	return snapshot(object), nil
}

func snapshotAll[T any, P stored[T], S any](f *Fake, t *table[T, P], snapshot func(P) S) []S {
	f.mu.Lock()
	defer f.mu.Unlock()
	all := make([]S, len(t.rows))
	for i, object := range t.rows {
		all[i] = snapshot(object)
	}
	return all
}
