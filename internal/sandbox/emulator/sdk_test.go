package emulator_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/test/sdktest"
)

func TestPolarsOwnSDKSellsThroughTheEmulatorAndVerifiesItsWebhooks(t *testing.T) {
	for name, secret := range map[string]string{"standard key": secret, "whole key": "a secret that the seller chose"} {
		t.Run(name, func(t *testing.T) {
			newBench(t, secret).liveBySDK("polar", secret, "checkout.created subscription.created order.paid order.refunded subscription.past_due subscription.revoked")
		})
	}
}

func TestStripesOwnSDKSellsThroughTheEmulatorAndVerifiesItsWebhooks(t *testing.T) {
	newBenchAt(t, "stripe", secret).liveBySDK("stripe", secret, `checkout.session.completed customer.subscription.created customer.subscription.updated
		invoice.paid invoice.payment_failed refund.created charge.refunded charge.dispute.created charge.dispute.closed customer.subscription.deleted`)
}

func TestPaddlesOwnSDKSellsThroughTheEmulatorAndVerifiesItsWebhooks(t *testing.T) {
	const secret = "pdl_ntfset_a+secret/1"
	newBenchAt(t, "paddle", secret).liveBySDK("paddle", secret, `customer.created transaction.completed subscription.created subscription.updated
		transaction.past_due subscription.past_due adjustment.created adjustment.updated subscription.canceled`)
}

// liveBySDK has the provider's script sell a subscription, takes that to a bad end, and
// has the SDK verify every webhook.
func (b *bench) liveBySDK(provider, secret, wantTypes string) {
	since := time.Now().Unix()
	orderID := strings.TrimSpace(sdktest.Run(b.t, provider+".js", struct{ URL, Token string }{b.url, token}))
	subscriptionID := b.control("orders/"+orderID+"/refund", `{"amount":1000}`).Subscription.ID
	b.control("time", `{"advance":"366d"}`)
	b.control("subscriptions/"+subscriptionID+"/fail-payment", "")
	b.control("orders/"+orderID+"/dispute", `{"outcome":"lost"}`)
	b.control("time", `{"advance":"31d"}`)

	webhooks := b.take()
	types := strings.Fields(sdktest.Run(b.t, "verify.js", struct {
		Provider, URL, Secret string
		Since                 int64
		Webhooks              []webhook
	}{provider, b.url, secret, since, webhooks}))
	same(b.t, "webhooks verified", len(types), len(webhooks))
	for want := range strings.FieldsSeq(wantTypes) {
		if !slices.Contains(types, want) {
			b.t.Errorf("no %s among %v", want, types)
		}
	}
}
