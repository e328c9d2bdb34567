package scenario

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const (
	secretName  = "Forgettable Person"
	secretEmail = "forget.me@example.com"
)

// everything returns all that the database holds, and its payloads as they were received.
func everything(w *world) string {
	all := []byte(rawContent(w))
	eachPayload(w, func(_, received []byte) { all = append(all, received...) })
	return string(all)
}

func eachPayload(w *world, visit func(stored, received []byte)) {
	w.Must(w.App.DB.Snapshot(w.T.Context(), func(s *store.Snapshot) error {
		t := s.Tables[slices.IndexFunc(s.Tables, func(t store.Table) bool { return t.Name == "payloads" })]
		column := slices.IndexFunc(t.Columns, func(c store.Column) bool { return c.Name == "payload" })
		for row, err := range s.Rows(w.T.Context(), t) {
			w.Must(err)
			stored := row[column].([]byte)
			w.Must(t.Expand(row))
			visit(stored, row[column].([]byte))
		}
		return nil
	}))
}

// rawContent returns SQLite's files byte for byte, and on PostgreSQL every row of every table.
func rawContent(w *world) string {
	var all strings.Builder
	if !store.IsPostgres(w.Config.Database) {
		files, err := filepath.Glob(w.Config.Database + "*")
		w.Must(err)
		for _, name := range files {
			// Closing any descriptor of these would drop the process's locks on them.
			f, err := os.Open(name)
			w.Must(err)
			w.T.Cleanup(func() { f.Close() })
			_, err = f.WriteTo(&all)
			w.Must(err)
		}
		return all.String()
	}
	db := storetest.Connect(w.T, w.Config.Database)
	defer db.Close()
	var rows, payloads []byte
	w.Must(db.QueryRow(`SELECT string_agg(query_to_xml('SELECT * FROM ' || table_name, true, false, '')::text, ''),
		(SELECT string_agg(payload, '') FROM payloads)
		FROM information_schema.tables WHERE table_schema = current_schema()`).Scan(&rows, &payloads))
	return string(rows) + string(payloads)
}

func wantRemembered(w *world, remembered bool) {
	w.T.Helper()
	text := strings.ToLower(everything(w) + w.Log())
	for _, detail := range []string{secretName, secretEmail} {
		want(w.T, fmt.Sprintf("%q is held", detail), strings.Contains(text, strings.ToLower(detail)), remembered)
	}
}

func erase(w *world, subject string) ledger.Erasure {
	return apptest.Call[ledger.Erasure](w, "POST", "/v1/subjects/"+subject+"/erase", "")
}

func forgettable(w *world) string {
	_, err := w.Polar.AddCustomer(books.Customer{ExternalID: "user_7", Name: secretName, Email: secretEmail})
	w.Must(err)
	return w.Buy("user_7", apptest.Monthly, 10)
}

func TestErasedDetailsNeverComeBack(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		id := forgettable(w)
		sent := append(w.Polar.Take(), body("checkout.created", fields{"customer_email": strings.ToUpper(secretEmail)}))
		neighbour := buyer("neighbour").order("order.paid", t1, nil)
		w.Deliver(append(sent, neighbour)...)
		wantRemembered(w, true)
		// A search for words would miss what compressed payloads leave in freed pages.
		var blocks []string
		eachPayload(w, func(stored, received []byte) {
			if bytes.Contains(bytes.ToLower(received), []byte(secretEmail)) {
				blocks = append(blocks, string(stored))
			}
		})
		left := func() int {
			raw := rawContent(w)
			return len(slices.DeleteFunc(slices.Clone(blocks), func(block string) bool { return !strings.Contains(raw, block) }))
		}
		want(t, "compressed payloads with the address", left(), len(sent))

		want(t, "erasure", erase(w, "user_7"), ledger.Erasure{Subject: "user_7", Customers: 1, Payloads: len(sent)})
		wantRemembered(w, false)
		want(t, "compressed payloads left", left(), 0)
		wantText(t, "a neighbour's payload", string(stored(w, neighbour).Payload), "neighbour@example.com")

		for _, e := range w.Events("pending") {
			want(t, "a retry with no payload", w.Admin("POST", "/v1/events/"+e.ID+"/retry", "").Field("state"), "pending")
		}
		w.Deliver(sent...)
		w.Must(w.Polar.Act(books.Renew, id))
		w.Must(w.Polar.ChangeSeats(id, 20, books.BillNow))
		w.Flush()
		w.Settle()
		w.Reconcile("")
		wantRemembered(w, false)
		w.WantFinished()
		wantSeatHistory(w, "user_7", 10, 20)
	}, apptest.WithToken)
}

func TestAnErasureCoversCustomersWhoTurnUpLater(t *testing.T) {
	for name, turnUp := range map[string]func(*world){
		"by webhook": func(w *world) { w.Flush() },
		"by import":  func(w *world) { w.Reconcile("") },
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, w *world) {
				want(t, "customers", erase(w, "user_7").Customers, 0)
				forgettable(w)
				turnUp(w)
				wantRemembered(w, false)
				w.WantSeats("user_7", 10)
			}, apptest.WithToken)
		})
	}
}

func TestAnErasedCustomersFailedEventCanStillBeRepaired(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		id := forgettable(w)
		w.Flush()
		erase(w, "user_7")
		mend := storetest.Break(t, w.Config.Database, "changes", "true")
		w.Must(w.Polar.Act(books.Cancel, id))
		w.Must(w.Polar.Act(books.Uncancel, id))
		w.Must(w.Polar.ChangeSeats(id, 20, books.BillLater))
		w.Flush()
		failed := w.Events("failed")
		want(t, "failed events", len(failed), 1)
		wantRemembered(w, false)

		mend()
		w.Pass(time.Minute)
		w.WantFinished()
		w.WantSeats("user_7", 20)
		_, err := w.App.Inbox.Replay(t.Context(), failed[0].ID, "test")
		wantText(t, "a replay", fmt.Sprint(err), "pruned or erased")
	})
}

func TestErasureFindsACheckoutThatNeverMadeACustomer(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(body("checkout.created", fields{"external_customer_id": "user_7", "customer_name": secretName, "customer_email": secretEmail}))
		w.Deliver(body("checkout.created", fields{"external_customer_id": "user_77"}))
		want(t, "payloads", erase(w, "user_7").Payloads, 1)
		wantRemembered(w, false)
	})
}

func TestAnErasureAndANewCustomerSeeEachOther(t *testing.T) {
	t.Parallel()
	w := apptest.New(t, storetest.Postgres(t))
	for i := range 30 {
		b := buyer("user_" + strconv.Itoa(i))
		var delivery sync.WaitGroup
		delivery.Go(func() {
			w.Deliver(body("customer.created", b.customer(fields{"name": secretName, "email": secretEmail})))
		})
		erase(w, string(b))
		delivery.Wait()
	}
	wantRemembered(w, false)
}
