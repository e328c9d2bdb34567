package webhook_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/webhook"
)

func ExampleVerifier_Middleware() {
	const secret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	verifier, err := webhook.NewVerifier(webhook.Polar(), secret)
	if err != nil {
		log.Fatal(err)
	}
	handler := verifier.Middleware(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent) // Only verified requests get here.
	}), webhook.MiddlewareOptions{Logger: slog.New(slog.DiscardHandler)})

	// Sign one body as the provider would, then send it and an altered one.
	const signed = `{"seats":5}`
	header, err := webhook.Sign(webhook.Polar(), webhook.Message{ID: "evt_1", Time: time.Now(), Body: []byte(signed)}, secret)
	if err != nil {
		log.Fatal(err)
	}
	for _, body := range []string{signed, `{"seats":500}`} {
		r := httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/webhook", strings.NewReader(body))
		r.Header = header
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		fmt.Println(body, w.Code)
	}
	// Output:
	// {"seats":5} 204
	// {"seats":500} 401
}

func ExampleVerifier_Verify() {
	verifier, err := webhook.NewVerifier(webhook.Stripe(), "whsec_paidup_example")
	if err != nil {
		log.Fatal(err)
	}
	header := http.Header{}
	header.Set("Stripe-Signature", "t=1700000000,v1=139897fdc0b31fbbefe0b28eca3be37fc3e23224dee5263b0fe204ea2d49369d")
	body := []byte(`{"id":"evt_1","object":"event"}`)
	sent := time.Unix(1700000000, 0)

	fmt.Println(verifier.Verify(header, body, sent))
	err = verifier.Verify(header, body, sent.Add(time.Hour))
	fmt.Println(errors.Is(err, webhook.ErrTimestampTooOld))
	// Output:
	// <nil>
	// true
}

func ExampleSign() {
	header, err := webhook.Sign(webhook.Standard(), webhook.Message{
		ID:   "msg_p5jXN8AQM9LWM0D4loKWxJek",
		Time: time.Unix(1614265330, 0),
		Body: []byte(`{"test": 2432232314}`),
	}, "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(header.Get("Webhook-Signature"))
	// Output: v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=
}

func ExamplePaddle() {
	// While a secret is being replaced, give both.
	verifier, err := webhook.NewVerifier(webhook.Paddle(), "pdl_ntfset_new", "pdl_ntfset_old")
	if err != nil {
		log.Fatal(err)
	}
	header := http.Header{}
	header.Set("Paddle-Signature", "ts=1700000000;h1=50fda953ea29033897d5646263fd695b1e94d5aec6a4c1ffcb40bbcfd88bdf60")
	sent := time.Unix(1700000000, 0)

	fmt.Println(verifier.Verify(header, []byte(`{"event_id":"evt_1"}`), sent.Add(8*time.Second)))
	// Output: <nil>
}

func ExampleLemonSqueezy() {
	verifier, err := webhook.NewVerifier(webhook.LemonSqueezy(), "the signing secret")
	if err != nil {
		log.Fatal(err)
	}
	header := http.Header{}
	header.Set("X-Signature", "6cda7ba4d88e7949d7730a1f148c2b4ad2d3454ef941008f0459b575b9107596")
	body := []byte(`{"meta":{"event_name":"order_created"}}`)

	// No time is signed, so the same delivery still passes in ten years.
	fmt.Println(verifier.Verify(header, body, time.Now().AddDate(10, 0, 0)))
	// Output: <nil>
}
