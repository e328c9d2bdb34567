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
