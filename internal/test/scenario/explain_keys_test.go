package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

func keysTold(w *world, who string) string {
	w.T.Helper()
	return strings.Join(explained(w, who, time.Time{}).Lines(), "\n")
}

func TestAKeyIsFoundHoweverItIsTypedAndIsNeverRepeated(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		issued := w.IssueKey("only-keys")
		key := string(issued.Key)
		for _, typed := range []string{key, issued.ID, issued.Key.Plain(), " " + strings.ToLower(key) + "\n", strings.ReplaceAll(key, "-", "\u2013\r\n")} {
			found := apptest.Get[ids.Page[explain.Match]](w, "/v1/search?q="+url.QueryEscape(typed)).Items
			want(t, "the match", fmt.Sprintln(len(found), found[0].Subject, found[0].LicenseKey), "1 only-keys lk_1\n")
			x := explained(w, typed, time.Time{})
			all, err := json.Marshal([]any{found, x})
			w.Must(err)
			want(t, "the key is repeated", strings.Contains(strings.ToUpper(string(all)), key[:5]+"-") || strings.Contains(string(all), key[24:]), false)
			wantText(t, "the summary", x.Summary, "only-keys has the free plan", "The licence key that you gave is lk_1.")
		}
		want(t, "by its subject", len(apptest.Get[ids.Page[explain.Match]](w, "/v1/search?q=only-keys").Items), 1)
		wantText(t, "why", keysTold(w, "only-keys"), "lk_1, active: It gives nothing, since the subject's limit on seats is 0.")

		for _, slip := range []string{key[:28] + "00", key[1:]} {
			a := w.Admin("GET", "/v1/subjects/"+slip+"/explanation", "")
			want(t, "a mistyped key", a.Field("code"), "unknown_license_key")
			want(t, "it is repeated", strings.Contains(a.Body+w.Log(), key[6:17]), false)
		}
	}, apptest.WithKeys)
}

func TestKeysAreExplainedAsTheyStoodAtEachMoment(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		step := func() time.Time {
			was := w.Clock.Now()
			w.Pass(time.Hour)
			return was
		}
		order := w.Buy("", apptest.Lifetime, 2)
		w.Flush()
		first, bought := purchaseOf(w, order).Subject, step()
		leaked := w.KeyOf(order)
		wantCode(w, leaked.Key, "activate pc label Studio", usage.Valid)
		w.Admin("POST", "/v1/subjects/"+first+"/license-tokens", `{"device":"lab 1","until":"2030-01-01T00:00:00Z","reason":"air gap"}`)
		issued := step()
		wantText(t, "now", keysTold(w, first), "lk_1, active: It was issued on 2 November 2026 at 10:00 UTC by test. It follows order",
			"pc (Studio): active, added on 2 November 2026 at 10:00 UTC. It was last seen within a day of 2 November 2026 at 10:00 UTC.",
			`made an offline token for device "lab 1", to expire by 1 January 2030 at 00:00 UTC, because: air gap.`)
		w.Admin("DELETE", "/v1/license-keys/lk_1?reason=leaked", "")
		revoked := step()
		w.Assign(order, "heir")
		step()
		w.KeyOf(order)
		moved := step()
		w.Must(w.Polar.Act(books.Refund, order))
		w.Flush()

		states := func(who string, at time.Time) (text string) {
			x := explained(w, who, at)
			for _, k := range x.Keys {
				text += fmt.Sprintf("%s %s %t, ", k.ID, k.State, k.Works)
			}
			return text + fmt.Sprint(strings.Count(strings.Join(x.Lines(), ""), "Licence key lk_"), " lines, ", x.Omitted+x.OtherKeys, " left out")
		}
		want(t, "before any key", states(first, bought), "0 lines, 0 left out")
		want(t, "once issued", states(first, issued), "lk_1 active true, 1 lines, 0 left out")
		want(t, "once revoked", states(first, revoked), "lk_1 revoked false, 2 lines, 0 left out")
		want(t, "the former owner", states(first, time.Time{}), "2 lines, 0 left out")
		want(t, "the heir, before the move", states("heir", revoked), "0 lines, 0 left out")
		want(t, "the heir, after it", states("heir", moved), "lk_1 revoked false, lk_2 active true, 3 lines, 0 left out")
		want(t, "devices in the past", len(explained(w, first, issued).Devices), 0)
		wantText(t, "the heir", keysTold(w, "heir"), "lk_2, active: It gives nothing, since its purchase was refunded.",
			"since it was revoked on 2 November 2026 at 11:00 UTC by key:admin, because: leaked.", "Licence key lk_1 was revoked by key:admin, because: leaked.")
	}, apptest.WithLicenses)
}

func TestAKeyOfAChargebackSaysSo(t *testing.T) {
	apptest.OnBoth(t, paddlefake.Account, func(t *testing.T, s apptest.Shop) {
		order, events := s.Sold("acme", books.Lifetime, 1)
		s.Send(events...)
		key := s.KeyOf(order)
		s.Send(s.Act(books.OpenDispute, order)...)
		s.Send(s.Act(books.LoseDispute, order)...)
		wantText(t, "why", keysTold(s.World, key.ID), "since its purchase was charged back")
	}, apptest.WithLicenses)
}

func TestVeryManyKeysAreCountedAndNotAllListed(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Must(w.App.DB.Write(t.Context(), func(ctx context.Context, tx *store.Tx) (err error) {
			for i := 0; i < 600 && err == nil; i++ {
				_, err = tx.InsertLicenseKey(ctx, &store.LicenseKey{Subject: "school", CreatedBy: "test"}, usage.NewKey().Hash())
			}
			return err
		}))
		w.Pass(time.Hour)
		w.Admin("DELETE", "/v1/license-keys/lk_2", "")
		x := explained(w, "school", time.Time{})
		want(t, "keys and lines", fmt.Sprintln(len(x.Keys), x.Keys[0].ID, x.OtherKeys, len(x.Timeline), x.Omitted), "50 lk_551 550 500 101\n")
		wantText(t, "the last line", x.Timeline[499].Text, "lk_2 was revoked")
		x = explained(w, "lk_7", time.Time{})
		want(t, "an old key that was asked for", fmt.Sprintln(x.Keys[0].ID, x.OtherKeys), "lk_7 549\n")
	}, apptest.WithKeys)
}
