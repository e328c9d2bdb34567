package bench

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
)

// outside is what Paidup calls: Stripe's API and a push target, both as fast as can be.
type outside struct {
	url string

	mu sync.Mutex
	// objects holds the API's answers, and reads counts the requests for each, by path.
	objects map[string]string
	reads   map[string]int
	// pushed has each subject's highest version.
	pushed map[string]entitlements
}

func (r *run) startOutside() *outside {
	o := &outside{objects: map[string]string{}, reads: map[string]int{}, pushed: map[string]entitlements{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", o.read)
	mux.HandleFunc("POST /push", o.push)
	server := httptest.NewServer(mux)
	r.Cleanup(server.Close)
	o.url = server.URL
	return o
}

// settings turns the token and the target on. Events that overtake each other wait
// for a settled read, and by default that would be two idle minutes on the clock.
func (o *outside) settings() string {
	return fmt.Sprintf(`api_token = "sk_test_benchmark"
api_url = "%[1]s"
api_requests_per_minute = 6_000_000
reconcile_every = "0"
settle_after = "2s"

[pushes.target]
url = "%[1]s/push"
secrets = "whsec_%[2]s"
`, o.url, base64.StdEncoding.EncodeToString([]byte(randomID(32))))
}

func (p *purchase) path() string { return "/v1/subscriptions/" + p.subscription }

// learn has the API show the purchases as their last events do.
func (o *outside) learn(deliveries []delivery) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for p := range effectsOf(deliveries).seats {
		o.objects[p.path()] = p.fill(subscriptionTemplate)
	}
}

func (o *outside) read(w http.ResponseWriter, r *http.Request) {
	o.mu.Lock()
	object, known := o.objects[r.URL.Path]
	o.reads[r.URL.Path]++
	o.mu.Unlock()
	if !known {
		http.NotFound(w, r)
		return
	}
	fmt.Fprint(w, object)
}

func (o *outside) push(w http.ResponseWriter, r *http.Request) {
	var push struct{ Data entitlements }
	if err := json.NewDecoder(r.Body).Decode(&push); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if push.Data.Version > o.pushed[push.Data.Subject].Version {
		o.pushed[push.Data.Subject] = push.Data
	}
}

// calls counts the requests to the API so far, but for the listing of prices, which no purchase causes.
func (o *outside) calls() (n int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, reads := range o.reads {
		n += reads
	}
	return n - o.reads["/v1/prices"]
}

// check wants every purchase read, and its last state pushed.
func (o *outside) check(deliveries []delivery) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for p, seats := range effectsOf(deliveries).seats {
		if o.reads[p.path()] == 0 {
			return fmt.Errorf("%s was never read", p.subscription)
		}
		if got := o.pushed[p.subject].Features.Seats.Limit; got != seats {
			return fmt.Errorf("the target has %d seats for %s, want %d", got, p.subject, seats)
		}
	}
	return nil
}
