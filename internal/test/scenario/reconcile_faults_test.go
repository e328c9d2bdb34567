package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// spoilPage has a page of the subscriptions answered by spoil, which is given the true body.
func spoilPage(w *world, page string, spoil func(rw http.ResponseWriter, body string)) {
	w.API.Set(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/subscriptions/" || page != "" && r.URL.Query().Get("page") != page {
			w.Polar.ServeHTTP(rw, r)
			return
		}
		truth := httptest.NewRecorder()
		w.Polar.ServeHTTP(truth, r)
		spoil(rw, truth.Body.String())
	}))
}

func TestABadPageMakesTheRunIncompleteAndRevokesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unheardOf(w, 201)
		w.Reconcile("")
		for cause, spoil := range map[string]func(http.ResponseWriter, string){
			"answered 500": func(rw http.ResponseWriter, _ string) { rw.WriteHeader(http.StatusInternalServerError) },
			"answered 307": func(rw http.ResponseWriter, _ string) {
				rw.Header().Set("Location", "/elsewhere")
				rw.WriteHeader(http.StatusTemporaryRedirect)
			},
			"HTML":                      func(rw http.ResponseWriter, _ string) { fmt.Fprint(rw, "<!DOCTYPE html><title>Just a moment</title>") },
			"not JSON, or is cut short": func(rw http.ResponseWriter, body string) { fmt.Fprint(rw, body[:5000]) },
			"was cut short": func(rw http.ResponseWriter, body string) {
				rw.Header().Set("Content-Length", strconv.Itoa(len(body)))
				fmt.Fprint(rw, body[:5000])
			},
			"longer than 16 MiB": func(rw http.ResponseWriter, body string) {
				for i, err := 0, error(nil); err == nil && i < 1000; i++ {
					_, err = fmt.Fprint(rw, body)
				}
			},
			`counts in "pagination"`: func(rw http.ResponseWriter, _ string) { fmt.Fprint(rw, `{"items":[],"pagination":{"has_next":true}}`) },
			`lacks "items"`:          func(rw http.ResponseWriter, _ string) { fmt.Fprint(rw, `{}`) },
			"counts 201, but its pages held only 101": func(rw http.ResponseWriter, _ string) {
				fmt.Fprint(rw, `{"items":[],"pagination":{"total_count":201,"max_page":3}}`)
			},
		} {
			spoilPage(w, "2", spoil)
			run := w.Reconcile("")
			want(t, cause+": state", run.State, "incomplete")
			wantText(t, "the problem", strings.Join(run.Problems, "\n"), cause)
			want(t, cause+": orders seen afterwards", run.Listings[2].Seen, 201)
			wantText(t, "the alert", w.WantAlerts("reconciliation_incomplete")[0].Message, cause)
			wantSeatHistory(w, "team-150", 10)
		}
		w.API.Set(w.Polar)
		want(t, "state once the API is well", w.Reconcile("").State, "complete")
		w.WantAlerts()
	}, apptest.WithToken)
}

func TestAListingThatNeverEndsIsGivenUp(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unheardOf(w, 2)
		var first string
		spoilPage(w, "", func(rw http.ResponseWriter, body string) {
			if first == "" {
				first = strings.Replace(body, `"max_page":1`, `"max_page":999999999`, 1)
			}
			fmt.Fprint(rw, first)
		})
		wantText(t, "the problem", strings.Join(w.Reconcile("").Problems, "\n"), "does not end")
		w.WantSeats("team-1", 10)
	}, apptest.WithToken)
}

func TestOneBadObjectDoesNotStopTheRest(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unheardOf(w, 4)
		storetest.Break(t, w.Config.Database, "changes", "NEW.subject = 'team-2'")
		spoilPage(w, "1", func(rw http.ResponseWriter, body string) {
			var page map[string]any
			if err := json.Unmarshal([]byte(body), &page); err != nil {
				t.Error(err)
			}
			page["items"].([]any)[0].(fields)["seats"] = "ten"
			page["items"] = append(page["items"].([]any), 42)
			if err := json.NewEncoder(rw).Encode(page); err != nil {
				t.Error(err)
			}
		})
		run := w.Reconcile("")
		want(t, "state", run.State, "incomplete")
		want(t, "problems", len(run.Problems), 3)
		wantText(t, "the problems", strings.Join(run.Problems, "\n"), w.Polar.State().Subscriptions[0].ID, "seats", "injected fault", "row 5")
		w.WantSeats("team-1", 10)
		w.WantSeats("team-3", 10)
	}, apptest.WithToken)
}

func TestARefusingAPIMakesTheRunIncompleteAndAnAlertNamesWhy(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		subscribed(w, "acme")
		for code, refuse := range map[string]func(){
			"rate_limited":     func() { w.API.FailAll(429) },
			"token_refused":    func() { w.API.FailAll(401) },
			"api_version_gone": func() { w.API.FailAll(404) },
		} {
			refuse()
			want(t, code, w.Reconcile("").State, "incomplete")
			w.WantAlerts(code, "reconciliation_incomplete")
			w.API.Heal()
			w.Reconcile("")
			w.WantAlerts()
		}

		w.Polar.Deny(polarfake.ReadDisputes)
		want(t, "state without the scope for disputes", w.Reconcile("").State, "incomplete")
		wantText(t, "the alert", w.WantAlerts("token_refused", "reconciliation_incomplete")[0].Message, "disputes")

		w.API.Heal()
		w.Polar.Deny(polarfake.ReadWebhooks)
		run := w.Reconcile("")
		want(t, "state without the scope for endpoints", run.State, "complete")
		wantText(t, "the note", run.Notes[0], "not checked")
		w.WantAlerts()
		wantSeatHistory(w, "acme", 10)
	}, apptest.WithToken)
}
