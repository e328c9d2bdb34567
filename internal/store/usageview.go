package store

import (
	"context"
	"iter"
)

// Use is an Owner with what it has taken and spent, by feature.
type Use struct {
	Owner
	Holders map[string]int64
	Windows map[string]Window
}

// Uses is Owners with their use. It also has those on the default plan whom only a holder or a spending names.
func (v *View) Uses(ctx context.Context) iter.Seq2[Use, error] {
	return walk(func(last Use) ([]Use, error) { return v.usesAfter(ctx, last.Subject) })
}

func (v *View) usesAfter(ctx context.Context, after string) ([]Use, error) {
	// Each part has its own limit, so that a page reads no further than it must.
	const next = `subject > $1 ORDER BY subject LIMIT $2`
	owners, err := v.ownersAfter(ctx, after, `
		SELECT subject FROM (SELECT subject FROM subjects WHERE `+next+`) AS seen
		UNION SELECT subject FROM (SELECT DISTINCT subject FROM holder_counts WHERE `+next+`) AS holding
		UNION SELECT subject FROM (SELECT DISTINCT subject FROM windows WHERE `+next+`) AS spending
		ORDER BY subject LIMIT $2`)
	if err != nil || len(owners) == 0 {
		return nil, err
	}
	type row struct {
		Limit
		Window
	}
	last := owners[len(owners)-1].Subject
	counts, err := many(ctx, v.Queries, func(r *row) []any { return []any{&r.Subject, &r.Feature, &r.Used} },
		`SELECT subject, feature, used FROM holder_counts `+inPage, after, last)
	if err != nil {
		return nil, err
	}
	windows, err := many(ctx, v.Queries, func(r *row) []any { return append(windowFields(&r.Window), &r.Subject, &r.Feature) },
		`SELECT `+windowColumns+`, subject, feature FROM windows `+inPage, after, last)

	held, spent := map[string]map[string]int64{}, map[string]map[string]Window{}
	for _, r := range counts {
		putIn(held, r.Limit, r.Used)
	}
	for _, r := range windows {
		putIn(spent, r.Limit, r.Window)
	}
	uses := make([]Use, len(owners))
	for i, o := range owners {
		uses[i] = Use{Owner: o, Holders: held[o.Subject], Windows: spent[o.Subject]}
	}
	return uses, err
}

func putIn[T any](bySubject map[string]map[string]T, l Limit, v T) {
	if bySubject[l.Subject] == nil {
		bySubject[l.Subject] = map[string]T{}
	}
	bySubject[l.Subject][l.Feature] = v
}
