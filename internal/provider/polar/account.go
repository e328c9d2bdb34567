package polar

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/paidup-dev/paidup/internal/provider"
)

// listAll reads every page of a short list.
func listAll[T any](ctx context.Context, c *client, r provider.Request) ([]T, error) {
	return provider.All[T](ctx, func(ctx context.Context, r provider.Request, cursor string) ([]json.RawMessage, string, error) {
		answer, next, err := c.page(ctx, r, cursor)
		if err != nil {
			return nil, "", err
		}
		return *answer.Items, next, nil
	}, r)
}

// servedVersion is the API version that an answer came in.
type servedVersion struct {
	name       string
	deprecated bool
}

func versionIn(h http.Header) servedVersion {
	return servedVersion{name: h.Get(versionHeader), deprecated: h.Get("Deprecation") != ""}
}

const organizationsPath = "/v1/organizations/"

func (c *client) Ping(ctx context.Context) (g provider.Pong, err error) {
	g.Now, err = c.api.Ping(ctx, provider.Request{Resource: "organizations", Path: organizationsPath, Optional: true, OnHeader: func(h http.Header) {
		g.Sandbox = h.Get("X-Polar-Sandbox") == "1"
		if served := versionIn(h); c.pinned {
			g.Deprecated = served.deprecated
			g.Sunset, _ = http.ParseTime(h.Get("Sunset"))
		} else if served.name != APIVersion {
			g.Replacement = served.name
		}
	}})
	return g, err
}

// nobody is an id that no object has.
const nobody = "00000000-0000-4000-8000-000000000000"

var probes = []struct {
	scope        string
	purpose      provider.Purpose
	method, path string
}{
	{"subscriptions:read", provider.ForAccess, http.MethodGet, "/v1/subscriptions/"},
	{"orders:read", provider.ForAccess, http.MethodGet, "/v1/orders/"},
	{"disputes:read", provider.ForAccess, http.MethodGet, "/v1/disputes/"},
	{"products:read", provider.ForSelling, http.MethodGet, "/v1/products/"},
	{"checkouts:write", provider.ForSelling, http.MethodPost, "/v1/checkouts/"},
	{"subscriptions:write", provider.ForSelling, http.MethodPatch, "/v1/subscriptions/" + nobody},
	{"customer_sessions:write", provider.ForSelling, http.MethodPost, "/v1/customer-sessions/"},
	{"members:read", provider.ForSelling, http.MethodGet, "/v1/customers/" + nobody + "/members"},
	{"organizations:read", provider.ForAudit, http.MethodGet, organizationsPath},
	{"webhooks:read", provider.ForAudit, http.MethodGet, endpointsPath},
}

func (c *client) Permissions(ctx context.Context) []provider.Permission {
	var permissions []provider.Permission
	for _, p := range probes {
		r := provider.Request{Method: p.method, Path: p.path}
		if p.method == http.MethodGet {
			r.Query = url.Values{"limit": {"1"}}
		} else {
			r.Body = struct{}{}
		}
		permissions = append(permissions, c.api.Probe(ctx, p.scope, p.purpose, r))
	}
	return permissions
}

func (c *client) Policy(ctx context.Context) (provider.Policy, error) {
	type organization struct {
		Settings *struct {
			GraceDays int    `json:"benefit_revocation_grace_period"`
			Multiple  bool   `json:"allow_multiple_subscriptions"`
			Proration string `json:"proration_behavior"`
		} `json:"subscription_settings"`
	}
	found, err := listAll[organization](ctx, c, provider.Request{Resource: "organizations", Path: organizationsPath, Optional: true})
	if err != nil {
		return provider.Policy{}, err
	}
	if len(found) != 1 || found[0].Settings == nil {
		return provider.Policy{}, errors.New("the token does not show exactly one organization's settings; use an organization token")
	}
	s := found[0].Settings
	return provider.Policy{
		BenefitGraceDays: s.GraceDays, MultipleSubscriptions: s.Multiple, Proration: s.Proration, ProratesOnNextInvoice: s.Proration == "prorate",
	}, nil
}
