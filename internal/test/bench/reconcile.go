package bench

import (
	"fmt"
	"net/http/httptest"
	"strconv"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// reconcile imports accounts of two sizes, in which each subscription has its own
// customer and one order.
func (r *run) reconcile(e engine) {
	r.printf("\npaidup reconcile, %s", e.name)
	tenth := r.importAccount(e, r.Subjects/10)
	r.judge("× the time for a tenth", spread{r.importAccount(e, r.Subjects) / tenth}, target{})
}

// importAccount returns the mean time of an import into a new database.
func (r *run) importAccount(e engine, subscriptions int) (seconds float64) {
	polar := polarfake.New(books.Options{})
	polar.DisableEndpoint()
	for i := range subscriptions {
		_, err := polar.Sell(books.Sale{Items: books.Monthly.Times(5), ExternalID: "org_" + strconv.Itoa(i)})
		r.must(err)
	}
	api := httptest.NewServer(polar)
	defer api.Close()
	settings := fmt.Sprintf("api_token = %q\napi_url = %q\napi_requests_per_minute = 10_000_000\n", polar.Setup().Token, api.URL)

	return r.repeat(fmt.Sprint(subscriptions, " subscriptions"), func() cost {
		var runs ids.Page[reconcile.Run]
		u := r.runPaidup(e.empty(r), settings, 0, &runs, "reconcile", "--connection", "polar")
		if got := runs.Items[0].Changes; got != int64(subscriptions) {
			r.Fatalf("%d subjects got access, want %d", got, subscriptions)
		}
		return u
	})
}
