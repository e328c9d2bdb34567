package polar

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

func (c *client) OpenPortal(ctx context.Context, customerID, returnURL string) (provider.PortalSession, error) {
	body := struct {
		CustomerID string `json:"customer_id"`
		MemberID   string `json:"member_id,omitempty"`
		ReturnURL  string `json:"return_url,omitempty"`
	}{CustomerID: customerID, ReturnURL: returnURL}
	var session struct {
		URL       string    `json:"customer_portal_url"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	request := provider.Request{Resource: "customer_sessions", Method: http.MethodPost, Path: "/v1/customer-sessions/", Body: &body}
	decode := func(answer []byte) error {
		if err := provider.Decode(answer, &session); err != nil || session.URL != "" {
			return err
		}
		return errors.New(`it lacks "customer_portal_url"`)
	}
	err := c.api.Do(ctx, request, decode)
	if provider.RefusalOf(err).Field == "member_id" {
		// Whoever buys seats becomes a team, whose sessions belong to a member.
		body.MemberID, err = c.owner(ctx, customerID)
		if err == nil {
			err = c.api.Do(ctx, request, decode)
		}
	}
	if provider.RefusalOf(err).Field == "customer_id" {
		err = fault.New(fault.NotFound, "no_customer", "the provider no longer has this subject's customer, so there is no portal")
	}
	return provider.PortalSession{URL: session.URL, ExpiresAt: session.ExpiresAt.UTC()}, err
}

func (c *client) owner(ctx context.Context, customerID string) (string, error) {
	var members listPage[struct {
		ID   string `json:"id"`
		Role string `json:"role"`
	}]
	err := c.api.Do(ctx, provider.Request{
		Resource: "members", Path: "/v1/customers/" + url.PathEscape(customerID) + "/members", Query: url.Values{"role": {"owner"}, "limit": {pageSize}},
	}, members.decode)
	if err != nil {
		return "", err
	}
	for _, m := range *members.Items {
		if m.Role == "owner" {
			return m.ID, nil
		}
	}
	return "", fault.New(fault.Conflict, "portal_unavailable", "the team has no owner at the provider; give it one there")
}
