package googleplayfake

import (
	"encoding/json"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// memory is what the dialect knows beyond the books, and keeps from one run to the next.
type memory struct {
	// Last holds each subscription as its latest occurrence left it. It and Successions are by N.
	Last        map[int]books.Subscription
	Successions map[int][]succession
	// Acknowledged is by purchase token.
	Acknowledged map[string]acknowledgement
}

func (d *dialect) Memory() json.RawMessage { return books.JSON(d.memory) }

func (d *dialect) Recall(saved json.RawMessage) error { return json.Unmarshal(saved, &d.memory) }
