package polarfake

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// A Scope is the token's permission to use one part of the API.
type Scope string

// The scopes that the fake's routes need.
const (
	ReadSubscriptions     Scope = "subscriptions:read"
	ReadDiscounts         Scope = "discounts:read"
	ReadOrders            Scope = "orders:read"
	ReadDisputes          Scope = "disputes:read"
	ReadWebhooks          Scope = "webhooks:read"
	ReadProducts          Scope = "products:read"
	ReadOrganizations     Scope = "organizations:read"
	ReadMembers           Scope = "members:read"
	WriteSubscriptions    Scope = "subscriptions:write"
	WriteCheckouts        Scope = "checkouts:write" // reading them too
	WriteCustomerSessions Scope = "customer_sessions:write"
	WriteWebhooks         Scope = "webhooks:write"
)

// A call is one request. Its view may lag, except in a write.
type call struct {
	*http.Request
	view
	settings *Settings
	desk     *books.Desk
	invoiced map[string]bool
}

type callKey struct{}

func routes() *http.ServeMux {
	mux := http.NewServeMux()
	handle := func(pattern string, scope Scope, answer func(call) reply) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			c := r.Context().Value(callKey{}).(call)
			c.Request = r
			switch {
			case r.Header.Get("Authorization") == "":
				noToken.write(w)
			case !c.desk.Authorized(r):
				invalidToken.write(w)
			case slices.Contains(c.settings.Denied, scope):
				insufficientScope.write(w)
			default:
				answer(c).write(w)
			}
		})
	}
	handle("GET /v1/subscriptions/{$}", ReadSubscriptions, listSubscriptions)
	handle("GET /v1/subscriptions/{id}", ReadSubscriptions, func(c call) reply { return get(c, c.Subscriptions, c.subscriptionOf) })
	handle("PATCH /v1/subscriptions/{id}", WriteSubscriptions, withBody(patchSubscription))
	handle("GET /v1/orders/{$}", ReadOrders, listOrders)
	handle("GET /v1/orders/{id}", ReadOrders, func(c call) reply { return get(c, c.Payments, c.orderOf) })
	handle("GET /v1/orders/{id}/invoice", ReadOrders, getInvoice)
	handle("POST /v1/orders/{id}/invoice", ReadOrders, postInvoice)
	handle("GET /v1/disputes/{$}", ReadDisputes, listDisputes)
	handle("GET /v1/disputes/{id}", ReadDisputes, func(c call) reply { return get(c, c.disputes(), c.disputeOf) })
	handle("GET /v1/checkouts/{$}", WriteCheckouts, listCheckouts)
	handle("GET /v1/checkouts/{id}", WriteCheckouts, func(c call) reply { return get(c, c.Checkouts, c.checkoutOf) })
	handle("POST /v1/checkouts/{$}", WriteCheckouts, withBody(postCheckout))
	handle("GET /v1/discounts/{$}", ReadDiscounts, listDiscounts)
	handle("POST /v1/customer-sessions/{$}", WriteCustomerSessions, withBody(postSession))
	handle("GET /v1/customers/{id}/members", ReadMembers, listMembers)
	handle("GET /v1/products/{$}", ReadProducts, listProducts)
	handle("GET /v1/products/{id}", ReadProducts, getProduct)
	handle("GET /v1/organizations/{$}", ReadOrganizations, listOrganizations)
	handle("GET /v1/webhooks/endpoints", ReadWebhooks, listEndpoints)
	handle("POST /v1/webhooks/endpoints", WriteWebhooks, withBody(postEndpoint))
	handle("PATCH /v1/webhooks/endpoints/{id}", WriteWebhooks, withBody(patchEndpoint))
	handle("GET /v1/webhooks/deliveries", ReadWebhooks, listDeliveries)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { unknownRoute.write(w) })
	return mux
}

func (d *dialect) Serve(w http.ResponseWriter, r *http.Request, s books.State, desk *books.Desk) {
	version := cmp.Or(r.Header.Get("Polar-Version"), d.Versions[len(d.Versions)-1])
	if !slices.Contains(d.Versions, version) {
		d.Fail(w, http.StatusNotFound)
		return
	}
	d.markSandbox(w)
	w.Header().Set("Polar-Version", version)
	if !d.Deprecated.IsZero() {
		w.Header().Set("Deprecation", fmt.Sprintf("@%d", d.Deprecated.Unix()))
	}
	if !d.Sunset.IsZero() {
		w.Header().Set("Sunset", d.Sunset.UTC().Format(http.TimeFormat))
	}
	if r.Method != http.MethodGet {
		s = desk.State
	}
	d.routes.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callKey{}, call{view: view{s, version}, settings: &d.Settings, desk: desk, invoiced: d.invoiced})))
}

func (d *dialect) markSandbox(w http.ResponseWriter) {
	if !d.Live {
		w.Header().Set("X-Polar-Sandbox", "1")
	}
}

// Fail gives a 404 the form of a removed API version, and a 429 no body.
func (d *dialect) Fail(w http.ResponseWriter, status int) {
	d.markSandbox(w)
	for _, known := range []reply{invalidToken, insufficientScope, unknownRoute} {
		if known.status == status {
			known.write(w)
			return
		}
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	if status != http.StatusTooManyRequests {
		_, _ = io.WriteString(w, http.StatusText(status))
	}
}

type reply struct {
	status int
	body   any
}

func (r reply) write(w http.ResponseWriter) { books.Answer(w, r.status, r.body) }

type errorBody struct {
	Error       string `json:"error,omitempty"`
	Detail      string `json:"detail,omitempty"`
	Description string `json:"error_description,omitempty"`
}

var (
	noToken           = failure(http.StatusUnauthorized, "Unauthorized", "Unauthorized")
	invalidToken      = reply{http.StatusUnauthorized, errorBody{Error: "invalid_token", Description: "The access token is expired, revoked or malformed."}}
	insufficientScope = reply{http.StatusForbidden, errorBody{Error: "insufficient_scope", Description: "The access token lacks a scope that this request needs."}}
	missingObject     = failure(http.StatusNotFound, "ResourceNotFound", "Not found")
	// An unknown API version gets this too. Only the lack of "error" tells it from
	// a missing object.
	unknownRoute = failure(http.StatusNotFound, "", "Not Found")
)

// failure is one of Polar's own errors, which are named for their class.
func failure(status int, name, detail string) reply {
	return reply{status, errorBody{Error: name, Detail: detail}}
}

// invalid is a 422, whose detail is a list.
func invalid(place, name, input, message string) reply {
	type fault struct {
		Loc   []string `json:"loc"`
		Msg   string   `json:"msg"`
		Type  string   `json:"type"`
		Input string   `json:"input"`
	}
	return reply{http.StatusUnprocessableEntity, struct {
		Error  string  `json:"error"`
		Detail []fault `json:"detail"`
	}{"RequestValidationError", []fault{{[]string{place, name}, message, "value_error", input}}}}
}

func withBody[T any](write func(call, T) reply) func(call) reply {
	return func(c call) reply {
		var body T
		err := json.NewDecoder(c.Body).Decode(&body)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			// Field starts with the names of embedded structs.
			return invalid("body", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value, "Input has the wrong type")
		}
		if err != nil {
			return invalid("body", "0", "", "JSON decode error")
		}
		return write(c, body)
	}
}
