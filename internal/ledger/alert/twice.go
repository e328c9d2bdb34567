package alert

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// OfSubject returns the alert for a subject who goes on paying for a plan where
// another purchase gives one of its group already. Its Message is empty where there is none.
func OfSubject(subject string, totals entitlement.Totals) store.Alert {
	a := store.Alert{AlertKey: store.AlertKey{Code: PayingTwice, About: subject}, Subject: subject}
	var sentences []string
	for _, plan := range slices.Sorted(maps.Keys(totals.Paid)) {
		paid := totals.Paid[plan]
		if paid.Count < 2 || paid.Renewing == 0 {
			continue
		}
		var names []string
		for _, name := range paid.Named {
			names, a.Mark = append(names, name.Ref), max(a.Mark, name.ID)
		}
		if len(names) < paid.Count {
			names = []string{fmt.Sprintf("%d purchases give it", paid.Count)}
		}
		if !strings.HasPrefix(plan, "group ") {
			plan = "plan " + plan
		}
		sentences = append(sentences, fmt.Sprintf("Subject %q pays for %s more than once: %s.", subject, plan, strings.Join(names, ", ")))
	}
	a.Message = strings.Join(sentences, " ")
	return a
}
