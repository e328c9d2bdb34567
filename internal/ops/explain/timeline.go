package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// latest keeps the latest moments that it is given, and counts the others.
type latest struct {
	moments []Moment
	omitted int
}

func (l *latest) add(m Moment) {
	l.moments = append(l.moments, m)
	if len(l.moments) == 2*maxMoments {
		l.trim()
	}
}

// trim leaves the moments in order of time, and those of one instant as they were given.
func (l *latest) trim() {
	slices.SortStableFunc(l.moments, func(a, b Moment) int { return a.At.Compare(b.At) })
	excess := max(0, len(l.moments)-maxMoments)
	l.moments, l.omitted = slices.Delete(l.moments, 0, excess), l.omitted+excess
}

// timeline returns what happened up to the file's moment, oldest first. Of one
// instant, causes come before the changes that they brought. It also returns the objects
// as they stood then.
func (f *file) timeline(ctx context.Context) (l latest, standing objects, err error) {
	l.moments = []Moment{}
	add := func(m Moment) {
		if !f.later(m.At) {
			l.add(m)
		}
	}
	told, written := map[int64]bool{}, map[int64]bool{}
	standing = f.relive(func(s step) {
		written[s.At.UnixMicro()] = true
		m := Moment{At: s.At, Source: s.Source}
		if f.tell(&m, s) {
			add(f.ofEvent(m, s.EventID))
			told[s.EventID] = told[s.EventID] || s.Source == store.FromEvent
		}
	})
	if !f.past {
		standing = f.objects
	}
	for _, id := range slices.Sorted(maps.Keys(f.events)) {
		if !f.elsewhere[id] {
			f.deliveries(f.events[id], told[id], add)
		}
	}
	// History makes way for the changes, which may be as many.
	f.entries = nil
	changes, err := f.Changes(ctx, f.subject)
	changed(changes, written, add)
	if err == nil {
		err = f.gatherKeys(ctx, &l, standing)
	}
	l.trim()
	return l, standing, err
}

func (f *file) ofEvent(m Moment, id int64) Moment {
	m.Event, m.EventProviderID = ids.Event.Format(id), f.events[id].ProviderID
	return m
}

func typeOf(e store.Event) string { return cmp.Or(e.Type, "an event") }

// deliveries tells what history does not: an event that wrote nothing, one that
// is unfinished, and repeats.
func (f *file) deliveries(e store.Event, told bool, tell func(Moment)) {
	add := func(at time.Time, source store.Source, result, format string, args ...any) {
		tell(f.ofEvent(Moment{At: at, Source: source, Text: fmt.Sprintf(format, args...), Result: result}, e.ID))
	}
	sent := func(result string) { add(e.ReceivedAt, store.FromEvent, result, "The provider sent %s.", typeOf(e)) }
	e.Error = fault.Plain(e.Error)
	switch {
	case told && e.Error != "" && !f.past:
		add(f.at, store.FromRead, "Nothing changed: "+e.Error, "The read that %s asked for has not succeeded yet.", typeOf(e))
	case told:
	case e.State == store.Ignored:
		sent("Nothing changed: " + strings.TrimSuffix(e.Note, ".") + ".")
	case e.State == store.Abandoned && !f.later(e.AbandonedAt):
		sent("It could not be applied, and is no longer tried: " + e.Error)
	case !e.State.Finished():
		sent("It could not be applied, and will be tried again: " + e.Error)
	case f.later(e.ProcessedAt):
		sent("It had not been applied yet.")
	default:
		sent("Nothing changed: it told nothing new.")
	}
	if e.Repeats == 1 {
		add(e.RepeatedAt, store.FromEvent, "Nothing changed: a repeat.", "The provider sent the same %s again.", cmp.Or(e.Type, "event"))
	} else if e.Repeats > 1 {
		add(e.RepeatedAt, store.FromEvent, "Nothing changed: repeats.", "The provider had sent the same %s %d more times.", cmp.Or(e.Type, "event"), e.Repeats)
	}
}

// cause names what no line before a change explains. Any write may be the one to
// record what the catalog or the clock brought about.
func cause(c, before store.Change, written bool) string {
	switch {
	case written && c.Source != store.FromClock && c.Source != store.FromCatalog:
	case c.Source == store.FromCatalog || c.Source != store.FromClock && c.Revision != before.Revision:
		return "The entitlements changed, under an edited catalog."
	case c.Source != store.FromOperator:
		return "The entitlements changed, since a set end had come."
	}
	return "The entitlements changed."
}

// changed tells each recorded change against the one before. written has the moments of history's entries.
func changed(changes []store.Change, written map[int64]bool, tell func(Moment)) {
	var before entitlement.Entitlements
	for i, c := range changes {
		after, err := c.Decode()
		m := Moment{At: c.At, Source: c.Source, Text: cause(c, changes[max(i-1, 0)], written[c.At.UnixMicro()]), Changed: true, Version: c.Version}
		var parts []string
		if before.Version == 0 {
			m.Text, parts = "The entitlements were first recorded.", []string{plans(after.Plans)}
		} else if !slices.Equal(before.Plans, after.Plans) {
			parts = []string{fmt.Sprintf("from %s to %s", plans(before.Plans), plans(after.Plans))}
		}
		for _, name := range slices.Sorted(maps.Keys(after.Features)) {
			was, had := before.Features[name]
			if now := valueWithEnd(after.Features[name]); !had {
				parts = append(parts, name+" "+now)
			} else if valueWithEnd(was) != now {
				parts = append(parts, fmt.Sprintf("%s from %s to %s", name, valueWithEnd(was), now))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(before.Features)) {
			if _, stays := after.Features[name]; !stays {
				parts = append(parts, name+" removed")
			}
		}
		switch {
		case err != nil:
			m.Result = "Their record cannot be read: " + err.Error()
		case len(parts) == 0:
			m.Text, m.Changed = "The same entitlements were given a new version.", false
		case slices.Equal(before.Plans, after.Plans) && before.Version != 0:
			m.Result = "Now: " + strings.Join(parts, "; ") + "."
		default:
			m.Result = sentence(strings.Join(parts, "; ")) + "."
		}
		tell(m)
		before = after
	}
}
