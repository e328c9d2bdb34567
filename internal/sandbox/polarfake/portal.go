package polarfake

import (
	"net/http"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type memberBody struct {
	stamps
	CustomerID string  `json:"customer_id"`
	Email      string  `json:"email"`
	Name       *string `json:"name"`
	ExternalID *string `json:"external_id"`
	Role       string  `json:"role"`
}

// ownerID is that of a team's only member.
func ownerID(c books.Customer) string { return uuidOf("owner", c.ID) }

func listMembers(c call) reply {
	buyer, ok := books.ByID(c.Customers, c.PathValue("id"))
	if !ok || !buyer.DeletedAt.IsZero() {
		return missingObject
	}
	var members []memberBody
	if buyer.Team {
		members = append(members, memberBody{
			stamps: stamps{ID: ownerID(buyer), CreatedAt: instant(buyer.Created)}, CustomerID: buyer.ID,
			Email: buyer.Email, Name: books.OrNull(buyer.Name), ExternalID: books.OrNull(buyer.FirstExternalID), Role: "owner",
		})
	}
	return list(c.URL.Query(), members, "created_at", func(m memberBody) any { return m }, filters[memberBody]{"role": func(m memberBody) string { return m.Role }})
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
	CustomerID string       `json:"customer_id"`
	Customer   customerBody `json:"customer"`
}

func postSession(c call, in sessionCreate) reply {
	buyer, ok := c.CustomerLinked(in.ExternalCustomerID)
	field, input := "external_customer_id", in.ExternalCustomerID
	if input == "" {
		field, input = "customer_id", in.CustomerID
		buyer, ok = books.ByID(c.Customers, input)
	}
	switch {
	case !ok || !buyer.DeletedAt.IsZero():
		return invalid("body", field, input, "Customer does not exist.")
	case in.ReturnURL != "" && !books.IsHTTP(in.ReturnURL):
		return invalid("body", "return_url", in.ReturnURL, "Input should be a valid URL")
	case in.MemberID != "" && in.MemberID != ownerID(buyer):
		return invalid("body", "member_id", in.MemberID, "Member does not exist for this customer.")
	case in.ExternalMemberID != "" && in.ExternalMemberID != buyer.FirstExternalID:
		return invalid("body", "external_member_id", in.ExternalMemberID, "Member does not exist for this customer.")
	case buyer.Team && in.MemberID == "" && in.ExternalMemberID == "":
		return invalid("body", "member_id", "", "member_id is required for team customers.")
	}
	p := c.desk.OpenPortal(buyer, in.ReturnURL)
	return reply{http.StatusCreated, sessionBody{
		stamps: stampsOf(p.Record), Token: portalToken(p.Record), ExpiresAt: instant(p.ExpiresAt), ReturnURL: books.OrNull(in.ReturnURL),
		PortalURL: p.URL, CustomerID: buyer.ID, Customer: customerOf(buyer),
	}}
}
