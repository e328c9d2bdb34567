package paddle

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

// neededEvents are enough for correct access. "subscription.updated" does not always
// follow the others.
var neededEvents = []string{
	"subscription.created", "subscription.imported", "subscription.activated", "subscription.trialing", "subscription.updated",
	"subscription.past_due", "subscription.paused", "subscription.resumed", "subscription.canceled",
	"transaction.completed", "adjustment.created", "adjustment.updated",
}

func look(collection string, query url.Values) provider.Request {
	return provider.Request{Resource: collection, Path: "/" + collection, Query: query, Optional: true}
}

// Ping takes the mode from the connection, since each mode's host refuses the other's keys.
func (c *client) Ping(ctx context.Context) (provider.Pong, error) {
	now, err := c.api.Ping(ctx, look("event-types", nil))
	return provider.Pong{Sandbox: !c.live, Now: now}, err
}

func (c *client) Permissions(ctx context.Context) []provider.Permission {
	read := func(entity string, purpose provider.Purpose, collection string) provider.Permission {
		return c.api.Probe(ctx, entity+".read", purpose, look(collection, url.Values{"per_page": {"1"}}))
	}
	return []provider.Permission{
		read("subscription", provider.ForAccess, "subscriptions"),
		read("transaction", provider.ForAccess, "transactions"),
		read("customer", provider.ForAccess, "customers"),
		read("adjustment", provider.ForAccess, "adjustments"),
		read("price", provider.ForSelling, "prices"),
		c.api.Probe(ctx, "transaction.write", provider.ForSelling, post("transactions", "/transactions", struct{}{})),
		c.api.Probe(ctx, "customer_portal_session.write", provider.ForSelling, portalRequest("ctm_"+strings.Repeat("0", 26))),
		read("product", provider.ForAudit, "products"),
		read("notification_setting", provider.ForAudit, "notification-settings"),
		read("notification", provider.ForAudit, "notifications"),
	}
}

// destination is Paddle's word for an endpoint.
type destination struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	URL     string `json:"destination"`
	Active  bool   `json:"active"`
	Secret  string `json:"endpoint_secret_key"`
	Traffic string `json:"traffic_source"`
	Events  []struct {
		Name string `json:"name"`
	} `json:"subscribed_events"`
}

func (c *client) AllEndpoints(ctx context.Context) ([]provider.EndpointSetup, error) {
	listed, err := provider.All[destination](ctx, c.page, look("notification-settings", nil))
	var setups []provider.EndpointSetup
	for _, d := range listed {
		// The others are mailboxes.
		if d.Type == "url" {
			setups = append(setups, c.setupOf(d))
		}
	}
	return provider.OursBySecret(setups), err
}

func (c *client) Register(ctx context.Context, address string) (provider.Registration, error) {
	listed, err := provider.All[destination](ctx, c.page, look("notification-settings", nil))
	var d destination
	i := slices.IndexFunc(listed, func(d destination) bool { return d.Type == "url" && provider.SameURL(d.URL, address) })
	if i >= 0 {
		d = listed[i]
	} else if err == nil {
		err = c.api.Do(ctx, post("notification-settings", "/notification-settings", struct {
			Description string   `json:"description"`
			Type        string   `json:"type"`
			URL         string   `json:"destination"`
			Events      []string `json:"subscribed_events"`
			Traffic     string   `json:"traffic_source"`
		}{"Paidup", "url", address, neededEvents, "platform"}), unwrap(&d))
	}
	r, err := provider.Registered(d.ID, d.Secret, "notification_setting.write", err)
	r.Existed = i >= 0
	return r, err
}

func (c *client) setupOf(d destination) provider.EndpointSetup {
	var sent []string
	for _, e := range d.Events {
		sent = append(sent, e.Name)
	}
	s := provider.EndpointAt(d.URL, c.connection)
	s.ID, s.Enabled, s.WrongSecret, s.MissingEvents = d.ID, d.Active, !c.HasSecret(d.Secret), provider.Unsent(neededEvents, sent)
	if onlySimulated := d.Traffic == "simulation"; onlySimulated || d.Traffic == "all" && c.live {
		s.Findings = append(s.Findings, provider.Finding{
			Problem: onlySimulated, Code: "endpoint_simulated", Cause: "has the traffic source " + d.Traffic + ", so it gets made-up events from Paddle's simulator.",
			Remedy: "Set its usage type to platform.",
		})
	}
	if slices.ContainsFunc(sent, func(name string) bool {
		return strings.HasPrefix(name, "client_token.") || strings.HasPrefix(name, "api_key.")
	}) {
		s.Findings = append(s.Findings, provider.Finding{
			Code: "endpoint_credentials", Cause: "is sent events about tokens or keys, and Paidup stores every body.",
			Remedy: "Remove the client_token and api_key events from it.",
		})
	}
	return s
}

func (c *client) Endpoints(ctx context.Context) ([]provider.Endpoint, error) {
	return provider.OurEndpoints(c.AllEndpoints(ctx))
}

// Attempts has one for each notification, which shows only how its last went.
func (c *client) Attempts(ctx context.Context, endpointID string, since time.Time) (attempts []provider.Attempt, err error) {
	items, _, err := c.page(ctx, look("notifications", url.Values{
		"notification_setting_id": {endpointID}, "from": {since.UTC().Format(time.RFC3339)}, "order_by": {"id[DESC]"},
	}), "")
	for _, item := range items {
		var n struct {
			Status string    `json:"status"`
			At     time.Time `json:"last_attempt_at"`
		}
		if json.Unmarshal(item, &n) == nil && !n.At.IsZero() {
			attempts = append(attempts, provider.Attempt{At: n.At.UTC(), Succeeded: n.Status == "delivered", Status: provider.StatusNotShown})
		}
	}
	return attempts, err
}
