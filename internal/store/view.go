package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// viewPage is how many subjects, or objects, a walk holds at once.
const viewPage = 500

// View is a database at one moment, through a connection that cannot write.
type View struct {
	Queries
	// Now is that moment, by the database's clock.
	Now time.Time
}

// Inspect runs work on a view, which holds up no writer. Unlike Open, it neither
// creates a database nor migrates one.
func Inspect(ctx context.Context, database string, work func(*View) error) (err error) {
	e, err := openUnmigrated(ctx, database)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.close()) }()
	if err := checkCurrent(ctx, e); err != nil {
		return err
	}
	db := &DB{engine: e, now: e.now}
	tx, err := db.beginSnapshot(ctx)
	if err != nil {
		return err
	}
	// Nothing was written, so nothing can fail to be undone.
	defer func() { _ = tx.Rollback() }()
	clock, err := on(tx).Clock(ctx)
	if err != nil {
		return err
	}
	return work(&View{Queries: on(tx), Now: db.RealNow().Add(clock.Ahead)})
}

func checkCurrent(ctx context.Context, e engine) error {
	stored, err := schemaVersion(ctx, on(e.reader()))
	if known := NewestSchema(); err == nil && stored != known {
		err = fmt.Errorf("the database has schema version %d, and this release has %d; use the release that serves it, or upgrade the server first", stored, known)
	}
	return err
}

// Owner is a subject with all that can give it anything.
type Owner struct {
	Subject string
	Objects []Object
	// Grants leaves out the revoked ones.
	Grants []entitlement.Grant
}

// Owners walks every subject ever seen, in the order of their bytes.
func (v *View) Owners(ctx context.Context) iter.Seq2[Owner, error] {
	return walk(func(last Owner) ([]Owner, error) {
		return v.ownersAfter(ctx, last.Subject, `SELECT subject FROM subjects WHERE subject > $1 ORDER BY subject LIMIT $2`)
	})
}

const inPage = `WHERE subject > $1 AND subject <= $2`

// ownersAfter loads the page of subjects that a query names.
func (v *View) ownersAfter(ctx context.Context, after, subjects string) ([]Owner, error) {
	owners, err := many(ctx, v.Queries, func(o *Owner) []any { return []any{&o.Subject} }, subjects, after, viewPage)
	if len(owners) == 0 {
		return nil, err
	}
	last := owners[len(owners)-1].Subject
	objects, err := many(ctx, v.Queries, objectFields, selectObjects+inPage+` ORDER BY subject, id`, after, last)
	if err != nil {
		return nil, err
	}
	grants, err := many(ctx, v.Queries, grantFields, selectGrants+inPage+` AND revoked_at IS NULL`, after, last)

	owned, granted := map[string][]Object{}, map[string][]entitlement.Grant{}
	for _, o := range objects {
		owned[o.Subject] = append(owned[o.Subject], o)
	}
	for _, g := range grants {
		granted[g.Subject] = append(granted[g.Subject], g.Grant)
	}
	for i, o := range owners {
		owners[i].Objects, owners[i].Grants = owned[o.Subject], granted[o.Subject]
	}
	return owners, err
}

// Unowned walks the objects that may be purchases and have no subject.
func (q Queries) Unowned(ctx context.Context) iter.Seq2[Object, error] {
	return walk(func(last Object) ([]Object, error) {
		return many(ctx, q, objectFields,
			selectObjects+`WHERE subject IS NULL AND revision IS NOT NULL AND id > $1 ORDER BY id LIMIT $2`, last.ID, viewPage)
	})
}
