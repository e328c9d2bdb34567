package stripefake

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

func (d *dialect) post(path string, r *http.Request, desk *books.Desk) reply {
	form := r.PostForm
	id, ofSubscription := strings.CutPrefix(path, "subscriptions/")
	switch buyer, known := books.ByID(desk.Customers, form.Get("customer")); {
	case ofSubscription && !strings.Contains(id, "/"):
		return d.update(id, form, desk)
	case !known && form.Has("customer"):
		return missing(http.StatusBadRequest, "customer")
	case path == "invoices/create_preview":
		return preview(form, desk)
	case path == "billing_portal/sessions":
		return openPortal(buyer, form, desk)
	case path == "webhook_endpoints":
		return register(form, desk)
	case path == sessions:
		return createSession(form, r.Header.Get("Stripe-Version"), desk)
	}
	return noRoute
}

func badURL(param string) reply {
	return invalid("url_invalid", param, "Write "+param+" as an absolute http or https URL.")
}

func openPortal(buyer books.Customer, form url.Values, desk *books.Desk) reply {
	switch {
	case buyer.N == 0:
		return required("customer")
	case form.Has("return_url") && !books.IsHTTP(form.Get("return_url")):
		return badURL("return_url")
	}
	portal := desk.OpenPortal(buyer, form.Get("return_url"))
	return ok(struct {
		head
		Customer  string  `json:"customer"`
		URL       string  `json:"url"`
		ReturnURL *string `json:"return_url"`
	}{headOf("billing_portal.session", portal.Record), buyer.ID, portal.URL, books.OrNull(form.Get("return_url"))})
}

func register(form url.Values, desk *books.Desk) reply {
	asked := books.Endpoint{URL: form.Get("url"), Events: listIn(form, "enabled_events")}
	switch {
	case !books.IsHTTP(asked.URL):
		return badURL("url")
	case len(asked.Events) == 0:
		return required("enabled_events")
	}
	made := desk.AddEndpoint(asked)
	shown := endpointOf(made)
	shown.Secret = made.Secret
	return ok(shown)
}

type endpoint struct {
	head
	URL    string   `json:"url"`
	Status string   `json:"status"`
	Events []string `json:"enabled_events"`
	// Secret is shown only by the call that makes it.
	Secret string `json:"secret,omitempty"`
}

func endpointOf(e books.Endpoint) endpoint {
	shown := endpoint{head: headOf("webhook_endpoint", e.Record), URL: e.URL, Status: "enabled", Events: e.Events}
	if e.Disabled {
		shown.Status = "disabled"
	}
	if len(e.Events) == 0 {
		shown.Events = []string{"*"}
	}
	return shown
}
