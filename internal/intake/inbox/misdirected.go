package inbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/webhook"
)

// PossibleSenders returns the connections whose kind of signature a request has, and in
// date. That is none for nearly every probe, whose body then need not be read.
func (in *Inbox) PossibleSenders(ctx context.Context, header http.Header) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(in.providers)), func(connection string) bool {
		_, err := in.Verify(ctx, connection, provider.Delivery{Header: header})
		return !errors.Is(err, webhook.ErrNoMatch)
	})
}

// Misdirected raises the alert for a delivery that came to an address which is not its
// connection's. Only a provider can cause it, since the signature has passed.
func (in *Inbox) Misdirected(ctx context.Context, v Verified) error {
	a := alert.About(v.connection, alert.WrongURL, fmt.Sprintf(
		"Deliveries with this connection's signature come to another address than /webhooks/%s, and are turned away.", v.connection))
	return in.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		standing, err := tx.ConnectionAlerts(ctx)
		if err != nil {
			return err
		}
		if a.Mark, err = tx.NewestEvent(ctx, v.connection, 0); err != nil {
			return err
		}
		u := alert.Update{Raise: []store.Alert{a}}
		// The mark does not rise while no event gets in, so it would not end a dismissal.
		if slices.ContainsFunc(standing, func(b store.Alert) bool { return b.AlertKey == a.AlertKey && b.DismissedBy != "" }) {
			u.Set(false, a)
		}
		return u.Apply(ctx, tx)
	})
}
