package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

var floodFor = flag.Duration("flood", 0, "the least time for which the floods run together")

// flooders is how many clients each flood has.
const flooders = 32

func TestFloodsTogetherStarveNobody(t *testing.T) {
	if *floodFor == 0 {
		t.Skip("run this test alone, with -flood 1s, since it takes the processor from all others")
	}
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		began, site, shop := time.Now(), newSite(t, newDatabase(t)).meter(), newShop(t)
		var s *server
		opts := books.Options{StoreToken: func(subject string) string {
			return decode[struct{ Token string }](t, s.post("/v1/subjects/"+subject+"/store-token", "", http.StatusOK)).Token
		}}
		apple, google := appstorefake.Account(opts), googleplayfake.New(opts)
		site.connectStore(apple)
		site.connectStore(google.Account)
		site.save(fmt.Sprintf("trusted_proxies = ['127.0.0.1']\n%s\n[licenses]\ndevices = 'seats'\nsigning_keys = [%q]\n", site.config, apptest.SigningKey("e2e")))
		s = site.serveCapped()
		honest := &retrier{Transport: s.client.Transport.(*http.Transport)}
		honest.MaxIdleConnsPerHost, s.client.Transport = 2*flooders, honest
		s.deliver(shop.polar, []books.Event{subscriptionEvent(t, shop.polar, "org_42")})

		// Whoever shows no key or signature may be put out for a newcomer.
		refused := []int{http.StatusUnauthorized, http.StatusServiceUnavailable, noAnswer}
		signed := shop.polar.Request(t.Context(), s.webhookURL(), subscriptionEvent(t, shop.polar, "forged")).Header
		floods := map[string]*flood{
			"slow clients":            s.stallAll(),
			"forged at Polar":         s.flood("", refused, func(int) *http.Request { return s.request(http.MethodPost, "/webhooks/polar", signed, "{}") }),
			"forged at the App Store": s.flood("", refused, s.badChains()),
			"forged at Google Play":   s.flood("", refused, s.unknownKeyIDs(google)),
			"wrong licence keys": s.flood(`"unknown_key"`, []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, noAnswer}, func(n int) *http.Request {
				return s.activation(usage.NewKey(), "192.0.2."+strconv.Itoa(n%4))
			}),
		}
		stopSpending := shop.spendAtOnce(flooders, func(int64) {}, s)
		l, stopReading := shop.load(nil, s), s.keepReading("org_42", `"limit":5`)

		rounds := 0
		for done := false; !done && !t.Failed(); rounds++ {
			done = time.Since(began) > *floodFor
			for _, f := range floods {
				done = done && f.turns.Load() >= f.enough
			}
			for _, store := range []*books.Account{apple, google.Account} {
				s.sellInApp(store, fmt.Sprint(store.Setup().Provider, "_", rounds))
			}
			l.awaitAccepted(s, senders)
		}
		lives, teams, reads := l.stop(), stopSpending(), stopReading()
		for name, f := range floods {
			f.stop()
			t.Logf("%s: %d", name, f.turns.Load())
		}
		s.wantSmall()

		wantAnswers(s, lives, http.StatusOK)
		var calls callTotals
		calls.wantCountedOnce(s, teams)
		t.Logf("%d reads, %d sales in each store, %+v, %+v", reads, rounds, shop.wantNothingLost(s, lives), calls)
		if reads == 0 || calls.spent == 0 || calls.unanswered > 0 || s.seats("forged") != 0 {
			t.Errorf("%d reads were answered, the calls were %+v, and the forged purchase gives %d seats", reads, calls, s.seats("forged"))
		}
		minutes := 1 + int(time.Since(began)/time.Minute)
		if fetches := google.KeyFetches(); fetches > minutes {
			t.Errorf("Google's keys were fetched %d times in %d minutes", fetches, minutes)
		}
		if lines := strings.Count(s.stderr.String(), "level=WARN"); lines > 200*minutes {
			t.Errorf("%d warnings in %d minutes: %s", lines, minutes, s)
		}
		// Whether a request beats its deadline depends on the machine.
		t.Logf("%d real requests were sent again", honest.retries.Load())
	})
}

// A retrier sends a request again after a 503 or no answer, as providers and clients do.
type retrier struct {
	*http.Transport
	retries atomic.Int64
}

func (r *retrier) RoundTrip(request *http.Request) (*http.Response, error) {
	const tries = 10
	for try := 1; ; try++ {
		response, err := r.Transport.RoundTrip(request)
		if try == tries || err == nil && response.StatusCode != http.StatusServiceUnavailable {
			return response, err
		}
		if err == nil {
			response.Body.Close()
		}
		r.retries.Add(1)
		if request = request.Clone(request.Context()); request.GetBody != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// A flood has shown what it can do after enough turns.
type flood struct {
	turns  atomic.Int64
	enough int64
	stop   func()
}

// flood sends requests without pause. Each answer must have one of the statuses, or else the text.
func (s *server) flood(text string, statuses []int, request func(n int) *http.Request) *flood {
	f, stranger := &flood{enough: 4 * flooders}, *s
	// Its connections are put out in time, so no real request may share them.
	stranger.client = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: flooders}}
	s.t.Cleanup(stranger.client.CloseIdleConnections)
	f.stop = repeat(s.t, flooders, func(n int) {
		r := request(n)
		if status, body := stranger.try(r); !slices.Contains(statuses, status) && (text == "" || !strings.Contains(body, text)) {
			s.t.Errorf("%s got %d %s", r.URL.Path, status, body)
		} else if status != noAnswer {
			f.turns.Add(1)
		}
	})
	return f
}

// stallAll opens more connections than the server will hold, which stall in every way, and then keeps
// replacing them. It has a pace, since more bytes than a server can read would push out any body.
func (s *server) stallAll() *flood {
	all := stalls()
	held, pace := make([]net.Conn, all[0].clients), time.Tick(10*time.Millisecond)
	for i := range held {
		held[i] = s.send(all[i%len(all)].sends)
	}
	f := &flood{enough: 4 * flooders}
	f.stop = repeat(s.t, 1, func(n int) {
		<-pace
		conn, err := s.trySend(all[n%len(all)].sends)
		if err != nil {
			s.t.Errorf("a slow client: %v", err)
			return
		}
		held[n%len(held)].Close()
		held[n%len(held)] = conn
		f.turns.Add(1)
	})
	return f
}

func (s *server) badChains() func(int) *http.Request {
	var bodies []string
	now := time.Now()
	for _, signer := range appstorefake.Forgeries(now) {
		payload := fmt.Sprintf(`{"signedDate":%d,"data":{"bundleId":%q,"environment":"Sandbox"}}`, now.UnixMilli(), appstorefake.BundleID)
		bodies = append(bodies, string(appstorefake.Body(signer.Sign(json.RawMessage(payload)))))
	}
	return func(n int) *http.Request {
		return s.request(http.MethodPost, "/webhooks/appstore", http.Header{"Content-Type": {"application/json"}}, bodies[n%len(bodies)])
	}
}

// unknownKeyIDs has a wrong signature under a known id too.
func (s *server) unknownKeyIDs(google *googleplayfake.Play) func(int) *http.Request {
	tokens := []string{google.Mint(func(t *googleplayfake.PushToken) { t.Forged = true })}
	for i := range 8 {
		tokens = append(tokens, google.Mint(func(t *googleplayfake.PushToken) { t.Forged, t.KeyID = true, strconv.Itoa(i) }))
	}
	return func(n int) *http.Request {
		return s.request(http.MethodPost, "/webhooks/googleplay", http.Header{"Authorization": {"Bearer " + tokens[n%len(tokens)]}}, "{}")
	}
}

func (s *server) activation(key usage.Key, from string) *http.Request {
	return s.request(http.MethodPost, "/licenses/activate", http.Header{"X-Forwarded-For": {from}}, `{"key":"`+string(key)+`","device":"laptop"}`)
}

// connectStore serves an app store's fake on loopback, and sells the team plan there.
func (s *site) connectStore(store *books.Account) {
	api, setup := httptest.NewServer(store), store.Setup()
	s.t.Cleanup(api.Close)
	var table strings.Builder
	fmt.Fprintf(&table, "[connections.%s]\nprovider = %[1]q\nmode = 'sandbox'\napi_url = %q\nreconcile_every = '0'\n%s\n", setup.Provider, api.URL, noRateLimit)
	s.edit("[features]", table.String()+apptest.StoreSettings(setup, api.URL)+"[features]",
		"products.polar", fmt.Sprintf("products.%s = { monthly = %q }\nproducts.polar", setup.Provider, setup.Products[books.Solo.Key]))
}

// sellInApp has a subject subscribe in a store, and then activate a device with a licence key.
func (s *server) sellInApp(store *books.Account, subject string) {
	if _, err := store.Sell(books.One(subject, books.Solo, 1)); err != nil {
		s.t.Fatal(err)
	}
	for _, event := range store.Take() {
		s.do(store.Request(s.t.Context(), s.url()+"/webhooks/"+store.Setup().Provider, event), http.StatusOK)
	}
	s.until("the sale to "+subject, func() bool { return s.seats(subject) == 1 })
	key := decode[usage.IssuedKey](s.t, s.post("/v1/subjects/"+subject+"/license-keys", "", http.StatusCreated)).Key
	wantText(s.t, s.do(s.activation(key, "198.51.100.1"), http.StatusOK), `"valid":true`)
}
