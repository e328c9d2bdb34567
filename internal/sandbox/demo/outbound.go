package demo

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/webhook"
)

const resendKey = "re_demo"

// outside is what Paidup sends to in the demo: a licensing system that takes
// pushes, and an imitation of Resend.
type outside struct {
	mail       *mailtest.Resend
	pushSecret string
	pushed     sync.Map // subject → the entitlements last pushed
}

// newOutside also returns one handler for both, and for Polar's API.
func newOutside(polar http.Handler, now func() time.Time) (*outside, http.Handler, error) {
	o := &outside{
		mail:       mailtest.NewResend(resendKey, now),
		pushSecret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text())),
	}
	verifier, err := webhook.NewVerifier(webhook.Standard(), o.pushSecret)
	if err != nil {
		return nil, nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/v1/", polar)
	mux.Handle("/emails", o.mail)
	mux.Handle("/licensing", verifier.Middleware(http.HandlerFunc(o.takePush), webhook.MiddlewareOptions{Now: now, Logger: slog.New(slog.DiscardHandler)}))
	return o, mux, nil
}

func (o *outside) takePush(w http.ResponseWriter, r *http.Request) {
	var push struct{ Data entitlement.Entitlements }
	if err := json.NewDecoder(r.Body).Decode(&push); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	o.pushed.Store(push.Data.Subject, push.Data)
}

func (o *outside) mailsTo(address string) []mailtest.Mail {
	return slices.DeleteFunc(o.mail.Sent(), func(m mailtest.Mail) bool { return m.ToAddress != address })
}

// await waits for the server's background work to bring something about.
func (s *story) await(ctx context.Context, claim string, holds func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for s.err == nil && ctx.Err() == nil && !holds() {
		time.Sleep(10 * time.Millisecond)
	}
	return s.check(holds(), claim)
}

func receiptAndPush(ctx context.Context, s *story) {
	const subject, address = "org_88", "billing@customer.example"
	s.say(`%s subscribes with 3 seats. Polar tells of the payment twice, as "created"
and as "paid".`, subject)
	_, err := s.polar.AddCustomer(books.Customer{ExternalID: subject, Email: address})
	s.must(err)
	s.subscribe(subject, monthly, 3)
	s.deliver(ctx, s.take()...)
	e := s.expect(ctx, subject, "team", 3)

	var pushed entitlement.Entitlements
	if s.await(ctx, "the change is pushed", func() bool {
		last, _ := s.outside.pushed.Load(subject)
		pushed, _ = last.(entitlement.Entitlements)
		return pushed.Version == e.Version
	}) {
		s.say(`Your licensing system did not have to ask. It got a signed push:`)
		s.printf("     < %s has seats %s, at version %d\n", subject, explain.Value(pushed.Features["seats"]), pushed.Version)
	}

	if s.await(ctx, "a receipt is mailed", func() bool { return len(s.outside.mailsTo(address)) > 0 }) {
		mails := s.outside.mailsTo(address)
		s.check(len(mails) == 1, "the payment gets one receipt")
		s.say(`And the buyer got one receipt, which here goes to an imitation of Resend:`)
		for line := range strings.Lines("To: " + address + "\nSubject: " + mails[0].Subject + "\n\n" + strings.TrimSpace(mails[0].Text)) {
			s.printf("%s\n", strings.TrimRight("     | "+line, " \n"))
		}
	}
}
