package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// effects is what acknowledged deliveries must have left behind.
type effects struct {
	events, invoices []string
	// seats has the number in each purchase's newest event.
	seats map[*purchase]int
}

func effectsOf(deliveries []delivery) effects {
	e := effects{seats: map[*purchase]int{}}
	for _, d := range deliveries {
		e.events = append(e.events, d.id)
		if d.eventType == paid {
			e.invoices = append(e.invoices, d.purchase.invoice)
		} else {
			e.seats[d.purchase] = d.seats
		}
	}
	return e
}

func (s *server) checkPaidup(deliveries []delivery) error {
	e := effectsOf(deliveries)
	return cmp.Or(
		s.wantRows(`events WHERE connection = 'stripe' AND state = 'processed' AND provider_id`, e.events),
		s.wantRows(`objects WHERE provider_id`, e.invoices),
		s.wantSeats(e.seats),
	)
}

// entitlements is the part of an answer, or of a push's data, that the checks read.
type entitlements struct {
	Subject  string
	Version  int64
	Features struct{ Seats struct{ Limit int } }
}

func entitlementsRequest(subject string) []byte {
	return []byte("GET /v1/subjects/" + subject + "/entitlements HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + apptest.ReadKey + "\r\n\r\n")
}

// wantSeats asks as the seller's application would.
func (s *server) wantSeats(seats map[*purchase]int) error {
	purchases := slices.Collect(maps.Keys(seats))
	asked, err := load{
		connections: 4, requests: len(purchases), duration: patience,
		request: func(i int) []byte { return entitlementsRequest(purchases[i].subject) },
		inspect: func(i int, body []byte) error {
			var got entitlements
			if err := json.Unmarshal(body, &got); err != nil {
				return err
			}
			if p := purchases[i]; got.Features.Seats.Limit != seats[p] {
				return fmt.Errorf("%s has %d seats, want %d", p.subject, got.Features.Seats.Limit, seats[p])
			}
			return nil
		},
	}.run(s.address)
	if err == nil && len(asked.latencies) < len(purchases) {
		return fmt.Errorf("only %d of %d subjects were read in %s", len(asked.latencies), len(purchases), patience)
	}
	return err
}

func (s *server) checkPeer(deliveries []delivery) error {
	e := effectsOf(deliveries)
	var subscriptions []string
	items := map[int][]string{}
	for p, seats := range e.seats {
		subscriptions, items[seats] = append(subscriptions, p.subscription), append(items[seats], p.item)
	}
	err := cmp.Or(
		s.wantRows(`stripe.invoices WHERE status = 'paid' AND id`, e.invoices),
		s.wantRows(`stripe.subscriptions WHERE status = 'active' AND id`, subscriptions),
	)
	for seats, ids := range items {
		err = cmp.Or(err, s.wantRows(`stripe.subscription_items WHERE quantity = `+strconv.Itoa(seats)+` AND id`, ids))
	}
	return err
}

// floorCheck can only count, since the floor keeps no ids.
func (s *server) floorCheck() func([]delivery) error {
	want := 0
	return func(deliveries []delivery) error {
		want += len(deliveries)
		var got int
		if err := s.db.QueryRow(`SELECT count(*) FROM bodies`).Scan(&got); err != nil || got == want {
			return err
		}
		return fmt.Errorf("%d bodies are stored, want %d", got, want)
	}
}

// wantRows looks for one row with each id, in "TABLE WHERE … COLUMN".
func (s *server) wantRows(from string, ids []string) error {
	for some := range slices.Chunk(ids, 500) {
		var got int
		if err := s.db.QueryRow(`SELECT count(*) FROM ` + from + ` IN ('` + strings.Join(some, `', '`) + `')`).Scan(&got); err != nil {
			return err
		}
		if got != len(some) {
			return fmt.Errorf("found %d of %d rows in %s", got, len(some), from)
		}
	}
	return nil
}
