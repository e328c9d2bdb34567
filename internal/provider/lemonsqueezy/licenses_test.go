package lemonsqueezy_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestTheKeyInAWebhookIsNeitherStoredNorShown(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		seller := lemonsqueezyfake.New(books.Options{Now: s.Clock.Now})
		_, err := seller.Sell(books.One("acme", books.Lifetime, 1))
		s.Must(err)
		k, created := seller.AddKey(lemonsqueezyfake.Key{})
		// The short form is the key's last part.
		head, tail := k.Text[:13], k.Text[len(k.Text)-12:]
		cut := created
		cut.Body = created.Body[:strings.Index(string(created.Body), k.Text)+20]
		apptest.Want(t, "the outcome", s.Send(cut, seller.SetDisabled(k.ID, true), created), "ignored")
		apptest.Want(t, "that of a repeat", s.Send(created), "duplicate")

		wantHidden := func(masker provider.Masker) {
			t.Helper()
			var text strings.Builder
			s.Must(archive.Export(t.Context(), s.Config.Database, masker, &text))
			apptest.WantText(t, text.String(), `"key":"[masked]"`, `"instances_count":0`)
			for _, e := range s.Events("") {
				text.WriteString(s.Admin(http.MethodGet, "/v1/events/"+e.ID, "").Body)
			}
			if all := text.String() + s.Log(); strings.Contains(all, head) || strings.Contains(all, tail) {
				t.Errorf("the key is in:\n%s", all)
			}
		}
		// This masker knows nothing of keys, so it shows what is stored.
		wantHidden(provider.NewMasker())

		// An earlier release stored the body as it came.
		row, _ := ids.Event.Parse(s.Events("ignored")[0].ID)
		s.Must(s.App.DB.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error { return tx.SetPayload(ctx, row, created.Body) }))
		wantHidden(app.Masker())
	})
}
