package webhook_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/webhook"
)

// Paddle's own vectors, from the tests of its Go and Python libraries (Apache-2.0).
var (
	paddle = vector{"paddle", webhook.Paddle(), webhook.Paddle(), "pdl_ntfset_01hsdn8d43dt7mezr1ef2jtbaw_hKkRiCGyyRhbFwIUuqiTBgI7gnWoV0Gr",
		"", `{"data":{"id":"pri_01hsdn96k2hxjzsq5yerecdj9j","name":null,"status":"active","quantity":{"maximum":999999,"minimum":1},"tax_mode":"account_setting","product_id":"pro_01hsdn8qp7yydry3x1yeg6a9rv","unit_price":{"amount":"1000","currency_code":"USD"},"custom_data":null,"description":"testing","import_meta":null,"trial_period":null,"billing_cycle":{"interval":"month","frequency":1},"unit_price_overrides":[]},"event_id":"evt_01hsdn97563968dy0szkmgjwh3","event_type":"price.created","occurred_at":"2024-03-20T10:07:35.590857Z","notification_id":"ntf_01hsdn977e920kbgzt6r6c9rqc"}`,
		1710929255, "h1=6c05ef8fa83c44d751be6d259ec955ce5638e2c54095bf128e408e2fce1589c8"}
	paddleEscaped = vector{"paddle escapes in the body and a plus in the secret", webhook.Paddle(), webhook.Paddle(), "pdl_ntfset_01hs0t3tw21j988db1pam5xg8m_GrOWLNef+vmtjJYq4mSnHNzvc8uWoJ1I",
		"", `{"data":{"id":"ctm_01hs0t94g83hs5jdw282ztqa4z","name":"\u00dc\u00c4\u00c5\u00e5\u00d6\u00dc\u00c4\u00c5\u00e5\u00d6","email":"blackhole+verification1@paddle.com","locale":"en","status":"active","created_at":"2024-03-15T10:24:48.136Z","updated_at":"2024-03-15T10:24:48.136Z","custom_data":null,"import_meta":null,"marketing_consent":false},"event_id":"evt_01hs0t94tjvtv62azjmkbeysz7","event_type":"customer.created","occurred_at":"2024-03-15T10:24:48.466759Z","notification_id":"ntf_01hs0t94ws0ay8keh5t4rq70ht"}`,
		1710498288, "h1=38219b3ba1578184e625c29d201a27cd25bd69e2ec9c3ab87dcb90d87ff73a41"}
)

func TestPaddleSkipsASignatureThatIsNotHex(t *testing.T) {
	v := verifier(t, webhook.Paddle(), "pdl_ntf_01hbpjmytsa32fhr36nqgc3kgb_WvRO0eL4Bj9rgYYIBZY6wZhG4EHy9jzh")
	header := http.Header{"Paddle-Signature": {"ts=1696195954;h1=dummy;h1=d96299976a6eb066f484d7fde011ac56fc32b38fc9940bc419d6e537fdc6ef02"}}
	if err := v.Verify(header, []byte("hello-world"), time.Unix(1696195954, 0)); err != nil {
		t.Error(err)
	}
}

// The two differ in little more than their punctuation.
func TestPaddleAndStripeDoNotTakeEachOthersSignatures(t *testing.T) {
	for _, pair := range [][2]vector{{paddle, stripe}, {stripe, paddle}} {
		signed, other := pair[0], pair[1]
		other.at, other.signature = signed.at, other.signature[:3]+signed.signature[3:]
		err := verifier(t, other.scheme, signed.secret).Verify(other.header(), []byte(signed.body), signed.now())
		if !errors.Is(err, webhook.ErrNoMatch) {
			t.Errorf("%s's signature in %s's header: got %v, want no match", signed.name, other.name, err)
		}
	}
}
