package scenario

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func orderBy(b buyer, email string) event {
	return b.order("order.paid", t1, fields{"customer": b.customer(fields{"email": email})})
}

// hugeEmail is too long for an entry in a PostgreSQL index, even compressed.
func hugeEmail() string {
	var local strings.Builder
	for local.Len() < 2800 {
		local.WriteString(rand.Text())
	}
	return local.String() + "@example.com"
}

func TestAHugeEmailFailsNoEvent(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		want(t, "outcome", w.Deliver(orderBy("acme", hugeEmail())), "processed")
		w.WantSeats("acme", 25)
	})
}

func TestADatabaseThatHoldsAHugeEmailCanBeCloned(t *testing.T) {
	t.Parallel()
	target, w := storetest.Postgres(t), apptest.New(t, storetest.SQLite(t))
	w.Deliver(orderBy("acme", "acme@example.com"))
	storetest.Exec(t, w.Config.Database, `UPDATE customers SET email = '`+hugeEmail()+`'`)
	_, err := archive.Clone(t.Context(), w.Config.Database, target, func(string, int64) {})
	w.Must(err)
}

func TestAnEmailIsFoundInAnyLetterCase(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(
			orderBy("ada", "Ada@example.com"), orderBy("jurgen", "JÜrgen@münchen.example"), orderBy("jorgen", "jörgen@münchen.example"),
			orderBy("olga", "Ольга@пример.example"),
		)
		for typed, subjects := range map[string]string{
			"aDA@EXAMPLE.com": "[ada]", "jürGEN@MÜNCHEN.example": "[jurgen]", "оЛЬГА@ПРИМЕР.EXAMPLE": "[olga]",
			"jü": "[]", "ada@example": "[]",
		} {
			var got []string
			for _, m := range apptest.Get[ids.Page[explain.Match]](w, "/v1/search?q="+url.QueryEscape(typed)).Items {
				got = append(got, m.Subject)
			}
			want(t, typed, fmt.Sprint(got), subjects)
		}
	})
}
