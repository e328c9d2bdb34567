package appstorefake

import (
	"encoding/json"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// remembered is a notification with the parts that its JSON leaves out until they are signed.
type remembered struct {
	Notification Notification
	Transaction  *Transaction
	Renewal      *Renewal
}

// Memory is the history of notifications, from which Paidup recovers those that it missed.
func (d *dialect) Memory() json.RawMessage {
	history := make([]remembered, len(d.history))
	for i, n := range d.history {
		history[i] = remembered{n, n.Transaction, n.Renewal}
	}
	return books.JSON(history)
}

func (d *dialect) Recall(memory json.RawMessage) error {
	var history []remembered
	err := json.Unmarshal(memory, &history)
	for _, r := range history {
		r.Notification.Transaction, r.Notification.Renewal = r.Transaction, r.Renewal
		d.history = append(d.history, r.Notification)
	}
	return err
}
