package stripe_test

import (
	"net/http"
	"testing"

	pt "github.com/paidup-dev/paidup/internal/sandbox/providertest"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestARepeatedChangeIsNotMadeAgainNorBelieved(t *testing.T) {
	t.Parallel()
	s := apptest.NewWith(t, storetest.SQLite(t), []pt.Maker{stripefake.Account}, apptest.WithToken).Shop(0)
	s.Sold("acme", pt.Monthly, 5)
	change := func(key, body string) apptest.Answer {
		r := s.Request(apptest.AdminKey, http.MethodPatch, "/v1/subjects/acme/subscription", body)
		r.Header.Set("Idempotency-Key", key)
		return s.Do(r)
	}
	change("first", `{"quantity":6}`)
	change("second", `{"quantity":9}`)
	apptest.Want(t, "a late repeat", change("first", `{"quantity":6}`).Status, http.StatusOK)
	s.WantSeats("acme", 9)
	apptest.Want(t, "another change", change("first", `{"quantity":7}`).Field("code"), "idempotency_key_reused")
}
