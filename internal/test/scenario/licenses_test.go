package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

// wantCode makes a program's call, such as "activate laptop", with any further names and values after it.
func wantCode(w *world, key usage.Key, call string, code usage.Code) usage.Verdict {
	w.T.Helper()
	words := strings.Fields(call)
	v := w.Program(words[0], key, words[1], words[2:]...)
	want(w.T, call, v.Code, code)
	valid := code == usage.Valid
	want(w.T, call+": valid, with entitlements and a token", [3]bool{v.Valid, v.Entitlements != nil, v.Token != ""}, [3]bool{valid, valid, valid})
	return v
}

// keyWith returns the key of a subscriber who has some devices.
func keyWith(w *world, b buyer, devices int) usage.Key {
	w.Deliver(b.subscription("subscription.active", "s", t1, fields{"seats": devices}))
	return w.IssueKey(string(b)).Key
}

func TestAKnownDeviceActivatesAgainWithoutASecondPlace(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		key := keyWith(w, "acme", 2)
		wantCode(w, key, "validate a", usage.NotActivated)
		want(t, "the plans", fmt.Sprint(wantCode(w, key, "activate a label Old", usage.Valid).Entitlements.Plans), "[team]")
		codes := race(w, 50, func(w *world, i int) usage.Code { return w.Program("activate", key, fmt.Sprint("d", i)).Code })
		want(t, "fifty for the last place", fmt.Sprint(codes), "map[limit_reached:49 valid:1]")

		typed := usage.Key(" " + strings.NewReplacer("-", "\u2011 \u200b").Replace(strings.ToLower(string(key))) + "\n")
		wantCode(w, typed, "activate a", usage.Valid)
		wantCode(w, usage.Key(key.Plain()), "validate a", usage.Valid)
		wantText(t, "the devices", roster(w, "acme"), "2 of 2: a d")
		for range 2 {
			wantCode(w, key, "deactivate a", usage.Deactivated)
		}
		wantCode(w, key, "validate a", usage.NotActivated)
	}, apptest.WithKeys)
}

func TestABuyerReplacesALostComputerInOneStep(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		key := keyWith(w, "acme", 4)
		for _, device := range []string{"a label Old", "b", "c", "d"} {
			wantCode(w, key, "activate "+device, usage.Valid)
		}
		listed := wantCode(w, key, "activate new replace nothing", usage.LimitReached).Devices
		want(t, "the first listed", listed[0], usage.Holder{ID: "a", Label: "Old", Since: apptest.Start, Active: true, SeenAt: apptest.Start})
		for range 2 {
			wantCode(w, key, "activate new replace a", usage.Valid)
		}
		wantCode(w, key, "validate a", usage.NotActivated)
		wantCode(w, key, "activate b replace b", usage.Valid)
		want(t, "the old label", apptest.Get[usage.Holder](w, seatPath("acme", "new")).Label, "")

		w.Deliver(buyer("acme").subscription("subscription.updated", "s", t2, fields{"seats": 2}))
		want(t, "those listed to an inactive device", len(wantCode(w, key, "validate d", usage.LimitReached).Devices), 4)
		wantCode(w, key, "activate d", usage.LimitReached)
		wantCode(w, key, "activate e replace c", usage.LimitReached)
		want(t, "after refusals", roster(w, "acme"), "4 of 2: new b -c -d")
		wantCode(w, key, "activate d replace b", usage.Valid)
		want(t, "after an inactive device took a place", roster(w, "acme"), "3 of 2: new d -c")
		wantCode(w, key, "activate d replace new", usage.Valid)
		want(t, "after an active one replaced another", roster(w, "acme"), "2 of 2: d c")
	}, apptest.WithKeys)
}

func TestALeakedKeyIsRevokedAndThePurchaseStays(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		leaked := keyWith(w, "acme", 2)
		wantCode(w, leaked, "activate a", usage.Valid)
		for _, reason := range []string{"leaked", "again"} {
			want(t, "revoking", w.Do(w.Request(apptest.AppKey, "DELETE", "/v1/license-keys/lk_1?reason="+reason, "")).Status, 204)
		}
		for _, call := range []string{"validate a", "activate b", "deactivate a"} {
			wantCode(w, leaked, call, usage.RevokedKey)
		}
		wantCode(w, w.IssueKey("acme").Key, "validate a", usage.Valid)

		keys := apptest.Get[ids.Page[usage.LicenseKey]](w, "/v1/subjects/acme/license-keys").Items
		want(t, "the keys", fmt.Sprint(len(keys), keys[0].State, keys[0].RevokedBy, keys[0].RevokeReason, keys[1].State), "2revokedkey:appleakedactive")
		mistake := w.Admin("DELETE", "/v1/license-keys/"+string(leaked), "")
		want(t, "a key in place of its id", mistake.Field("code"), "unknown_license_key")
		want(t, "the key in an error or the log", strings.Contains(mistake.Body+w.Log()+fmt.Sprint(leaked), string(leaked[:11])), false)
	}, apptest.WithKeys)
}

func TestAKeysRightsFollowItsSubject(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		acme, key := buyer("acme"), w.IssueKey("acme").Key
		wantCode(w, key, "activate a", usage.NotEntitled)
		w.Deliver(acme.order("order.paid", t1, nil))
		wantCode(w, key, "activate a", usage.Valid)
		w.Deliver(acme.refund("r", t2, "succeeded", 1000))
		wantCode(w, key, "validate a", usage.NotEntitled)
		w.Deliver(acme.subscription("subscription.active", "s", t1, fields{"cancel_at_period_end": true}))
		wantCode(w, key, "validate a", usage.Valid)
		w.Clock.Advance(20 * day)
		wantCode(w, key, "validate a", usage.NotEntitled)
		wantCode(w, key, "deactivate a", usage.Deactivated)
	}, apptest.WithKeys)
}

func TestValidatingWritesOnceADayAndOutlivesAFullDisk(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		key := keyWith(w, "acme", 2)
		wantCode(w, key, "activate a", usage.Valid)
		seen := func(after time.Duration) time.Duration {
			w.Clock.Advance(after)
			wantCode(w, key, "validate a", usage.Valid)
			return apptest.Get[usage.Holder](w, seatPath("acme", "a")).SeenAt.Sub(apptest.Start)
		}
		want(t, "seen within a day", seen(day-time.Second), 0)
		want(t, "seen after it", seen(time.Second), day)
		storetest.Break(t, w.Config.Database, "holders", "true")
		storetest.BreakAt(t, w.Config.Database, "UPDATE", "holders", "true")
		want(t, "seen while nothing can be written", seen(2*day), day)
		wantCode(w, key, "activate b", "Service Unavailable")
		w.Stop()
		wantCode(w, key, "validate a", "Service Unavailable")
	}, apptest.WithKeys)
}

func TestOnlyUnknownKeysCountAgainstAnAddress(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t), apptest.WithKeys, func(w *world) { w.Config.TrustedProxies = []string{"127.0.0.1"} })
	key, other := keyWith(w, "acme", 2), keyWith(w, "other", 2)
	calls := func(n int, key func() usage.Key) string {
		codes := map[usage.Code]int{}
		for range n {
			codes[w.Program("activate", key(), "a").Code]++
		}
		return fmt.Sprint(codes)
	}
	want(t, "one key", calls(125, func() usage.Key { return key }), "map[Too Many Requests:5 valid:120]")
	want(t, "wrong keys", calls(200, usage.NewKey), "map[Too Many Requests:190 unknown_key:10]")
	wantCode(w, other, "activate a", usage.Valid)
	want(t, "lines of log", strings.Count(w.Log(), "rate_limited"), 10)

	refused := w.Do(w.Request("", "POST", "/licenses/validate", `{"key":"wrong","device":"a"}`))
	want(t, "the refusal", fmt.Sprint(refused.Field("code"), refused.Header["Retry-After"], refused.Header["Access-Control-Allow-Origin"]), "rate_limited[10] [*]")
	// An address shares its counter by chance, but three do not all.
	var answers strings.Builder
	for i := range 3 {
		elsewhere := w.Request("", "POST", "/licenses/validate", `{"key":"wrong","device":"a"}`)
		elsewhere.Header.Set("X-Forwarded-For", fmt.Sprint("192.0.2.", i))
		answers.WriteString(w.Do(elsewhere).Body)
	}
	wantText(t, "from other addresses", answers.String(), "unknown_key")
	w.Clock.Advance(time.Minute)
	wantCode(w, key, "validate a", usage.Valid)
}

func TestABadCallFromAProgramIsRefusedWithItsCause(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		key := string(keyWith(w, "acme", 2))
		for body, code := range map[string]string{
			``: "422 invalid_request", `{"key":` + key: "422 invalid_request", `{"device":"a"}`: "422 invalid_request",
			`{"key":"` + key + `","device":7}`:                         "422 invalid_request",
			`{"key":"` + key + `"}`:                                    "422 invalid_device",
			`{"key":"` + key + `","device":"\u0000"}`:                  "422 invalid_device",
			`{"key":"` + key + `","device":"a","replace":"\u0000"}`:    "422 invalid_device",
			`{"key":"` + key + `","device":"a","label":"\n"}`:          "422 invalid_label",
			`{"key":"` + strings.Repeat("k", 9000) + `","device":"a"}`: "413 body_too_large",
			`{"key":"\u0000","device":"a"}`:                            "200 unknown_key",
			`{"key":"` + key + `","device":"a","os":"plan9"}`:          "200 valid",
		} {
			a := w.Do(w.Request("", "POST", "/licenses/activate", body))
			want(t, fmt.Sprintf("%.70s", body), fmt.Sprint(a.Status, " ", a.Field("code")), code)
			want(t, "the key in the answer or the log", strings.Contains(a.Body+w.Log(), key[:11]), false)
		}
		preflight := w.Do(w.Request("", "OPTIONS", "/licenses/validate", ""))
		want(t, "a preflight", fmt.Sprint(preflight.Status, preflight.Header["Access-Control-Allow-Origin"]), "204 [*]")
		want(t, "issuing with a key that only reads", w.Do(w.Request(apptest.ReadKey, "POST", "/v1/subjects/acme/license-keys", "")).Status, 403)

		// During a deploy, the catalog in force may be another process's.
		w.Replica(func(w *world) {
			w.Config.Licenses.Devices = "projects"
			delete(w.Config.Features, "seats")
			delete(w.Config.Plans["team"].Features, "seats")
		})
		for _, call := range []string{"validate a", "activate a"} {
			wantCode(w, usage.Key(key), call, "Service Unavailable")
		}
	}, apptest.WithKeys)
}

func TestLicencesAreOffUntilConfigured(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	want(t, "issuing", w.Admin("POST", "/v1/subjects/acme/license-keys", "").Field("code"), "no_licenses")
	want(t, "the public keys", w.Admin("GET", "/.well-known/jwks.json", "").Field("code"), "no_licenses")
	wantCode(w, "key", "validate a", "Conflict")
}
