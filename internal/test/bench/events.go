package bench

import (
	_ "embed" // for the bodies
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const webhookSecret = "whsec_benchmark"

// The fake Stripe's objects have few fields and numbered ids, so these are our own.
var (
	//go:embed testdata/subscription.txt
	subscriptionTemplate string
	//go:embed testdata/invoice.txt
	invoiceTemplate string
)

// The events of the mix.
const (
	created = "customer.subscription.created"
	paid    = "invoice.paid"
	updated = "customer.subscription.updated"
)

// purchase is a new customer's subscription.
type purchase struct {
	subject, customer, subscription, item, invoice string
	start                                          time.Time
	// seats is the number in its newest event.
	seats int
}

// delivery is a signed request, and what it says.
type delivery struct {
	request       []byte
	id, eventType string
	purchase      *purchase
	seats         int
}

// newDeliveries returns n of the mix, rounded up to whole purchases. These come in waves,
// so that one's events are a wave apart, and any beginning of the list has about the same mix.
func newDeliveries(n int) []delivery {
	const wave = 100
	all := make([]delivery, 0, n+2)
	for len(all) < n {
		purchases := make([]*purchase, min(wave, (n-len(all)+2)/3))
		for i := range purchases {
			purchases[i] = newPurchase()
		}
		for _, eventType := range []string{created, paid, updated} {
			for _, p := range purchases {
				all = append(all, p.next(eventType))
			}
		}
	}
	return all
}

func newPurchase() *purchase {
	return &purchase{
		subject: "org_" + randomID(20), customer: "cus_" + randomID(14), subscription: "sub_" + randomID(24),
		item: "si_" + randomID(14), invoice: "in_" + randomID(24), start: time.Now().Add(-24 * time.Hour), seats: 1 + rand.IntN(9),
	}
}

// next returns the purchase's next event. An update adds a seat.
func (p *purchase) next(eventType string) delivery {
	template, at := subscriptionTemplate, p.start
	switch eventType {
	case paid:
		template = invoiceTemplate
	case updated:
		p.seats++
		at = at.Add(time.Duration(p.seats) * time.Second)
	}
	id := "evt_" + randomID(24)
	// Stripe indents its bodies, by two spaces for each level.
	object := strings.ReplaceAll(p.fill(template), "\n", "\n    ")
	body := fmt.Appendf(nil, `{
  "id": %q,
  "object": "event",
  "api_version": "2026-08-26.dahlia",
  "created": %d,
  "data": {
    "object": %s
  },
  "livemode": false,
  "pending_webhooks": 1,
  "request": {
    "id": "req_%s",
    "idempotency_key": %q
  },
  "type": %q
}`, id, at.Unix(), object, randomID(14), randomID(36), eventType)
	return delivery{request: signed(body), id: id, eventType: eventType, purchase: p, seats: p.seats}
}

func (p *purchase) fill(template string) string {
	values := map[string]string{
		"subject": p.subject, "customer": p.customer, "subscription": p.subscription, "item": p.item, "invoice": p.invoice,
		"seats": strconv.Itoa(p.seats), "amount": strconv.Itoa(1200 * p.seats),
		"start": unix(p.start), "end": unix(p.start.AddDate(0, 1, 0)),
	}
	return os.Expand(strings.TrimSpace(template), func(name string) string {
		if name == "random" {
			return randomID(24)
		}
		return values[name]
	})
}

// signed returns the whole request. Its signature is good for five minutes.
func signed(body []byte) []byte {
	now := unix(time.Now())
	return fmt.Appendf(nil, "POST /webhooks/stripe HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json; charset=utf-8\r\n"+
		"Stripe-Signature: t=%s,v1=%s\r\nContent-Length: %d\r\n\r\n%s", now, books.HexMAC(webhookSecret, now+".", body), len(body), body)
}

func unix(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }

func randomID(length int) string {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	id := make([]byte, length)
	for i := range id {
		id[i] = alphabet[rand.IntN(len(alphabet))]
	}
	return string(id)
}
