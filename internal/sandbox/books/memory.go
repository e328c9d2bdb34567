package books

import "encoding/json"

// Remembering is a Dialect that knows more than its State holds.
type Remembering interface {
	Memory() json.RawMessage
	// Recall takes what another's Memory returned.
	Recall(json.RawMessage) error
}

// Memory returns what the dialect knows beyond the State, or nil.
func (a *Account) Memory() (memory json.RawMessage) {
	a.Locked(func(d *Desk) {
		if dialect, ok := d.dialect.(Remembering); ok {
			memory = dialect.Memory()
		}
	})
	return memory
}

// Recall has a restored account go on from another's Memory too.
func (a *Account) Recall(memory json.RawMessage) (err error) {
	a.Locked(func(d *Desk) {
		if dialect, ok := d.dialect.(Remembering); ok && memory != nil {
			err = dialect.Recall(memory)
		}
	})
	return err
}

// Acknowledging is a Store that wants each purchase acknowledged, and makes a new one of each change.
type Acknowledging interface {
	// Succession returns the ids that a purchase has had, oldest first, and whether the newest is acknowledged.
	Succession(s State, purchase string) (ids []string, acknowledged bool)
}

// Succession is the dialect's, given the id that Sell returned. There are no ids where it is not Acknowledging.
func (a *Account) Succession(purchase string) (ids []string, acknowledged bool) {
	a.Locked(func(d *Desk) {
		if dialect, ok := d.dialect.(Acknowledging); ok {
			ids, acknowledged = dialect.Succession(d.State, purchase)
		}
	})
	return ids, acknowledged
}
