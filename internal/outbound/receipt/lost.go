package receipt

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// firstPause is how long a purchase waits after its first lost key. Each further one doubles
	// that, so a stranger who never stops asking causes 16 mails in the first year.
	firstPause = 15 * time.Minute
	// maxDoublings keeps the pause within what a Duration holds.
	maxDoublings = 20
	// maxCustomers bounds those who share an address. Some providers make one for each purchase.
	maxCustomers = 1000
)

// QueueLostKeys queues a new key for each licensed purchase that was made under an address. It
// stores nothing for any other address, and an erased buyer has none.
func (s Receipts) QueueLostKeys(ctx context.Context, l *ledger.Ledger, email string) error {
	revision, err := l.Catalog(ctx)
	if err != nil {
		return err
	}
	customers, err := s.DB.CustomersByEmail(ctx, email, maxCustomers)
	for i := 0; i < len(customers) && err == nil; i++ {
		var objects []store.Object
		objects, err = s.DB.ObjectsOfCustomer(ctx, customers[i].Connection, customers[i].ID)
		for j := 0; j < len(objects) && err == nil; j++ {
			if keyable(revision, &objects[j]) {
				err = s.queueLostKey(ctx, &objects[j])
			}
		}
	}
	return err
}

// queueLostKey needs no lock: requests that race ask for the same number, and one row comes of it.
func (s Receipts) queueLostKey(ctx context.Context, o *store.Object) error {
	mails, err := s.DB.KeyMails(ctx, o.ID)
	if err != nil {
		return err
	}
	next := int64(1)
	for _, m := range mails {
		underWay := m.State == store.Queued || m.State == store.Sending
		if underWay || m.Request > 0 && s.DB.Now().Sub(m.CreatedAt) < firstPause<<min(m.Request-1, maxDoublings) {
			return nil
		}
		next = max(next, m.Request+1)
	}
	return s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.QueueKeyMail(ctx, o, next) })
}
