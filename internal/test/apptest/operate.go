package apptest

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// Reconcile starts a reconciliation with a JSON body, and lets time pass until it ends.
func (w *World) Reconcile(body string) reconcile.Run {
	w.T.Helper()
	run := Call[ids.Page[reconcile.Run]](w, http.MethodPost, "/v1/reconciliations", body).Items[0]
	for range 600 {
		w.Pass(time.Second)
		run = Get[reconcile.Run](w, "/v1/reconciliations/"+run.ID)
		if run.State != store.Running {
			return run
		}
	}
	w.T.Fatalf("the reconciliation does not end: %+v", run)
	return run
}

// WantAlerts checks the codes of the open alerts, in any order, and returns the
// alerts, oldest first.
func (w *World) WantAlerts(codes ...string) []alert.Alert {
	w.T.Helper()
	open := Get[ids.Page[alert.Alert]](w, "/v1/alerts?limit=500").Items
	var got []string
	for _, a := range open {
		got = append(got, a.Code)
		if a.Message == "" || a.Remedy == "" {
			w.T.Errorf("an alert lacks its message or its remedy: %+v", a)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(codes))) {
		w.T.Fatalf("the open alerts are %+v, want %v", open, codes)
	}
	return open
}

// Dismiss dismisses an alert.
func (w *World) Dismiss(a alert.Alert) {
	w.T.Helper()
	Call[alert.Alert](w, http.MethodPost, "/v1/alerts/"+a.ID+"/dismiss", `{"reason":"seen"}`)
}

// Assign gives a purchase to a subject.
func (w *World) Assign(purchase, subject string) {
	w.T.Helper()
	Call[json.RawMessage](w, http.MethodPost, "/v1/purchases/"+purchase+"/assign", `{"subject":"`+subject+`","reason":"from our own table"}`)
}
