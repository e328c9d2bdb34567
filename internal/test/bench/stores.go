package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// fastestFaked sizes a round's supply of a fake's deliveries, which are slow to make.
const fastestFaked = 4000

// fakedShop is a server with one connection, to a fake.
type fakedShop struct {
	*server
	newAccount books.Maker
	// account is the latest round's, and answers the server's reads.
	account atomic.Pointer[books.Account]
	rounds  uint64
	taken   int
}

// stores compares each app store's intake with Polar's.
func (r *run) stores(e engine) {
	shops := map[*server]*fakedShop{}
	var servers []*server
	for _, newAccount := range append([]books.Maker{fakes.Of("polar")}, fakes.Stores...) {
		shop := r.startFaked(e, newAccount)
		shops[shop.server], servers = shop, append(servers, shop.server)
	}
	all := r.interleave("App stores, "+e.name+", 64 connections", func(duration time.Duration) turn {
		requests := map[*server][][]byte{}
		for _, s := range servers {
			requests[s] = r.lives(shops[s], int(duration.Seconds()*fastestFaked)+1)
		}
		return func(s *server) (timing, func() error) {
			t := r.apply(load{connections: many, requests: len(requests[s]), duration: duration, request: func(i int) []byte { return requests[s][i] }}, s)
			return t, func() error { return shops[s].wantTaken(len(t.latencies)) }
		}
	}, servers...)
	for _, store := range all[1:] {
		r.judge(store.name+" × Polar", store.over(all[0]), atLeast(0.333))
	}
}

func (r *run) startFaked(e engine, newAccount books.Maker) *fakedShop {
	shop, setup := &fakedShop{newAccount: newAccount}, fakes.Setup(newAccount)
	shop.account.Store(newAccount(books.Options{}))
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { shop.account.Load().ServeHTTP(w, req) }))
	r.Cleanup(api.Close)
	keys := fmt.Sprintf("webhook_secrets = %q\nsubject_metadata_key = %q\n", setup.Secret, books.SubjectKey)
	if setup.IsStore() {
		keys = apptest.StoreSettings(setup, api.URL)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n[plans.faked]\nfeatures = { pro = true }\nproducts.faked = { monthly = %q }\n", configuration, setup.Products[books.Solo.Key])
	fmt.Fprintf(&text, "[connections.faked]\nprovider = %q\nmode = \"sandbox\"\napi_url = %q\nreconcile_every = \"0\"\n", setup.Provider, api.URL)
	shop.server = r.startWith(setup.Name, e.empty(r), text.String()+keys)
	return shop
}

// lives returns at least n signed requests. In waves, new subjects subscribe, renew and cancel.
func (r *run) lives(shop *fakedShop, n int) (requests [][]byte) {
	shop.rounds++
	account := shop.newAccount(books.Options{Seed: shop.rounds, StoreToken: func(subject string) string { return r.storeToken(shop.server, subject) }})
	shop.account.Store(account)
	for len(requests) < n {
		wave := make([]string, min(100, (n-len(requests)+2)/3))
		for i := range wave {
			var err error
			wave[i], err = account.Sell(books.One("org_"+randomID(20), books.Solo, 1))
			r.must(err)
		}
		for _, verb := range []books.Verb{books.Renew, books.Cancel} {
			for _, id := range wave {
				r.must(account.Act(verb, id))
			}
		}
		for _, e := range account.Take() {
			var request bytes.Buffer
			r.must(account.Request(r.Context(), "http://localhost/webhooks/faked", e).Write(&request))
			requests = append(requests, request.Bytes())
		}
	}
	return requests
}

func (r *run) storeToken(s *server, subject string) string {
	var answer struct{ Token string }
	r.apply(load{
		connections: 1, requests: 1, duration: patience,
		request: func(int) []byte {
			return []byte("POST /v1/subjects/" + subject + "/store-token HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + apptest.AdminKey + "\r\n\r\n")
		},
		inspect: func(_ int, body []byte) error { return json.Unmarshal(body, &answer) },
	}, s)
	return answer.Token
}

// wantTaken checks that n more events are stored, and merged or at least understood. A store's then wait for their reads.
func (s *fakedShop) wantTaken(n int) error {
	s.taken += n
	var got int
	if err := s.db.QueryRow(`SELECT count(*) FROM events WHERE processed_at IS NOT NULL OR awaits IS NOT NULL`).Scan(&got); err != nil || got == s.taken {
		return err
	}
	return fmt.Errorf("%d events are merged, want %d", got, s.taken)
}
