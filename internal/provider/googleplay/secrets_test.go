package googleplay_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// leaks reports whether a text holds a part of one of the fake's purchase tokens, as it is or at any place in base64.
func leaks(text string) bool {
	for shift := range 3 {
		if strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(books.LinkSecret[shift:shift+18]))) {
			return true
		}
	}
	return strings.Contains(text, books.LinkSecret)
}

func TestAPurchaseTokenIsNeverShown(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		id, events := s.Sell(solo("ann"))
		if !leaks(string(events[0].Body)) {
			t.Fatal("the search does not find the token in a notification")
		}
		s.tell(events...)
		s.tell(s.changePlan(id, books.Monthly, books.BillNow)...)
		s.do(books.RefundPayment, id)
		s.do(books.Refund, s.buy(books.One("ann", books.Lifetime, 1)))
		s.Send(
			books.Event{Body: []byte(`{"subscriptionNotification":{"purchaseToken":"` + s.token(id) + `"}}`)},
			books.Event{Body: events[0].Body[:strings.Index(string(events[0].Body), `","messageId"`)-2]},
			s.play.RawEvent(map[string]any{"packageName": s.play.PackageName, "eventTimeMillis": s.token(id), "newNotification": map[string]string{"purchaseToken": s.token(id)}}),
		)
		shown := map[string]string{"reconciliation": string(books.JSON(s.Reconcile(`{}`)))}

		s.refuse(":acknowledge", http.StatusBadRequest, "invalid")
		s.buy(solo("ann"))
		for name, fail := range map[string]func(http.ResponseWriter, *http.Request){
			"an echo": func(w http.ResponseWriter, r *http.Request) {
				http.Error(w, r.URL.Path, http.StatusInternalServerError)
			},
			"a hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
			"a bad 200": func(w http.ResponseWriter, _ *http.Request) {
				_, _ = w.Write([]byte(`{"startTime":"` + s.token(id) + `"}`))
			},
		} {
			s.Account.API.Set(http.HandlerFunc(fail))
			s.Send(s.mention(2, s.token(id)))
			s.Pass(10 * time.Minute)
			shown["a submission after "+name] = s.Submit("ann", s.Proof(id)).Body
			shown["the events after "+name] = string(books.JSON(s.Events("")))
		}
		apptest.WantText(t, s.Log(), "could not be acknowledged", "provider read failed")

		paths := []string{"/v1/alerts", "/v1/changes", "/v1/overview", "/v1/subjects/ann", "/v1/subjects/ann/explanation", "/v1/subjects/ann/billing", "/metrics"}
		for _, e := range s.Events("") {
			paths = append(paths, "/v1/events/"+e.ID)
		}
		for _, path := range paths {
			a := s.Admin(http.MethodGet, path, "")
			wantAnswer(t, a, http.StatusOK, "")
			shown[path] = a.Body
		}
		var export strings.Builder
		s.Must(archive.Export(t.Context(), s.Config.Database, app.Masker(), &export))
		apptest.WantText(t, export.String(), `"table":"handles"`, `"table":"history"`, "subscriptionNotification")
		shown["the export"], shown["the log"] = export.String(), s.Log()
		for name, text := range shown {
			for line := range strings.Lines(text) {
				if leaks(line) {
					t.Errorf("%s shows a purchase token: %s", name, line)
				}
			}
		}
	})
}
