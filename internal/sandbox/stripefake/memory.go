package stripefake

import (
	"encoding/json"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// Memory is how each cancellation was asked for, which decides how it is undone.
func (d *dialect) Memory() json.RawMessage { return books.JSON(d.flagged) }

func (d *dialect) Recall(memory json.RawMessage) error { return json.Unmarshal(memory, &d.flagged) }
