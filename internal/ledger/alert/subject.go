package alert

import (
	"cmp"
	"context"
	"slices"

	"github.com/paidup-dev/paidup/internal/store"
)

// Concerning returns the open alerts about a subject, which may be "", or about some objects,
// oldest first.
func (s Alerts) Concerning(ctx context.Context, subject string, objects []*store.Object) ([]Alert, error) {
	now := s.DB.Now()
	found, err := s.DB.OpenAlertsOfSubject(ctx, now, subject)
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		for code := range o.Alerts {
			a, err := s.DB.AlertByKey(ctx, KeyOf(o, code))
			if err != nil {
				return nil, err
			}
			if a.Open(now) && a.Subject == "" {
				found = append(found, a)
			}
		}
	}
	slices.SortFunc(found, func(a, b store.Alert) int { return cmp.Compare(a.ID, b.ID) })
	var shown []Alert
	for _, a := range found {
		shown = append(shown, show(a))
	}
	return shown, nil
}
