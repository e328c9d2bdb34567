package push_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/notice"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAWaitingNoticeOutlastsAnErasureAndAClone(t *testing.T) {
	t.Parallel()
	clone, tg := storetest.Postgres(t), newTarget(t)
	s := shop{apptest.NewWith(t, storetest.SQLite(t), []books.Maker{polarfake.Account}, tg.as("mail", pastDue)).Shop(0), tg}
	s.refusing.Store(true)
	sale := books.One("acme", books.Monthly, 1)
	sale.Email = "ann@example.com"
	id, events := s.Sell(sale)
	s.deliver(events)
	s.do(books.FailRenewal, id)
	apptest.Want(t, "erasing", s.Admin(http.MethodPost, "/v1/subjects/acme/erase", `{}`).Status, http.StatusOK)

	var export strings.Builder
	s.Must(archive.Export(t.Context(), s.Config.Database, app.Masker(), &export))
	apptest.WantText(t, export.String(), `"table":"notices"`, pastDue)
	apptest.Want(t, "the address is kept", strings.Contains(export.String(), sale.Email), false)

	s.Stop()
	_, err := archive.Clone(t.Context(), s.Config.Database, clone, func(string, int64) {})
	s.Must(err)
	s.refusing.Store(false)
	s.Shop = s.Restart(func(w *apptest.World) { w.Config.Database = clone })
	s.Pass(time.Minute)
	apptest.Want(t, "what the clone sends", s.want(pastDue)[0], s.refused[0])
}

func TestTheOpenAPIDocumentHasEveryTypeOfNotice(t *testing.T) {
	t.Parallel()
	text := apptest.New(t, storetest.SQLite(t)).Admin(http.MethodGet, "/openapi.json", "").Body
	var document struct{ Webhooks map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	apptest.WantText(t, string(document.Webhooks["push"]), "#/components/schemas/PushBody")
	apptest.WantText(t, string(document.Webhooks["notice"]), "#/components/schemas/NoticeBody")
	for _, name := range notice.Types {
		apptest.WantText(t, text, `"`+string(name)+`"`)
	}
}
