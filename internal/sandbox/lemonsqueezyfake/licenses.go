package lemonsqueezyfake

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// Store is an account that has licence keys too, which the neutral books know nothing of.
type Store struct {
	*books.Account
	dialect *dialect
}

// New returns a store with no customers.
func New(opts books.Options) Store {
	d := &dialect{notes: map[int][]note{}}
	return Store{books.New(d, opts), d}
}

// Key is a licence key.
type Key struct {
	// Limit is zero for any number of instances.
	Limit     int
	ExpiresAt time.Time
	Disabled  bool
	// Live and StoreID make one that a careless API lists with the test store's own.
	Live    bool
	StoreID int

	// AddKey sets these.
	ID      int
	Text    string
	payment books.Payment
	dated   dated
	used    int
}

type instance struct {
	KeyID      int    `json:"license_key_id"`
	Identifier string `json:"identifier"`
	Name       string `json:"name"`
	dated
}

// AddKey gives a key to the newest order, and returns it with its event.
func (s Store) AddKey(k Key) (_ Key, created books.Event) {
	s.Locked(func(d *books.Desk) {
		for _, p := range slices.Backward(d.Payments) {
			if p.Checkout.N != 0 {
				k.payment = p
				break
			}
		}
		k.ID, k.dated = len(s.dialect.keys)+1, dated{stamp(d.Now), stamp(d.Now)}
		k.Text = fmt.Sprintf("5ec2e7a1-b3d9-4c6f-8e07-%012x", 0xfacade000000+k.ID)
		s.dialect.keys = append(s.dialect.keys, k)
		created = event("license_key_created", k.ID, k.show(d.Now), k.payment.Metadata)
	})
	return k, created
}

// SetDisabled disables a key or enables it again, and returns the event.
func (s Store) SetDisabled(id int, disabled bool) (changed books.Event) {
	s.Locked(func(d *books.Desk) {
		k := &s.dialect.keys[id-1]
		k.Disabled, k.dated.UpdatedAt = disabled, stamp(d.Now)
		changed = event("license_key_updated", k.ID, k.show(d.Now), k.payment.Metadata)
	})
	return changed
}

// Activate adds an instance to a key, whatever its limit, and returns the id that the program holds.
func (s Store) Activate(id int, name string) (identifier string) {
	s.Locked(func(d *books.Desk) {
		identifier = uuid(len(s.dialect.instances) + 1)
		s.dialect.instances = append(s.dialect.instances, instance{id, identifier, name, dated{stamp(d.Now), stamp(d.Now)}})
		s.dialect.keys[id-1].used++
	})
	return identifier
}

func (d *dialect) keyRows(now time.Time) (rows []row) {
	for i := range d.keys {
		rows = append(rows, row{i + 1, func() resource { return d.keys[i].show(now) }})
	}
	return rows
}

func (d *dialect) instanceRows() (rows []row) {
	for i := range d.instances {
		rows = append(rows, row{i + 1, func() resource { return wrap("license-key-instances", i+1, d.instances[i], "license-key") }})
	}
	return rows
}

func (k Key) show(now time.Time) resource {
	status, disabled := "inactive", 0
	switch {
	case k.Disabled:
		status, disabled = "disabled", 1
	case !k.ExpiresAt.IsZero() && !k.ExpiresAt.After(now):
		status = "expired"
	case k.used > 0:
		status = "active"
	}
	p := k.payment
	s := saleOf(p.Record, p.Customer, status, nil)
	s.StoreID, s.TestMode, s.dated = cmp.Or(k.StoreID, storeID), !k.Live, k.dated
	return wrap("license-keys", k.ID, struct {
		sale
		OrderID     int    `json:"order_id"`
		OrderItemID int    `json:"order_item_id"`
		ProductID   int    `json:"product_id"`
		Key         string `json:"key"`
		KeyShort    string `json:"key_short"`
		Limit       *int   `json:"activation_limit"`
		Instances   int    `json:"instances_count"`
		Disabled    int    `json:"disabled"`
		ExpiresAt   stamp  `json:"expires_at"`
	}{
		s, orderBase + p.N, p.N, productID(p.Items[0].Product), k.Text, "XXXX-" + k.Text[len(k.Text)-12:], books.OrNull(k.Limit), k.used, disabled, stamp(k.ExpiresAt),
	}, "store", "customer", "order", "order-item", "product", "license-key-instances")
}
