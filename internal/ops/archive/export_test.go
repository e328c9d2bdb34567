package archive_test

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// rawValue matches a time in microseconds, or JSON inside a string.
var rawValue = regexp.MustCompile(`^(\d{16}|"[\[{].*)$`)

func TestAnExportShowsTimesAsTimesAndJSONAsJSON(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w, _ := seller(t, newDatabase(t))
		e := exportOf(t, w.Config.Database)
		if e.Format != "paidup-export" || e.Version != 1 || e.Schema < 2 {
			t.Errorf("the header is %+v", e.Header)
		}
		same(t, "a time", string(e.rows["revisions"][0]["created_at"]), `"2026-11-02T09:00:00Z"`)
		same(t, "the first subject", string(e.rows["subjects"][0]["subject"]), `"acme"`)
		same(t, "the key for references", string(e.rows["secrets"][0]["secret_value"]), `"[masked]"`)
		for table, rows := range e.rows {
			for _, row := range rows {
				for column, value := range row {
					if rawValue.Match(value) && string(value) != `"[masked]"` {
						t.Fatalf("%s.%s comes out as %s; name it in store/tables.go", table, column, value)
					}
				}
			}
		}
	})
}

func TestAnExportHasEveryTableOfOursAndNoOther(t *testing.T) {
	t.Parallel()
	database := apptest.New(t, storetest.SQLite(t)).Config.Database
	db := storetest.Connect(t, database)
	defer db.Close()
	var ours string
	must(t, db.QueryRow(`SELECT group_concat(name, ' ' ORDER BY name) FROM sqlite_schema
		WHERE type = 'table' AND name NOT LIKE 'river%' AND name NOT LIKE 'sqlite%' AND name <> 'paidup_migrations'`).Scan(&ours))
	storetest.Exec(t, database, `CREATE TABLE _litestream_seq (id INTEGER)`)
	same(t, "tables", slices.Sorted(maps.Keys(exportOf(t, database).Rows)), strings.Fields(ours))
}

// oddPayloads are bodies, and the field and value with which each is exported.
var oddPayloads = []struct{ body, field, value string }{
	{
		"{\n  \"client_secret\": \"polar_c_0123456789\",\n  \"url\": \"/c/polar_c_0123456789\", \"n\": 12345678901234567890, \"s\": \"<é>\"\n}",
		"payload", `{"client_secret":"[masked]","url":"/c/[masked]","n":12345678901234567890,"s":"<é>"}`,
	},
	{"cut\n\x00\"token\": \"abc\", \"sh", "payload_text", `"cut\n\u0000\"token\": \"[masked]\", \"sh"`},
	{"\xff\"token\":\"abc\"", "payload_base64", `"/yJ0b2tlbiI6IlttYXNrZWRdIg=="`},
	{"null", "payload_text", `"null"`},
	{"", "payload_text", `""`},
}

func deliverOddPayloads(w *apptest.World) {
	for i, p := range oddPayloads {
		w.Deliver(books.Event{ID: "odd_" + strings.Repeat("x", i), Body: []byte(p.body)})
	}
}

func TestEveryPayloadComesOutWithItsSecretsMasked(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.New(t, newDatabase(t))
		deliverOddPayloads(w)
		payloads := exportOf(t, w.Config.Database).rows["payloads"]
		for i, p := range oddPayloads {
			same(t, p.field, string(payloads[i][p.field]), p.value)
		}
	})
}

func TestEveryProvidersLinksAreMaskedWhoeverSentThem(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	fields := strings.Fields(`customer_portal customer_portal_url customer_portal_update_subscription update_payment_method
		update_subscription_payment_method cancel cancel_subscription overview receipt receipt_url invoice_url
		hosted_invoice_url invoice_pdf hosted_regulatory_receipt_url url client_secret token`)
	for _, field := range fields {
		w.Deliver(books.Event{ID: field, Body: []byte(`{"` + field + `":"https://example.com/sign-in"}`)})
	}
	payloads := exportOf(t, w.Config.Database).rows["payloads"]
	for i, field := range fields {
		same(t, field, string(payloads[i]["payload"]), `{"`+field+`":"[masked]"}`)
	}
}

func TestACheckoutsSecretURLIsMasked(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		database := apptest.New(t, newDatabase(t)).Config.Database
		storetest.Exec(t, database, `INSERT INTO checkouts (connection, provider_id, reference, subject, created_at, secret_url)
			VALUES ('polar', 'c1', 'r1', 'acme', 1, 'https://example.com/checkout/polar_c_0123456789')`)
		same(t, "the URL", string(exportOf(t, database).rows["checkouts"][0]["secret_url"]), `"[masked]"`)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAnExportIsOfOneMomentAndHoldsUpNoDelivery(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.New(t, newDatabase(t))
		sell(w, "early")
		var text strings.Builder
		must(t, archive.Export(t.Context(), w.Config.Database, app.Masker(), writerFunc(func(line []byte) (int, error) {
			if text.Len() == 0 {
				sell(w, "late")
			}
			return text.Write(line)
		})))
		same(t, "sales", parse(t, text.String()).wantWholeSales(t), 1)
		w.WantSeats("late", 1)
	})
}

func TestAnExportThatCannotBeWrittenFails(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.New(t, newDatabase(t))
		sell(w, "acme")
		wantError(t, archive.Export(t.Context(), w.Config.Database, app.Masker(), writerFunc(func(line []byte) (int, error) {
			if strings.HasPrefix(string(line), `{"table":"events"`) {
				return 0, errors.New("the disk is full")
			}
			return len(line), nil
		})), "export events: the disk is full")
	})
}
