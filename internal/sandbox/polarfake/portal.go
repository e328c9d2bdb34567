package polarfake

import (
	"fmt"
	"net/http"
	"time"
)

// A session lets one customer into the portal.
type session struct {
	customer  *customer
	expiresAt instant
}

// PortalCustomer returns the customer whom a portal link's token lets in.
func (f *Fake) PortalCustomer(token string) (c Customer, err error) {
	err = f.act(func() error {
		s := f.sessions[token]
		if s.expiresAt <= f.now {
			return fmt.Errorf("%w: the portal link is unknown, or more than an hour old", ErrNotFound)
		}
		c = s.customer.snapshot()
		return nil
	})
	return c, err
}

type memberBody struct {
	stamps
	CustomerID id      `json:"customer_id"`
	Email      string  `json:"email"`
	Name       *string `json:"name"`
	ExternalID *string `json:"external_id"`
	Role       string  `json:"role"`
}

// ownerID is that of a team's only member.
func (c *customer) ownerID() id { return c.id.derive(1) }

func (f *Fake) listMembers(r *http.Request, _ instant) reply {
	c, err := f.customers.find(r.PathValue("id"))
	if err != nil || c.deletedAt != 0 {
		return missingObject
	}
	var members []memberBody
	if c.team {
		members = append(members, memberBody{
			stamps: stamps{ID: c.ownerID(), CreatedAt: c.createdAt}, CustomerID: c.id,
			Email: c.address(), Name: orNull(c.name), ExternalID: orNull(c.ownerExternalID), Role: "owner",
		})
	}
	fields := map[string]func(memberBody) string{"role": func(m memberBody) string { return m.Role }}
	return filter(r.URL.Query(), members, fields, func(m memberBody) any { return m })
}

type sessionCreate struct {
	CustomerID         string `json:"customer_id"`
	ExternalCustomerID string `json:"external_customer_id"`
	MemberID           string `json:"member_id"`
	ExternalMemberID   string `json:"external_member_id"`
	ReturnURL          string `json:"return_url"`
}

type sessionBody struct {
	stamps
	Token      string       `json:"token"`
	ExpiresAt  instant      `json:"expires_at"`
	ReturnURL  *string      `json:"return_url"`
	PortalURL  string       `json:"customer_portal_url"`
	CustomerID id           `json:"customer_id"`
	Customer   customerBody `json:"customer"`
}

func (f *Fake) postSession(_ *http.Request, in sessionCreate) reply {
	c, field, input := f.byExternalID[in.ExternalCustomerID], "external_customer_id", in.ExternalCustomerID
	if input == "" {
		field, input = "customer_id", in.CustomerID
		c, _ = f.customers.find(input) // Reported below.
	}
	switch {
	case c == nil || c.deletedAt != 0:
		return invalid("body", field, input, "Customer does not exist.")
	case in.ReturnURL != "" && !isHTTP(in.ReturnURL):
		return invalid("body", "return_url", in.ReturnURL, "Input should be a valid URL")
	case in.MemberID != "" && in.MemberID != c.ownerID().String():
		return invalid("body", "member_id", in.MemberID, "Member does not exist for this customer.")
	case in.ExternalMemberID != "" && in.ExternalMemberID != c.ownerExternalID:
		return invalid("body", "external_member_id", in.ExternalMemberID, "Member does not exist for this customer.")
	case c.team && in.MemberID == "" && in.ExternalMemberID == "":
		return invalid("body", "member_id", "", "member_id is required for team customers.")
	}
	token, s := "polar_cst_"+randomID(f.otherIDs).String(), session{c, f.now.add(time.Hour)}
	f.sessions[token] = s
	return reply{http.StatusCreated, sessionBody{
		stamps: stamps{ID: randomID(f.otherIDs), CreatedAt: f.now}, Token: token, ExpiresAt: s.expiresAt, ReturnURL: orNull(in.ReturnURL),
		PortalURL: f.opts.BaseURL + "/portal?customer_session_token=" + token, CustomerID: c.id, Customer: f.customerBody(c),
	}}
}
