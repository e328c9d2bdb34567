package bench

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

// licenses measures validation among many keys, and what a flood of wrong ones does.
func (r *run) licenses(e engine) {
	s, database := newStock(r.Subjects), e.empty(r)
	r.fill(database, s)
	seen := r.storeKeys(database)
	// Every subject has some projects, so those stand for devices.
	paidup := r.startWith("Paidup", database, fmt.Sprintf("trusted_proxies = [\"127.0.0.1\"]\n%s\n[licenses]\ndevices = \"projects\"\nsigning_keys = [%q]\n",
		configuration, apptest.SigningKey("bench")))
	plain := func(l load) turn { return func(s *server) (timing, func() error) { return r.apply(l, s), nil } }

	all := r.alternate(fmt.Sprintf("Validating among %d keys, %s", r.Purchases, e.name), paidup, func(duration time.Duration) []turn {
		n := int(duration.Seconds()*fastestReads) + 1
		return []turn{plain(reads(n, duration, s.randomSubject)), plain(r.validations(n/3+1, duration))}
	}, "reads", "validations")
	r.judge("× the reads", all[1].over(all[0]), atLeast(0.333))
	var written float64
	r.must(paidup.db.QueryRow(`SELECT count(*) FROM holders WHERE seen_at <> $1`, seen.UnixMicro()).Scan(&written))
	r.judge("devices written again within a day", spread{written}, atMost(0))

	duration := time.Duration(r.Rounds) * r.Duration
	flood := load{
		connections: many, requests: math.MaxInt, duration: duration, refusal: http.StatusTooManyRequests,
		request: func(int) []byte { return validateRequest(usage.NewKey(), "192.0.2.1") },
	}
	for _, beside := range []struct {
		title string
		load  load
	}{{"with no flood", load{}}, {"in a flood", flood}} {
		n := int(duration/besidePace) + 1
		deliveries := newDeliveries(n)
		r.judge("deliveries' p99 "+beside.title+", ms", spread{r.p99Beside(paidup, sending(deliveries, many, duration), beside.load)}, target{})
		r.must(paidup.check(deliveries))
		r.judge("validations' p99 "+beside.title+", ms", spread{r.p99Beside(paidup, r.validations(n, duration), beside.load)}, target{})
	}
}

func keyNumber(n int) usage.Key { return usage.Key(fmt.Sprint("key-", n)) }

// storeKeys shares the keys out among the purchases that give access, and gives each of their subjects a
// device. It returns when those were seen.
func (r *run) storeKeys(database string) (seen time.Time) {
	db, err := store.Open(r.Context(), database, nil)
	r.must(err)
	defer db.Close()
	var purchases []int64
	var subjects []string
	for o, err := range db.AllObjects(r.Context(), "polar") {
		if r.must(err); o.Subject != "" && ledger.WorthAKey(&o.Object) {
			purchases, subjects = append(purchases, o.ID), append(subjects, o.Subject)
		}
	}
	const batch = 5000
	seen = db.Now()
	for first := 0; first < r.Purchases; first += batch {
		r.must(db.Write(r.Context(), func(ctx context.Context, tx *store.Tx) (err error) {
			for n := first; n < min(first+batch, r.Purchases) && err == nil; n++ {
				_, err = tx.InsertLicenseKey(ctx, &store.LicenseKey{ObjectID: purchases[n%len(purchases)], CreatedBy: "mail"}, keyNumber(n).Hash())
				if err == nil && n < len(subjects) {
					err = tx.InsertHolder(ctx, store.Limit{Subject: subjects[n], Feature: "projects"}, store.Holder{ID: "laptop", Since: seen, SeenAt: seen})
				}
			}
			return err
		}))
	}
	return seen
}

// validations ask about random keys. They are few for each, so that none meets its ration.
func (r *run) validations(n int, duration time.Duration) load {
	requests := make([][]byte, min(n, 10*r.Purchases))
	for i := range requests {
		requests[i] = validateRequest(keyNumber(rand.IntN(r.Purchases)), "198.51.100.1")
	}
	return load{
		connections: many, requests: len(requests), duration: duration, request: func(i int) []byte { return requests[i] },
		inspect: func(_ int, body []byte) error {
			if !bytes.HasPrefix(body, []byte(`{"valid":true`)) {
				return fmt.Errorf("a stored key was answered %s", body)
			}
			return nil
		},
	}
}

func validateRequest(key usage.Key, from string) []byte {
	body := `{"key":"` + string(key) + `","device":"laptop"}`
	return fmt.Appendf(nil, "POST /licenses/validate HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-For: %s\r\nContent-Length: %d\r\n\r\n%s", from, len(body), body)
}
