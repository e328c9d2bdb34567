package polar

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

const (
	endpointsPath = "/v1/webhooks/endpoints"
	rawFormat     = "raw"
)

var (
	// neededEvents are enough for correct access: each of the others comes with one of them.
	neededEvents = []string{"subscription.created", "subscription.updated", "order.created", "order.updated", "customer.updated"}
	// usedEvents are what a new endpoint asks for.
	usedEvents = slices.Concat(neededEvents, []string{
		"subscription.active", "subscription.canceled", "subscription.uncanceled", "subscription.cycled", "subscription.past_due",
		"subscription.paused", "subscription.resumed", "subscription.revoked", "subscription.migrated",
		"order.paid", "order.refunded", "refund.created", "refund.updated", "customer.created", "customer.deleted",
	})
)

// endpointSettings are what an endpoint is created with.
type endpointSettings struct {
	URL    string   `json:"url"`
	Format string   `json:"format"`
	Events []string `json:"events"`
	// Version shapes its events, whatever version the API is called in.
	Version string `json:"api_version,omitempty"`
}

type endpoint struct {
	endpointSettings
	ID      string `json:"id"`
	Secret  string `json:"secret"`
	Enabled bool   `json:"enabled"`
}

func (c *client) listEndpoints(ctx context.Context) (endpoints []endpoint, served servedVersion, err error) {
	endpoints, err = listAll[endpoint](ctx, c, provider.Request{
		Resource: "webhooks", Path: endpointsPath, Optional: true, OnHeader: func(h http.Header) { served = versionIn(h) },
	})
	return endpoints, served, err
}

// versionFindings passes a version later than Paidup's, since going back would only
// bring the endpoint nearer to a removal.
func (e endpoint) versionFindings(served servedVersion) []provider.Finding {
	if e.Version == "" || e.Version > served.name || e.Version == served.name && !served.deprecated {
		return nil
	}
	better := served.name
	if served.deprecated {
		better = "Polar's current one"
	}
	return []provider.Finding{{
		Code:   "endpoint_version",
		Cause:  fmt.Sprintf("is on the old API version %.20s. Polar removes old versions, and does not say what then becomes of their endpoints.", e.Version),
		Remedy: fmt.Sprintf("Set the endpoint's api_version to %s. Its secret stays the same.", better),
	}}
}

// AllEndpoints knows ours by their secret, which Polar shows, or else by their path.
func (c *client) AllEndpoints(ctx context.Context) ([]provider.EndpointSetup, error) {
	endpoints, served, err := c.listEndpoints(ctx)
	if err != nil {
		return nil, err
	}
	var setups []provider.EndpointSetup
	for _, e := range endpoints {
		s := provider.EndpointAt(e.URL, c.connection)
		s.ID, s.Enabled, s.WrongSecret, s.MissingEvents = e.ID, e.Enabled, !c.HasSecret(e.Secret), provider.Unsent(neededEvents, e.Events)
		if e.Format != rawFormat {
			s.WrongFormat = e.Format
		}
		s.Findings = e.versionFindings(served)
		setups = append(setups, s)
	}
	return provider.OursBySecret(setups), nil
}

func (c *client) Endpoints(ctx context.Context) ([]provider.Endpoint, error) {
	return provider.OurEndpoints(c.AllEndpoints(ctx))
}

func (c *client) Register(ctx context.Context, address string) (provider.Registration, error) {
	endpoints, served, err := c.listEndpoints(ctx)
	if err != nil {
		return provider.Registration{}, err
	}
	var e endpoint
	i := slices.IndexFunc(endpoints, func(e endpoint) bool { return provider.SameURL(e.URL, address) })
	if i >= 0 {
		e = endpoints[i]
	} else {
		err = c.api.Do(ctx, provider.Request{
			Resource: "webhooks", Method: http.MethodPost, Path: endpointsPath, Body: endpointSettings{address, rawFormat, usedEvents, served.name},
		}, provider.Into(&e))
	}
	r, err := provider.Registered(e.ID, e.Secret, "webhooks:write", err)
	r.Existed = i >= 0
	return r, err
}

func (c *client) Attempts(ctx context.Context, endpointID string, since time.Time) ([]provider.Attempt, error) {
	var answer listPage[struct {
		CreatedAt time.Time `json:"created_at"`
		Succeeded bool      `json:"succeeded"`
		HTTPCode  int       `json:"http_code"`
		Event     struct {
			Succeeded bool `json:"succeeded"`
		} `json:"webhook_event"`
	}]
	query := url.Values{"endpoint_id": {endpointID}, "start_timestamp": {since.UTC().Format(time.RFC3339)}, "limit": {pageSize}}
	if err := c.api.Do(ctx, provider.Request{Resource: "webhooks", Path: "/v1/webhooks/deliveries", Query: query, Optional: true}, answer.decode); err != nil {
		return nil, err
	}
	var attempts []provider.Attempt
	for _, a := range *answer.Items {
		attempts = append(attempts, provider.Attempt{At: a.CreatedAt.UTC(), Succeeded: a.Succeeded, Status: a.HTTPCode, Recovered: !a.Succeeded && a.Event.Succeeded})
	}
	return attempts, nil
}
