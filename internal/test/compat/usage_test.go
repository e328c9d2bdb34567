package compat

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

// withUsage adds what the first release's catalog could not have.
func withUsage(w *apptest.World) {
	apptest.WithCredits(w)
	apptest.WithKeys(w)
	apptest.WithPrices(w)
	team, solo, target := w.Config.Plans["team"], w.Config.Plans["solo"], w.Config.Pushes["licensing"]
	team.Trial, solo.License, solo.Features["seats"] = &config.Trial{Length: 14 * apptest.Day}, true, config.Limit(2)
	target.Events = []string{"entitlements.changed", "subscription.cancel_scheduled", "trial.ending"}
	w.Config.Plans["team"], w.Config.Plans["solo"], w.Config.Pushes["licensing"] = team, solo, target
}

// used is what applications and buyers' programs were given, and still hold after an upgrade.
type used struct {
	Key, RevokedKey      string
	StoreToken, TrialEnd string
}

// importedKey is in another seller's format.
const importedKey = "38b1460a-5104-4067-a91d-77b872934d51"

// use leaves spending that is summed, a trial, holders, spending from a pack, and licence keys with devices and a mail.
func use(w *apptest.World) used {
	w.SpendCredits("veteran", "long ago", 40)
	w.Pass(37 * apptest.Day)
	trial := w.Admin(http.MethodPost, "/v1/subjects/trying/trials", `{"plan":"team"}`)
	apptest.Want(w.T, "a trial", trial.Status, http.StatusCreated)
	w.Shop(0).Sold("", books.Solo, 1)
	w.Shop(0).Sold("user", books.Yearly, 4)
	w.Settle()
	w.AddHolder("user", "seats", "ann", "Ann")
	apptest.Call[json.RawMessage](w, http.MethodPost, "/v1/grants", `{"subject":"user","plan":"pack","reason":"goodwill"}`)
	key, revoked := w.IssueKey("user"), w.IssueKey("user")
	apptest.Want(w.T, "a revocation", w.Admin(http.MethodDelete, "/v1/license-keys/"+revoked.ID, "").Status, http.StatusNoContent)
	w.Program("activate", key.Key, "laptop")
	imported := []usage.OldKey{{Key: importedKey, Subject: "user", Devices: []store.Holder{{ID: "desktop"}}}}
	apptest.Want(w.T, "an import of a key", w.App.Licenses.Import(w.T.Context(), imported, "test", false, &usage.Imported{}), nil)
	w.SpendCredits("user", "first", 1200)
	return used{string(key.Key), string(revoked.Key), w.StoreToken("user"), trial.Field("ends_at")}
}

var usagePaths = []string{
	"/v1/subjects/trying", "/v1/subjects/trying/billing", "/v1/subjects/user", "/v1/subjects/user/billing", "/v1/subjects/user/holders/seats",
	"/v1/subjects/user/usage/credits", "/v1/subjects/user/license-keys", "/v1/plans",
}

func (u used) goesOn(t *testing.T, w *apptest.World) {
	apptest.Want(t, "the key on its device", w.Program("validate", usage.Key(u.Key), "laptop").Valid, true)
	apptest.Want(t, "the imported key on its device", w.Program("validate", importedKey, "desktop").Valid, true)
	apptest.Want(t, "the revoked key", w.Program("validate", usage.Key(u.RevokedKey), "laptop").Code, usage.RevokedKey)
	apptest.Want(t, "the store token", w.StoreToken("user"), u.StoreToken)
	apptest.Want(t, "a repeated spending", w.SpendCredits("user", "first", 1200).Allowed, true)
	apptest.Want(t, "more than the pack has left", w.SpendCredits("user", "second", 301).Allowed, false)
	apptest.Want(t, "the rest of the pack", w.SpendCredits("user", "third", 300).Allowed, true)
	apptest.Want(t, "the end of the trial", w.Admin(http.MethodPost, "/v1/subjects/trying/trials", `{"plan":"team"}`).Field("ends_at"), u.TrialEnd)
}
