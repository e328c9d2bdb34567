package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// withMeter gives every plan more credits than any run can spend.
var withMeter = strings.NewReplacer(
	"[features]\n", "[features]\ncredits = { type = \"meter\", resets = \"month\" }\n",
	"features = { ", "features = { credits = 1000000000, ",
)

// usage measures spending and the taking of seats.
func (r *run) usage(e engine) {
	paidup := r.startWith("Paidup", e.empty(r), withMeter.Replace(configuration))
	subscribers := manyOf(r.Large, newSubscription)
	r.send(paidup, subscribers, many)
	one := subscribers[0].purchase.subject
	anyone := func() string { return subscribers[rand.IntN(len(subscribers))].purchase.subject }

	turns := func(duration time.Duration) []turn {
		return []turn{r.intake(many)(duration), r.spending(anyone, many, duration), r.spending(always(one), many, duration)}
	}
	all := r.alternate("Spending, "+e.name+", 64 connections", paidup, turns, "deliveries", "many subjects", "one subject")
	r.judge("many subjects, × deliveries", all[1].over(all[0]), atLeast(1))
	r.judge("their p99, ms", spread{all[1].p99()}, under(50))
	r.judge("one subject, × many", all[2].over(all[1]), atLeast(0.5))
	r.judge("deliveries' p99 beside many subjects, ms", spread{r.deliverBeside(paidup, anyone)}, under(250))
	r.judge("the same beside one subject, ms", spread{r.deliverBeside(paidup, always(one))}, under(250))

	r.apply(load{connections: many, requests: r.Purchases, duration: time.Hour, request: func(int) []byte { return spendRequest(one) }}, paidup)
	r.apply(load{connections: many, requests: r.Subjects, duration: time.Hour, request: func(int) []byte { return holderRequest(one) }}, paidup)
	empty := r.startWith("the first", e.empty(r), withMeter.Replace(configuration))
	subjectAt := func(s *server) string { return map[*server]string{paidup: one, empty: randomID(20)}[s] }
	for _, call := range []struct {
		title   string
		request func(subject string) []byte
	}{
		{fmt.Sprintf("A spending after %d", r.Purchases), spendRequest},
		{fmt.Sprintf("A new holder among %d", r.Subjects), holderRequest},
	} {
		all := r.interleave(call.title+", "+e.name+", 1 connection", func(duration time.Duration) turn {
			return func(s *server) (timing, func() error) {
				return r.apply(load{connections: 1, requests: fastestSpending, duration: duration, request: func(int) []byte { return call.request(subjectAt(s)) }}, s), nil
			}
		}, paidup, empty)
		r.judge("its time, × the first", all[1].over(all[0]), atMost(2))
	}
}

// fastestSpending sizes a round's supply of requests, in requests a second.
const fastestSpending = 40_000

func always(subject string) func() string { return func() string { return subject } }

func spendingLoad(subject func() string, connections int, duration time.Duration) load {
	requests := make([][]byte, int(duration.Seconds()*fastestSpending)+1)
	for i := range requests {
		requests[i] = spendRequest(subject())
	}
	return load{
		connections: connections, requests: len(requests), duration: duration, request: func(i int) []byte { return requests[i] },
		inspect: func(_ int, body []byte) error {
			if !bytes.Contains(body, []byte(`"allowed":true`)) {
				return fmt.Errorf("a spending was answered %s", body)
			}
			return nil
		},
	}
}

// spending checks that the windows' sums have grown by exactly what was allowed.
func (r *run) spending(subject func() string, connections int, duration time.Duration) turn {
	l := spendingLoad(subject, connections, duration)
	return func(s *server) (timing, func() error) {
		used := func() (sum int) {
			r.must(s.db.QueryRow(`SELECT coalesce(sum(used), 0) FROM windows`).Scan(&sum))
			return sum
		}
		before, t := used(), r.apply(l, s)
		return t, func() error {
			if counted := used() - before; counted != len(t.latencies) {
				return fmt.Errorf("%d spendings were allowed, and %d are counted", len(t.latencies), counted)
			}
			return nil
		}
	}
}

// deliverBeside returns the p99 of 100 deliveries a second, beside full spending.
func (r *run) deliverBeside(s *server, subject func() string) float64 {
	duration := time.Duration(r.Rounds) * r.Duration
	deliveries := newDeliveries(int(duration/besidePace) + 1)
	p99 := r.p99Beside(s, sending(deliveries, many, duration), spendingLoad(subject, many, duration))
	r.must(s.check(deliveries))
	return p99
}

func spendRequest(subject string) []byte {
	const body = `{"feature":"credits","amount":1}`
	return fmt.Appendf(nil, "POST /v1/subjects/%s/usage HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nIdempotency-Key: %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", subject, apptest.AdminKey, randomID(36), len(body), body)
}

func holderRequest(subject string) []byte {
	return fmt.Appendf(nil, "PUT /v1/subjects/%s/holders/projects/%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: 0\r\n\r\n",
		subject, randomID(36), apptest.AdminKey)
}
