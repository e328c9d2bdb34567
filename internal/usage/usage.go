// Package usage keeps what the application records: who holds a unit of a limit, what was
// spent of a meter, and licence keys. It stores no balance. What is left follows from those records and from
// the subject's rights, so no billing event has anything to add or reset.
package usage

import (
	"context"
	"errors"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Usage is the holders and meters in a database.
type Usage struct {
	DB     *store.DB
	Ledger *ledger.Ledger
}

// write runs work under a subject's lock, and returns after a durable commit. Work refuses
// only before it has stored anything, so a refusal does not fail the others in a shared commit.
func (u Usage) write(ctx context.Context, subject string, work func(context.Context, *store.Tx, ledger.Rights) error) error {
	var refusal error
	err := u.DB.Share(ctx, func(ctx context.Context, tx *store.Tx) error {
		refusal = nil
		rights, err := u.Ledger.LockRights(ctx, tx, subject)
		if err == nil {
			err = work(ctx, tx, rights)
		}
		if _, refused := errors.AsType[*fault.Error](err); refused {
			refusal, err = err, nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return refusal
}

// checkFeature refuses a feature that is not of the type wanted: "limit" or "meter".
func checkFeature(rights ledger.Rights, name, wanted string) error {
	feature, declared := rights.Catalog.Features[name]
	switch {
	case !declared:
		return ledger.UnknownFeature(name)
	case feature.Type() != wanted:
		return fault.New(fault.Invalid, "wrong_feature_type",
			"%q is a %s, and this needs a %s: a limit has holders, and a meter is spent; see its type under [features]", name, feature.Type(), wanted)
	}
	return nil
}

// idRule is the rule for subjects, which the application's other ids follow too.
const idRule = `1 to 255 bytes of UTF-8 with no control characters, other than "." and ".."`

func validID(id string) bool { return billing.CheckSubject(id) == nil }
