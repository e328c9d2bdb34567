package explain

import (
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// HoldersAccount counts the holders of one limit.
type HoldersAccount struct {
	Feature string `json:"feature"`
	Used    int64  `json:"used" doc:"All holders, active or not."`
	Active  int64  `json:"active" doc:"How many of them, the oldest, the limit has room for."`
	Text    string `json:"text"`
}

// holders reads only their counts, so a large team costs no more than a small one.
func (f *file) holders(ctx context.Context, totals entitlement.Totals) (accounts []HoldersAccount, err error) {
	counts, err := f.HolderCounts(ctx, f.subject)
	for _, c := range counts {
		a := HoldersAccount{Feature: c.Feature, Used: c.Used, Active: c.Used}
		var text string
		switch allowed := f.catalog.EntitleTo(totals, c.Feature); {
		case f.catalog.Features[c.Feature].Type() != entitlement.LimitType:
			a.Active, text = 0, "The catalog no longer has this limit. They are kept, and count again if it returns."
		case allowed.Unlimited:
			text = "There is no limit, so all are active."
		case c.Used < *allowed.Limit:
			text = fmt.Sprintf("The limit is %d, so all are active, with room for %d more.", *allowed.Limit, *allowed.Limit-c.Used)
		case c.Used == *allowed.Limit:
			text = fmt.Sprintf("The limit is %d, so all are active, and a newcomer is refused.", *allowed.Limit)
		default:
			a.Active = *allowed.Limit
			text = fmt.Sprintf("The limit is %d: %d active, oldest first, and %d inactive. Inactive holders wait until there is room, and a newcomer is refused.",
				a.Active, a.Active, c.Used-a.Active)
		}
		a.Text = count(c.Used, "holder") + ". " + text
		accounts = append(accounts, a)
	}
	return accounts, err
}
