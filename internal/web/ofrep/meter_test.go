package ofrep_test

import (
	"net/http"
	"testing"

	provider "github.com/open-feature/go-sdk-contrib/providers/ofrep"

	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAMeterIsItsAllowanceWhateverWasSpent(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t), apptest.WithCredits, func(w *apptest.World) { delete(w.Config.Plans["free"].Features, "credits") })
	w.Buy("team", apptest.Monthly, 5)
	w.Flush()
	client := newClient(t, provider.NewProvider(w.URL, provider.WithBearerToken(apptest.ReadKey)))
	for subject, allowance := range map[string]int64{"team": 1000, "only a pack": 0} {
		_, err := w.App.Grants.Add(t.Context(), grant.Request{Subject: subject, Plan: "pack", Reason: "a test"}, "test", "")
		w.Must(err)
		etag := post(w, flags, ask(subject), "").Header.Get("ETag")
		apptest.Want(t, "allowed", w.SpendCredits(subject, "job", 200).Allowed, true)

		got, err := client.IntValue(t.Context(), "credits", -1, target(subject))
		w.Must(err)
		apptest.Want(t, subject, got, allowance)
		apptest.Want(t, "all flags after a spending", post(w, flags, ask(subject), etag).Status, http.StatusNotModified)
	}
}
