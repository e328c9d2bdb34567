package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestSubjectsAreListedAndFiltered(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.get("subjects").shows("Nobody yet")
		sell(o.World, books.Customer{ExternalID: "acme", Email: "a@example.com"})
		o.get("subjects?status=paying&plan=team").shows("acme Active team $15.00").press("acme").shows("Gives access")
		o.get("subjects?plan=solo").shows("No subject matches")
		o.get("subjects?status=rich").want(http.StatusUnprocessableEntity, "use one of paying")
	})
}

func TestTheChartLeavesUnknownDaysBlank(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.get("stats").shows("Nothing is recorded yet")
		sell(o.World, books.Customer{ExternalID: "acme", Email: "a@example.com"})
		o.Pass(time.Minute)
		o.Pass(2 * apptest.Day)
		o.get("stats").shows("Paying 1", "Recorded since 2 Nov 2026", "2 Nov, $15", "3 Nov, not recorded", "4 Nov 2026 1 0 $15.00 2 Nov 2026").
			press("12 months").shows("1 Jan, not recorded").press("New").shows("acme Active")
	})
}
