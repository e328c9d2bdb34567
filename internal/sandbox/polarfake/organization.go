package polarfake

import (
	"encoding/json"
	"fmt"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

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

func listOrganizations(c call) reply {
	s := c.settings
	return page(c.URL.Query(), 1, func(int) any {
		return json.RawMessage(fmt.Sprintf(organizationFormat, organizationID, books.JSON(stocked), prorationNames[s.Proration], s.GraceDays, s.AllowMultipleSubscriptions))
	})
}
