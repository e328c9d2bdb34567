package scenario

import (
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestOnlyARunningStoreSubscriptionComesBeforeTheWebsPortal(t *testing.T) {
	t.Parallel()
	w := apptest.NewWith(t, storetest.SQLite(t), []books.Maker{fakes.Web[0], fakes.Stores[0]}, apptest.WithToken)
	web, app := w.Shop(0), w.Shop(1)
	twice, _ := web.Sold("twice", books.Solo, 1)
	app.Sold("twice", books.Solo, 1)
	once, _ := web.Sold("once", books.Lifetime, 1)
	app.Sold("once", books.Lifetime, 1)
	app.Sold("moved", books.Solo, 1)
	web.Sold("moved", books.Lifetime, 1)
	w.Settle()
	// That confirms who the payers are.
	w.Assign(twice, "twice")
	w.Assign(once, "once")
	for subject, refusal := range map[string]string{"twice": "", "once": "", "moved": "managed_by_store"} {
		a := w.Admin(http.MethodPost, "/v1/portal-sessions", `{"subject":"`+subject+`"}`)
		if refusal == "" && a.Status != http.StatusCreated || refusal != "" && a.Field("code") != refusal {
			t.Errorf("%s got %d %s, want the refusal %q", subject, a.Status, a.Body, refusal)
		}
	}
}
