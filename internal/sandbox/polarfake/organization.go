package polarfake

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Settings are the organization's subscription_settings. The zero value is
// Polar's default.
type Settings struct {
	// GraceDays is benefit_revocation_grace_period. As at Polar, it never touches
	// a subscription.
	GraceDays int
	// AllowMultipleSubscriptions lets a customer [Fake.Pay] for a second one.
	AllowMultipleSubscriptions bool
	// Proration applies to a change through the API that names none.
	Proration Proration
}

// SetSettings replaces the organization's settings.
func (f *Fake) SetSettings(s Settings) { f.locked(func() { f.settings = s }) }

// organizationFormat is text, since all but a few of its fields never vary.
const organizationFormat = `{
	"id": %[1]q, "created_at": %[2]s, "modified_at": null, "name": "Example", "slug": "example", "status": "active",
	"proration_behavior": %[3]q, "allow_customer_updates": true,
	"subscription_settings": {
		"proration_behavior": %[3]q, "benefit_revocation_grace_period": %[4]d, "allow_multiple_subscriptions": %[5]t,
		"prevent_trial_abuse": false, "allow_customer_updates": true
	},
	"avatar_url": null, "email": null, "website": null, "socials": [], "sso_enforced": false, "feature_settings": null,
	"details_submitted_at": null, "onboarding_resubmission_requested_at": null, "account_id": null, "payout_account_id": null,
	"default_presentment_currency": "usd", "default_tax_behavior": "location", "embed_hosts": [], "embed_hosts_enforced": false,
	"customer_email_settings": {
		"order_confirmation": true, "payment_method_expiration_reminder": true, "subscription_cancellation": true,
		"subscription_confirmation": true, "subscription_cycled": true, "subscription_cycled_after_trial": true,
		"subscription_past_due": true, "subscription_paused": true, "subscription_resumed": true,
		"subscription_renewal_reminder": true, "subscription_revoked": true, "subscription_trial_conversion_reminder": true,
		"subscription_uncanceled": true, "subscription_updated": true
	},
	"customer_portal_settings": {"usage": {"show": true}, "subscription": {"update_seats": true, "update_plan": true}},
	"dispute_settings": {"auto_accept_below_amount": null},
	"capabilities": {
		"checkout_payments": true, "subscription_renewals": true, "payouts": true, "refunds": true,
		"api_access": true, "dashboard_access": true
	}
}`

func (f *Fake) listOrganizations(r *http.Request, _ instant) reply {
	s := f.settings
	return page(r.URL.Query(), 1, func(int) any {
		return json.RawMessage(fmt.Sprintf(organizationFormat, f.organizationID, mustMarshal(f.endpoint.createdAt),
			prorationNames[s.Proration], s.GraceDays, s.AllowMultipleSubscriptions))
	})
}
