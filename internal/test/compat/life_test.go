package compat

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const pushSecret = "whsec_cmVjb3JkZWQtcHVzaC1zZWNyZXQtMDAwMDAwMDAwMDA="

// start opens a database with every provider, and with a target that is down.
func start(t *testing.T, database string, options ...apptest.Option) *apptest.World {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(down.Close)
	withTarget := func(w *apptest.World) {
		w.Config.Pushes = map[string]config.Push{"licensing": {URL: down.URL, Secrets: []string{pushSecret}}}
	}
	return apptest.NewWith(t, database, fakes.All, slices.Concat([]apptest.Option{withTarget}, options, []apptest.Option{apptest.WithToken, apptest.WithReceipts})...)
}

// live leaves every kind of row, and work that is unfinished. It returns the subjects,
// and an event that is finished.
func live(t *testing.T, w *apptest.World) (subjects []string, finished books.Event) {
	for i, a := range w.Accounts {
		s := w.Shop(i)
		subjects = append(subjects, a.Name+"/leaver", a.Name+"/refunded", a.Name+"/disputed", a.Name+"/assigned")
		of := subjects[len(subjects)-4:]
		subscription, events := s.Sold(of[0], books.Monthly, 10)
		refunded, _ := s.Sold(of[1], books.Lifetime, 5)
		disputed, _ := s.Sold(of[2], books.Lifetime, 6)
		s.Sold("mistaken/"+a.Name, books.Yearly, 7)
		s.Settle()
		later := slices.Concat(s.Act(books.Cancel, subscription), s.Act(books.Refund, refunded))
		if s.Can(books.LoseDispute) {
			later = slices.Concat(later, s.Act(books.OpenDispute, disputed), s.Act(books.LoseDispute, disputed))
		}
		s.Send(later...)
		s.Assign(s.Subject("mistaken/" + a.Name).Purchases[0].ID, of[3])
		if i == 0 {
			finished = events[0]
		}
		s.Settle()
	}
	apptest.Call[json.RawMessage](w, http.MethodPost, "/v1/checkouts", `{"subject":"browsing","plan":"solo","offer":"monthly","connection":"polar"}`)
	apptest.Call[json.RawMessage](w, http.MethodPost, "/v1/grants", `{"subject":"comped","plan":"team","quantity":3,"until":"2027-01-01T00:00:00Z","reason":"a pilot"}`)
	apptest.Call[json.RawMessage](w, http.MethodPost, "/v1/subjects/polar%2Frefunded/erase", "")
	apptest.Call[json.RawMessage](w, http.MethodPost, "/v1/reconciliations", "")
	w.Settle()

	polar := w.Shop(0)
	polar.Sold("", books.AddOn, 1)
	mend := storetest.Break(t, w.Config.Database, "changes", "1 = 1")
	polar.Sold("unapplied", books.Lifetime, 9)
	mend()
	return append(subjects, "comped"), finished
}

// paths are the questions whose answers must outlast an upgrade.
func paths(subjects []string) []string {
	all := []string{"/v1/changes?limit=500", "/v1/events/ev_1", "/v1/pushes"}
	for _, list := range []string{"events", "alerts", "grants", "receipts", "reconciliations"} {
		all = append(all, "/v1/"+list+"?limit=500")
	}
	for _, subject := range subjects {
		all = append(all, "/v1/subjects/"+url.PathEscape(subject))
	}
	return all
}
