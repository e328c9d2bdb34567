package console

import (
	"context"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/owners"
)

// suggestions holds, by alert, what may lead to the owner of a purchase that has none.
func (c *console) suggestions(ctx context.Context, alerts []alert.Alert) (map[string]owners.Suggestion, error) {
	found := map[string]owners.Suggestion{}
	for _, a := range alerts {
		if a.Code != alert.NoSubject {
			continue
		}
		s, err := c.Owners.Suggest(ctx, a.Purchase)
		if err != nil {
			return nil, err
		}
		found[a.ID] = s
	}
	return found, nil
}
