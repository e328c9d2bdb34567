package explain

import (
	"context"
	"fmt"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// devices returns the oldest holders of the limit that licence keys use.
func (x Explainer) devices(ctx context.Context, f *file, counted []HoldersAccount) ([]usage.Holder, error) {
	if !slices.ContainsFunc(counted, func(h HoldersAccount) bool { return h.Feature == x.Devices }) || f.catalog.Features[x.Devices].Type() != entitlement.LimitType {
		return nil, nil
	}
	devices, err := usage.Usage{DB: x.DB, Ledger: x.Ledger}.Holders(ctx, store.Limit{Subject: f.subject, Feature: x.Devices}, "", maxKeys)
	return devices.Items, err
}

func deviceLine(d usage.Holder) string {
	name, state, seen := d.ID, "inactive", "No key has been used on it."
	if d.Label != "" {
		name += " (" + d.Label + ")"
	}
	if d.Active {
		state = "active"
	}
	if !d.SeenAt.IsZero() {
		seen = fmt.Sprintf("It was last seen within a day of %s.", when(d.SeenAt))
	}
	return fmt.Sprintf("%s: %s, added on %s. %s", name, state, when(d.Since), seen)
}
