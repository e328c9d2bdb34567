package polarfake

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// allEvents are the types that an endpoint can be subscribed to. The fake never sends
// those of the second paragraph.
var allEvents = strings.Fields(`
	checkout.created checkout.updated customer.created customer.updated customer.deleted customer.state_changed
	order.created order.updated order.paid order.refunded refund.created refund.updated
	subscription.created subscription.updated subscription.active subscription.canceled subscription.uncanceled subscription.cycled
	subscription.past_due subscription.paused subscription.resumed subscription.revoked subscription.migrated

	checkout.expired organization.updated product.created product.updated customer_seat.assigned customer_seat.claimed customer_seat.revoked
	member.created member.updated member.deleted discount.created discount.updated discount.deleted benefit.created benefit.updated
	benefit_grant.created benefit_grant.cycled benefit_grant.updated benefit_grant.revoked`)

func versionOf(e books.Endpoint) string { return cmp.Or(e.Version, currentVersion) }

// An endpointUpdate leaves alone what it does not name.
type endpointUpdate struct {
	URL        string   `json:"url"`
	Name       string   `json:"name"`
	Format     string   `json:"format"`
	Events     []string `json:"events"`
	Enabled    *bool    `json:"enabled"`
	APIVersion string   `json:"api_version"`
}

// check admits any http or https URL, where Polar wants https and a public host.
func (in endpointUpdate) check(versions []string) (refusal reply, refused bool) {
	switch {
	case in.URL != "" && !books.IsHTTP(in.URL):
		return invalid("body", "url", in.URL, "Input should be a valid URL"), true
	case !slices.Contains([]string{"", Raw, Discord, Slack}, in.Format):
		return invalid("body", "format", in.Format, "Input should be 'raw', 'discord' or 'slack'"), true
	case in.APIVersion != "" && !slices.Contains(versions, in.APIVersion):
		return invalid("body", "api_version", in.APIVersion, "Input should be a supported API version"), true
	}
	for _, eventType := range in.Events {
		if !slices.Contains(allEvents, eventType) {
			return invalid("body", "events", eventType, "Input should be an event type"), true
		}
	}
	return reply{}, false
}

func (in endpointUpdate) applyTo(e *books.Endpoint) {
	e.URL, e.Name = cmp.Or(in.URL, e.URL), cmp.Or(in.Name, e.Name)
	e.Format, e.Version = cmp.Or(in.Format, e.Format), cmp.Or(in.APIVersion, e.Version)
	if in.Events != nil {
		e.Events = in.Events
	}
	if in.Enabled != nil {
		e.Disabled = !*in.Enabled
	}
}

func postEndpoint(c call, in endpointUpdate) reply {
	switch {
	case in.URL == "":
		return invalid("body", "url", "", "Field required")
	case in.Format == "":
		return invalid("body", "format", "", "Field required")
	case in.Events == nil:
		return invalid("body", "events", "", "Field required")
	}
	if refusal, refused := in.check(c.settings.Versions); refused {
		return refusal
	}
	e := books.Endpoint{Secret: secretOf(in.URL), Version: c.settings.Versions[len(c.settings.Versions)-1]}
	in.applyTo(&e)
	return reply{http.StatusCreated, c.endpointOf(c.desk.AddEndpoint(e))}
}

func patchEndpoint(c call, in endpointUpdate) reply {
	if refusal, refused := in.check(c.settings.Versions); refused {
		return refusal
	}
	e, ok := books.ByID(c.Endpoints, c.PathValue("id"))
	if !ok {
		return missingObject
	}
	in.applyTo(&e)
	c.desk.Endpoints[e.N-1] = e
	return reply{http.StatusOK, c.endpointOf(e)}
}

func listEndpoints(c call) reply {
	return page(c.URL.Query(), len(c.Endpoints), func(i int) any { return c.endpointOf(c.Endpoints[i]) })
}

type endpointBody struct {
	stamps
	URL               string   `json:"url"`
	Name              *string  `json:"name"`
	Format            string   `json:"format"`
	Secret            string   `json:"secret"`
	OrganizationID    string   `json:"organization_id"`
	Events            []string `json:"events"`
	Enabled           bool     `json:"enabled"`
	APIVersion        string   `json:"api_version"`
	StandardSignature bool     `json:"uses_standard_webhook_signature"`
}

func (c call) endpointOf(e books.Endpoint) endpointBody {
	_, standard := standardKey(e.Secret)
	if len(e.Events) == 0 {
		e.Events = allEvents
	}
	return endpointBody{
		stamps: stampsOf(e.Record), URL: cmp.Or(e.URL, "https://example.com/webhooks/polar"), Name: books.OrNull(e.Name), Format: cmp.Or(e.Format, Raw),
		Secret: e.Secret, OrganizationID: organizationID, Events: e.Events, Enabled: !e.Disabled, APIVersion: versionOf(e),
		StandardSignature: standard && !c.settings.WholeKey,
	}
}
