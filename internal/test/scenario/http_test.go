package scenario

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestEntitlementsHaveTheirPromisedShape(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("org_42").subscription("subscription.active", "s", t1, fields{"seats": 50}))
		for path, body := range map[string]string{
			"org_42/entitlements": `{"subject":"org_42","version":1793610000000,"plans":["team"],"features":{"pro":{"granted":true},` +
				`"projects":{"granted":true,"unlimited":true},"seats":{"granted":true,"limit":50}}}`,
			"stranger/entitlements": `{"subject":"stranger","version":0,"plans":["free"],"features":{"pro":{"granted":false},` +
				`"projects":{"granted":true,"limit":3},"seats":{"granted":false,"limit":0}}}`,
			"org_42/entitlements/seats": `{"subject":"org_42","version":1793610000000,"feature":"seats","granted":true,"limit":50}`,
		} {
			a := w.Do(w.Request(apptest.ReadKey, "GET", "/v1/subjects/"+path, ""))
			want(t, path, strings.TrimSpace(a.Body), body)
			want(t, "Content-Type", a.Header.Get("Content-Type"), "application/json")
		}
	})
}

func TestAnySubjectWithinTheRuleCanBeAskedAbout(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for i, subject := range []string{"org/42", "/", "a/../b", "...", "100%", "%2F", "a b+c?d#e", " ", "Ünï 名前", "Case", "case", "'; --", strings.Repeat("é", 127)} {
			b := buyer(strconv.Itoa(i))
			w.Deliver(b.order("order.paid", t1, fields{"seats": i + 1, "customer": b.customer(fields{"external_id": subject})}))
			w.WantSeats(subject, int64(i+1))
			want(t, "subject", w.Subject(subject).Subject, subject)
		}
	})
}

func TestRefusalsAreProblemsWithStableCodes(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		const read, app, admin = apptest.ReadKey, apptest.AppKey, apptest.AdminKey
		for _, tt := range []struct {
			key, request string
			status       int
			code         string
		}{
			{"", "GET /v1/subjects/a/entitlements", 401, "unauthorized"},
			{read + "x", "GET /v1/subjects/a/entitlements", 401, "unauthorized"},
			{read, "GET /v1/subjects/a", 403, "forbidden"},
			{app, "GET /v1/events", 403, "forbidden"},
			{app, "GET /v1/events/ev_1", 403, "forbidden"},
			{read, "GET /v1/subjects/a/entitlements/teleport", 404, "unknown_feature"},
			{read, "GET /v1/subjects//entitlements", 422, "invalid_subject"},
			{read, "GET /v1/subjects/../entitlements", 422, "invalid_subject"},
			{read, "GET /v1/subjects/%2E/entitlements", 422, "invalid_subject"},
			{read, "GET /v1/subjects/a%00b/entitlements", 422, "invalid_subject"},
			{read, "GET /v1/subjects/a%FFb/entitlements/pro", 422, "invalid_subject"},
			{app, "GET /v1/subjects/" + strings.Repeat("x", 256), 422, "invalid_subject"},
			{admin, "GET /v1/events/ev_999", 404, "unknown_event"},
			{admin, "GET /v1/events/%00", 404, "unknown_event"},
			{admin, "GET /v1/events?state=stuck", 422, "invalid_state"},
			{admin, "GET /v1/events?cursor=abc", 422, "invalid_cursor"},
			{admin, "GET /v1/events?limit=501", 422, "invalid_limit"},
			{admin, "GET /v1/events?limit=ten", 422, "invalid_request"},
			{"", "POST /webhooks/stripe", 404, "unknown_connection"},
			{"", "POST //webhooks/polar", 404, "unknown_route"},
			{"", "GET /webhooks/polar", 405, "method_not_allowed"},
			{"", "GET /", 404, "unknown_route"},
		} {
			method, path, _ := strings.Cut(tt.request, " ")
			a := w.Do(w.Request(tt.key, method, path, ""))
			want(t, tt.request, strconv.Itoa(a.Status)+" "+a.Field("code"), strconv.Itoa(tt.status)+" "+tt.code)
			want(t, tt.request+": Content-Type", a.Header.Get("Content-Type"), "application/problem+json")
		}
	})
}

func TestABodyThatIsNotMarkedAsJSONIsToldSo(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		// This is what "curl -d" sends.
		r := w.Request(apptest.AdminKey, "POST", "/v1/entitlements/batch", `{"subjects":["a"]}`)
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		a := w.Do(r)
		want(t, "the answer", verdict(a), "415 invalid_request")
		wantText(t, "the remedy", a.Field("detail"), "Content-Type: application/json")
	})
}

func TestTheWebhookRouteTakesATrailingSlash(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		a := w.Do(w.Polar.Request(t.Context(), w.URL+"/webhooks/polar/", buyer("acme").order("order.paid", t1, nil)))
		want(t, "outcome", a.Field("outcome"), "processed")
	})
}

func TestEventsArePagedInTheOrderThatHelps(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		var all, failed []string
		for range 5 {
			good, bad := body("product.updated", nil), raw("broken", "{")
			w.Deliver(good, bad)
			all, failed = append(all, good.ID, bad.ID), append(failed, bad.ID)
		}
		slices.Reverse(all)
		for query, expected := range map[string][]string{"": all, "state=unfinished": failed, "state=failed&connection=polar": failed, "type=none": nil} {
			var got []string
			for cursor := new(""); cursor != nil; {
				page := apptest.Get[ids.Page[inbox.Event]](w, "/v1/events?limit=2&"+query+"&cursor="+url.QueryEscape(*cursor))
				for _, e := range page.Items {
					got = append(got, e.ProviderID)
				}
				cursor = page.NextCursor
			}
			want(t, query, strings.Join(got, " "), strings.Join(expected, " "))
		}
	})
}

func TestProbesAndTheDocumentNeedNoKey(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		get := func(path string) apptest.Answer { return w.Do(w.Request("", "GET", path, "")) }
		want(t, "/healthz", get("/healthz").Status, 200)
		want(t, "/readyz", get("/readyz").Status, 200)

		text := get("/openapi.json").Body
		var document struct {
			Paths      map[string]json.RawMessage
			Components struct{ Schemas map[string]json.RawMessage }
		}
		w.Must(json.Unmarshal([]byte(text), &document))
		for _, path := range []string{"/webhooks/{connection}", "/v1/subjects/{subject}/entitlements", "/v1/events/{id}"} {
			want(t, path+" is described", document.Paths[path] != nil, true)
		}
		for _, after := range strings.Split(text, `"#/components/schemas/`)[1:] {
			name, _, _ := strings.Cut(after, `"`)
			want(t, "schema "+name+" exists", document.Components.Schemas[name] != nil, true)
		}

		w.Must(w.App.Close())
		want(t, "/healthz without a database", get("/healthz").Status, 200)
		want(t, "/readyz without a database", get("/readyz").Status, 503)
		want(t, "a delivery without a database", w.Post(body("product.updated", nil)).Status, 503)
		want(t, "a read without a database", w.Admin("GET", "/v1/subjects/a/entitlements", "").Status, 503)
	})
}
