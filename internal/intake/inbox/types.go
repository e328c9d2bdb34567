package inbox

import (
	"context"
	"slices"
)

// Types returns the types of the stored events, in order.
func (in *Inbox) Types(ctx context.Context) ([]string, error) {
	kinds, err := in.db.EventKinds(ctx)
	var types []string
	for _, k := range kinds {
		if k.Type != "" {
			types = append(types, k.Type)
		}
	}
	return slices.Compact(types), err
}
