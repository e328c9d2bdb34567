package stripe

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/paidup-dev/paidup/internal/provider"
)

const (
	endpoints      = "webhook_endpoints"
	portalSettings = "billing_portal/configurations"
)

// neededEvents are enough for correct access, and for receipts.
var neededEvents = []string{
	"customer.subscription.created", "customer.subscription.updated", "customer.subscription.deleted",
	"customer.subscription.paused", "customer.subscription.resumed",
	"checkout.session.completed", delayedPaymentSucceeded, delayedPaymentFailed, "invoice.paid", "invoice.voided",
	"charge.refunded", "refund.created", "refund.updated", "refund.failed",
	"charge.dispute.created", "charge.dispute.updated", "charge.dispute.closed", "charge.dispute.funds_reinstated",
}

func look(collection string, query url.Values) provider.Request {
	return provider.Request{Resource: collection, Path: "/v1/" + collection, Query: query, Optional: true}
}

// Ping takes the mode from the key, which connect has checked.
func (c *client) Ping(ctx context.Context) (provider.Pong, error) {
	now, err := c.api.Ping(ctx, look(prices, url.Values{"limit": {"1"}}))
	return provider.Pong{Sandbox: !c.live, Now: now}, err
}

// Permissions go by the names on a restricted key's page. A write is tried with an
// id that nothing has, so Stripe can only refuse it.
func (c *client) Permissions(ctx context.Context) []provider.Permission {
	const nothing = "paidup_doctor_probe"
	read := func(scope string, purpose provider.Purpose, collection string) provider.Permission {
		return c.api.Probe(ctx, scope+" (read)", purpose, look(collection, url.Values{"limit": {"1"}}))
	}
	write := func(scope, collection string, form url.Values) provider.Permission {
		return c.api.Probe(ctx, scope+" (write)", provider.ForSelling, provider.Request{Method: http.MethodPost, Path: "/v1/" + collection, Body: form})
	}
	return []provider.Permission{
		read("Subscriptions", provider.ForAccess, subscriptions),
		read("Checkout Sessions", provider.ForAccess, sessions),
		read("Payment Intents", provider.ForAccess, "payment_intents"),
		read("Invoices", provider.ForAccess, invoices),
		read("Charges and Refunds", provider.ForAccess, refunds),
		read("Disputes", provider.ForAccess, disputes),
		read("Prices", provider.ForSelling, prices),
		write("Checkout Sessions", sessions, c.checkoutForm(provider.CheckoutRequest{Subject: nothing, Reference: nothing, Product: nothing}, recurrence{}, "")),
		write("Customer portal", portalSessions, url.Values{"customer": {nothing}}),
		read("Products", provider.ForAudit, "products"),
		read("Webhook Endpoints", provider.ForAudit, endpoints),
	}
}

type endpoint struct {
	ID     string   `json:"id"`
	URL    string   `json:"url"`
	Status string   `json:"status"`
	Events []string `json:"enabled_events"`
	Secret string   `json:"secret"`
}

func (c *client) Register(ctx context.Context, address string) (provider.Registration, error) {
	listed, err := provider.All[endpoint](ctx, c.page, look(endpoints, nil))
	if i := slices.IndexFunc(listed, func(e endpoint) bool { return provider.SameURL(e.URL, address) }); i >= 0 {
		return provider.Registration{ID: listed[i].ID, Existed: true}, nil
	}
	var made endpoint
	if err == nil {
		r := look(endpoints, nil)
		r.Method, r.Body = http.MethodPost, url.Values{"url": {address}, "enabled_events[]": neededEvents, "api_version": {c.version}, "description": {"Paidup"}}
		err = c.api.Do(ctx, r, provider.Into(&made))
	}
	return provider.Registered(made.ID, made.Secret, "Webhook Endpoints (write)", err)
}

// AllEndpoints knows ours by their path, since Stripe shows a secret only once.
func (c *client) AllEndpoints(ctx context.Context) ([]provider.EndpointSetup, error) {
	listed, err := provider.All[endpoint](ctx, c.page, look(endpoints, nil))
	var setups []provider.EndpointSetup
	for _, e := range listed {
		s := provider.EndpointAt(e.URL, c.connection)
		s.ID, s.Enabled, s.Ours = e.ID, e.Status == "enabled", s.PathMatches
		if !slices.Contains(e.Events, "*") {
			s.MissingEvents = provider.Unsent(neededEvents, e.Events)
		}
		setups = append(setups, s)
	}
	return setups, err
}

func (c *client) Endpoints(ctx context.Context) ([]provider.Endpoint, error) {
	return provider.OurEndpoints(c.AllEndpoints(ctx))
}

func (c *client) Findings(ctx context.Context) (findings []provider.Finding, err error) {
	saved, _, err := c.page(ctx, look(portalSettings, url.Values{"is_default": {"true"}, "active": {"true"}}), "")
	if err != nil {
		return nil, err
	}
	findings, err = c.doubledReceipts(ctx)
	if err != nil {
		return nil, err
	}
	if len(saved) == 0 {
		findings = append(findings, provider.Finding{
			Code: "portal_not_set_up", Cause: "The customer portal's settings have never been saved in this mode, so portal links fail.",
			Remedy: "Open Settings > Billing > Customer portal in Stripe, and save.",
		})
	}
	// Stripe does not say which endpoint failed.
	failed, _, err := c.page(ctx, look("events", url.Values{"delivery_success": {"false"}, "types[]": neededEvents}), "")
	if len(failed) > 0 {
		findings = append(findings, provider.Finding{
			Code: "events_undelivered", Cause: fmt.Sprintf("Of the last 30 days' events that Paidup needs, at least %d have not reached every endpoint.", len(failed)),
			Remedy: "See in Stripe's Workbench which endpoint fails. If it is Paidup's, mend that and run paidup reconcile.",
		})
	}
	return findings, err
}
