package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func unlicense(w *apptest.World) {
	team := w.Config.Plans["team"]
	team.License = false
	w.Config.Plans["team"] = team
}

func TestAnEditOfLicenseMovesPurchases(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.New(t, newDatabase(t), apptest.WithKeys)
		named, kept := w.Buy("zed", apptest.Lifetime, 2), w.Buy("kept", apptest.Lifetime, 2)
		w.Flush()
		w.Assign(kept, "kept")
		before := compare(w, apptest.WithLicenses, "")

		on, err := w.TryReplica(app.Options{Publish: true, AcceptAccessLoss: true}, apptest.WithLicenses)
		w.Must(err)
		on.Pass(0)
		apptest.WantText(t, on.Log(), "plans.team.license: none -> on", "the catalog takes features from a subject")
		p, err := on.App.Ledger.Purchase(t.Context(), named)
		w.Must(err)

		const gains, loses = " gains: free>team, pro off>on, projects 3>unlimited, seats 0>2 (pur would come from %s)",
			" loses: team>free, pro on>off, projects unlimited>3, seats 2>0 (pur would move to %s, by the edit of license)"
		before.want(t, p.Subject+fmt.Sprintf(gains, "zed"), "zed"+fmt.Sprintf(loses, p.Subject))
		apptest.Want(t, "moved", before.Catalog.Moved, 1)
		compare(on, unlicense, "").want(t, p.Subject+fmt.Sprintf(loses, "zed"), "zed"+fmt.Sprintf(gains, p.Subject))
		compare(on, unlicense, "subject,plan\nzed,team\nkept,team\n").want(t)

		on.KeyOf(named)
		compare(on, unlicense, "").want(t)
	})
}

func TestAPurchaseThatNobodyNamedHasASubjectOnlyWhileLicensed(t *testing.T) {
	for _, tt := range []struct {
		now, edit apptest.Option
		want      string
	}{
		{apptest.WithKeys, apptest.WithLicenses, "gains, 0 unowned: pur has no subject now"},
		{apptest.WithLicenses, unlicense, "loses, 1 unowned: pur would have no subject, since its plan would not be licensed"},
	} {
		w := apptest.New(t, storetest.SQLite(t), tt.now)
		w.Buy("", apptest.Lifetime, 2)
		w.Flush()
		o := compare(w, tt.edit, "")
		w.Must(o.err)
		d := o.differences[0]
		apptest.Want(t, "the difference", fmt.Sprintf("%s, %d unowned: %s", d.Effect, o.Unowned, purchaseID.ReplaceAllString(strings.Join(d.Notes, ""), "pur")), tt.want)
	}
}
