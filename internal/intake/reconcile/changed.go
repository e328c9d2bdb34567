package reconcile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/pricing"
)

// changed says what differs between two states of an object, besides the status.
func changed(was, is billing.State) string {
	if was.Status == "" {
		return ""
	}
	var parts []string
	compare := func(what, before, after string) {
		if before != after {
			parts = append(parts, fmt.Sprintf("%s was %s, is %s", what, before, after))
		}
	}
	sameProducts := slices.EqualFunc(was.Items, is.Items, func(a, b billing.Item) bool { return a.ID() == b.ID() })
	if sameProducts && len(is.Items) == 1 {
		compare("quantity", fmt.Sprint(was.Items[0].Quantity), fmt.Sprint(is.Items[0].Quantity))
	} else {
		compare("product", products(was), products(is))
	}
	compare("period end", date(was.PeriodEnd), date(is.PeriodEnd))
	compare("end", date(was.EndsAt), date(is.EndsAt))
	compare("pause", date(was.PausesAt), date(is.PausesAt))
	currency := strings.ToUpper(is.Money.Currency)
	compare("refunded", pricing.Format(was.Refunded, currency), pricing.Format(is.Refunded, currency))
	if len(parts) == 0 && was.Status == is.Status {
		return "other details, such as an amount or a start date"
	}
	return strings.Join(parts, "; ")
}

func products(s billing.State) string {
	if len(s.Items) == 0 {
		return "not known"
	}
	var names []string
	for _, item := range s.Items {
		names = append(names, fmt.Sprintf("%s × %d", item.ID(), item.Quantity))
	}
	return strings.Join(names, " + ")
}

func date(t time.Time) string {
	if t.IsZero() {
		return "not set"
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}
