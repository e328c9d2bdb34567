package polar

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/paidup-dev/paidup/internal/provider"
)

// maxAccountPages bounds a list that is read whole, should max_page be wrong.
const maxAccountPages = 100

// listAll reads every page of a short list.
func listAll[T any](ctx context.Context, c *client, r provider.Request) ([]T, error) {
	var items []T
	for number := 1; number <= maxAccountPages; number++ {
		r.Query = url.Values{"limit": {pageSize}, "page": {strconv.Itoa(number)}}
		var answer listPage[T]
		if err := c.api.Do(ctx, r, answer.decode); err != nil {
			return nil, err
		}
		items = append(items, *answer.Items...)
		if number >= *answer.Pagination.MaxPage {
			return items, nil
		}
	}
	return nil, &provider.CallError{Cause: provider.Malformed, Message: "GET " + r.Path + ": the list has too many pages to read; check api_url"}
}

func discard([]byte) error { return nil }

const organizationsPath = "/v1/organizations/"

func (c *client) Greet(ctx context.Context) (g provider.Greeting, err error) {
	err = c.api.Do(ctx, provider.Request{Resource: "organizations", Path: organizationsPath, Optional: true, OnHeader: func(h http.Header) {
		g.Sandbox, g.Deprecated = h.Get("X-Polar-Sandbox") == "1", h.Get("Deprecation") != ""
		g.Now, _ = http.ParseTime(h.Get("Date"))
		g.Sunset, _ = http.ParseTime(h.Get("Sunset"))
	}}, discard)
	if provider.CauseOf(err) == provider.ScopeMissing {
		return g, nil
	}
	return g, err
}

// nobody is an id that no object has.
const nobody = "00000000-0000-4000-8000-000000000000"

// probes try the scopes, since Polar does not list a token's. It checks the scope
// before the request, so a write is tried with one that it can only refuse.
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
		r := provider.Request{Method: p.method, Path: p.path, Optional: true}
		if p.method == http.MethodGet {
			r.Query = url.Values{"limit": {"1"}}
		} else {
			r.Body = struct{}{}
		}
		err := c.api.Do(ctx, r, discard)
		if e, ok := errors.AsType[*provider.CallError](err); ok && (e.Cause == provider.Missing || e.Status == http.StatusUnprocessableEntity) {
			err = nil
		}
		permissions = append(permissions, provider.Permission{Scope: p.scope, Purpose: p.purpose, Err: err})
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
