package scenario

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func FuzzAPathReachesExactlyItsSubject(f *testing.F) {
	for _, seed := range []string{"org_42", "", ".", "..", "/", "a/../b", "%2F", " ", ". ", "a\x00", "\xff", "é?#"} {
		f.Add(seed)
	}
	shared := apptest.New(f, storetest.SQLite(f))
	f.Fuzz(func(t *testing.T, subject string) {
		a := shared.In(t).Admin(http.MethodGet, "/v1/subjects/"+url.PathEscape(subject[:min(len(subject), 300)])+"/entitlements", "")
		if billing.CheckSubject(subject) == nil {
			want(t, "subject", a.Field("subject"), subject)
		} else {
			want(t, "code", a.Field("code"), "invalid_subject")
		}
	})
}

func FuzzAQueryIsAnsweredOrRefusedAsTheCallersMistake(f *testing.F) {
	queries := []string{
		"/v1/changes?after=", "/v1/changes?limit=", "/v1/changes?wait=", "/v1/events?cursor=", "/v1/events?type=", "/v1/grants?subject=",
		"/v1/search?q=", "/v1/subjects/acme/explanation?at=",
	}
	for i := range queries {
		for _, seed := range []string{"AAAAAAAAAAEAAAAAAAAAAA", "f_________8AAAAAAAAAAA", "-1", "9223372036854775807", "9999-12-31T23:59:59-23:00", "\xff\x00%"} {
			f.Add(uint8(i), seed)
		}
	}
	shared := apptest.New(f, storetest.SQLite(f))
	// With a change in the feed, no poll waits.
	shared.Buy("acme", apptest.Monthly, 5)
	shared.Flush()
	f.Fuzz(func(t *testing.T, which uint8, value string) {
		path := queries[int(which)%len(queries)] + url.QueryEscape(value[:min(len(value), 1000)])
		a := shared.In(t).Admin(http.MethodGet, path, "")
		if a.Status != http.StatusOK && (a.Status/100 != 4 || strings.HasPrefix(a.Field("code"), "no code")) {
			t.Errorf("%s: %d %s", path, a.Status, a.Body)
		}
	})
}
