package conformance

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func mintWith(s apptest.Shop, options string) apptest.Answer {
	return s.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"acme","plan":"team","offer":"monthly","success_url":"https://example.com/",`+options+`}`)
}

func TestAnOptionReachesTheProviderOrIsRefusedByName(t *testing.T) {
	const lacks = ""
	eachSeller(t, func(t *testing.T, s apptest.Shop) {
		var sent bytes.Buffer
		s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			r.Body = io.NopCloser(io.TeeReader(r.Body, &sent))
			return false
		})
		for _, tt := range []struct{ name, value, polar, stripe, paddle string }{
			{"cancel_url", `"https://example.com/no"`, `"return_url":"https://example.com/no"`, "cancel_url=https%3A%2F%2Fexample.com%2Fno", lacks},
			{"discount_code", `" LAUNCH "`, `"discount_id":"17470b67`, "promotion_code%5D=promo_1", `"discount_id":"dsc_1"`},
			{"allow_discount_codes", `true`, `"allow_discount_codes":true`, "allow_promotion_codes=true", lacks},
			{"trial_days", `14`, `"trial_interval":"day","trial_interval_count":14`, "trial_period_days%5D=14", lacks},
			{"currency", `"USD"`, `"currency":"usd"`, "currency=usd", `"currency_code":"USD"`},
		} {
			sent.Reset()
			answer := mintWith(s, `"`+tt.name+`":`+tt.value)
			want := map[string]string{"polar": tt.polar, "stripe": tt.stripe, "paddle": tt.paddle}[s.Account.Setup().Provider]
			if want == lacks {
				apptest.WantText(t, answer.Body, "option_unsupported", tt.name+": ")
				apptest.Want(t, "what was sent", sent.String(), "")
				continue
			}
			apptest.Want(t, tt.name, answer.Status, http.StatusCreated)
			apptest.WantText(t, sent.String(), want)
		}
		for options, code := range map[string]string{
			`"discount_code":"GONE"`: "invalid_discount_code", `"discount_code":"GONE,LAUNCH"`: "invalid_discount_code",
			`"currency":"xts"`: "currency_unavailable", `"currency":"euro"`: "invalid_request", `"trial_days":731`: "invalid_request",
			`"cancel_url":"javascript:x"`: "invalid_request", `"discount_code":"LAUNCH","allow_discount_codes":true`: "invalid_request",
		} {
			apptest.Want(t, options, mintWith(s, options).Field("code"), code)
		}
		s.WantAlerts()
	})
}

func TestAProvidersTrialGivesAccess(t *testing.T) {
	eachSeller(t, func(t *testing.T, s apptest.Shop) {
		made := mintWith(s, `"trial_days":14,"quantity":3`)
		if s.Account.Setup().Provider == "paddle" {
			apptest.WantText(t, made.Body, "sell a price that has a trial")
			return
		}
		pay(s, made.Field("id"))
		s.Flush()
		s.WantSeats("acme", 3)
		apptest.Want(t, "status", s.Subject("acme").Purchases[0].Status, billing.Trialing)
	})
}
