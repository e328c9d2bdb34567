package apptest

import (
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/usage"
)

// SellingPacks adds the monthly meter "credits". Plan "free" gives 10, and "team" 1,000, also
// on trial. The product Lifetime becomes "pack": 500 of them, for 90 days.
func SellingPacks(w *World) {
	w.Config.Features["credits"] = config.Feature{Type: "meter", Resets: "month"}
	w.Config.Plans["free"].Features["credits"] = config.Limit(10)
	team := w.Config.Plans["team"]
	team.Features["credits"], team.Trial = config.Limit(1000), &config.Trial{Length: 14 * Day}
	delete(team.Products["polar"], "once")
	w.Config.Plans["team"] = team
	w.Config.Plans["pack"] = config.Plan{
		AddOn: true, Lasts: 90 * Day, Features: map[string]config.Value{"credits": config.Limit(500)},
		Products: map[string]config.Offers{"polar": {"once": {Lifetime}}},
	}
}

// AddHolder adds a holder, for which there must be room.
func (w *World) AddHolder(subject, feature, id, label string) {
	w.T.Helper()
	body, err := json.Marshal(map[string]string{"label": label})
	w.Must(err)
	a := w.Admin(http.MethodPut, "/v1/subjects/"+url.PathEscape(subject)+"/holders/"+feature+"/"+url.PathEscape(id), string(body))
	Want(w.T, "the status of "+a.Body, a.Status, http.StatusCreated)
}

// ForceCredits records a spending of "credits", even past the limit.
func (w *World) ForceCredits(subject, key string, amount int64) {
	w.T.Helper()
	_, err := w.App.Usage.Spend(w.T.Context(), subject, key, usage.SpendRequest{Feature: "credits", Amount: amount, Force: true})
	w.Must(err)
}
