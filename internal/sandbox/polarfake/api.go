package polarfake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// A reply is an answer, built under the lock and written outside it.
type reply struct {
	status int
	body   any // nil for a failure that has no JSON
}

type errorBody struct {
	Error       string `json:"error,omitempty"`
	Detail      string `json:"detail,omitempty"`
	Description string `json:"error_description,omitempty"`
}

var (
	noToken           = reply{http.StatusUnauthorized, errorBody{Error: "Unauthorized", Detail: "Unauthorized"}}
	invalidToken      = reply{http.StatusUnauthorized, errorBody{Error: "invalid_token", Description: "The access token is expired, revoked or malformed."}}
	insufficientScope = reply{http.StatusForbidden, errorBody{Error: "insufficient_scope", Description: "The access token lacks a scope that this request needs."}}
	missingObject     = reply{http.StatusNotFound, errorBody{Error: "ResourceNotFound", Detail: "Not found"}}
	// An unknown API version gets this too. Only the lack of "error" tells it from
	// a missing object.
	unknownRoute = reply{http.StatusNotFound, errorBody{Detail: "Not Found"}}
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

// withBody makes a route of a write, which the primary answers with no lag.
func withBody[T any](write func(*http.Request, T) reply) route {
	return func(r *http.Request, _ instant) reply {
		var body T
		err := json.NewDecoder(r.Body).Decode(&body)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			// Field starts with the names of embedded structs.
			return invalid("body", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value, "Input has the wrong type")
		}
		if err != nil {
			return invalid("body", "0", "", "JSON decode error")
		}
		return write(r, body)
	}
}

// ServeHTTP serves Polar's API under /v1/.
func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.locked(func() { f.calls[r.URL.Path]++ })
	f.api.ServeHTTP(w, r)
}

// A route answers a request from the state as it was at the given moment.
type route func(r *http.Request, at instant) reply

func (f *Fake) routes() *http.ServeMux {
	mux := http.NewServeMux()
	handle := func(pattern string, scope Scope, answer route) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			// Read before the lock is taken, so that a slow client holds up nobody.
			if r.Method != http.MethodGet && r.Body != nil {
				body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
				if err != nil {
					reply{status: http.StatusRequestEntityTooLarge}.write(w)
					return
				}
				r.Body = io.NopCloser(bytes.NewReader(body))
			}
			f.answer(w.Header(), r, scope, answer).write(w)
		})
	}
	subscriptions, orders, disputes := f.subscriptionResource(), f.orderResource(), f.disputeResource()
	handle("GET /v1/subscriptions/{$}", ReadSubscriptions, subscriptions.list)
	handle("GET /v1/subscriptions/{id}", ReadSubscriptions, subscriptions.get)
	handle("GET /v1/orders/{$}", ReadOrders, orders.list)
	handle("GET /v1/orders/{id}", ReadOrders, orders.get)
	handle("GET /v1/disputes/{$}", ReadDisputes, disputes.list)
	handle("GET /v1/disputes/{id}", ReadDisputes, disputes.get)
	handle("GET /v1/checkouts/{$}", WriteCheckouts, f.checkoutResource().list)
	handle("GET /v1/checkouts/{id}", WriteCheckouts, f.checkoutResource().get)
	handle("POST /v1/checkouts/{$}", WriteCheckouts, withBody(f.postCheckout))
	handle("GET /v1/discounts/{$}", ReadDiscounts, listDiscounts)
	handle("PATCH /v1/subscriptions/{id}", WriteSubscriptions, withBody(f.patchSubscription))
	handle("POST /v1/customer-sessions/{$}", WriteCustomerSessions, withBody(f.postSession))
	handle("GET /v1/customers/{id}/members", ReadMembers, f.listMembers)
	handle("GET /v1/products/{$}", ReadProducts, f.listProducts)
	handle("GET /v1/products/{id}", ReadProducts, f.getProduct)
	handle("GET /v1/organizations/{$}", ReadOrganizations, f.listOrganizations)
	handle("GET /v1/webhooks/endpoints", ReadWebhooks, f.listEndpoints)
	handle("POST /v1/webhooks/endpoints", WriteWebhooks, withBody(f.postEndpoint))
	handle("PATCH /v1/webhooks/endpoints/{id}", WriteWebhooks, withBody(f.patchEndpoint))
	handle("GET /v1/webhooks/deliveries", ReadWebhooks, f.listDeliveries)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { unknownRoute.write(w) })
	return mux
}

func (f *Fake) answer(header http.Header, r *http.Request, scope Scope, answer route) reply {
	f.mu.Lock()
	defer f.mu.Unlock()
	header.Set("Date", f.opts.Now().UTC().Format(http.TimeFormat))
	if !f.opts.Live {
		header.Set("X-Polar-Sandbox", "1")
	}
	if failure, ok := f.faults.injected(); ok {
		if failure.status == http.StatusTooManyRequests {
			header.Set("Retry-After", strconv.Itoa(int(f.faults.retryAfter/time.Second)))
		}
		return failure
	}
	version := cmp.Or(r.Header.Get("Polar-Version"), f.current())
	if !slices.Contains(f.versions, version) {
		return unknownRoute
	}
	defer f.renderIn(version)()
	header.Set("Polar-Version", version)
	if since := f.faults.deprecated; !since.IsZero() {
		header.Set("Deprecation", fmt.Sprintf("@%d", since.Unix()))
	}
	if sunset := f.faults.sunset; !sunset.IsZero() {
		header.Set("Sunset", sunset.UTC().Format(http.TimeFormat))
	}
	switch authorization := r.Header.Get("Authorization"); {
	case authorization == "":
		return noToken
	case authorization != "Bearer "+f.opts.Token:
		return invalidToken
	case slices.Contains(f.faults.denied, scope):
		return insufficientScope
	}
	f.readClock()
	defer f.finish(f.stamped)
	return answer(r, f.now.add(-f.faults.lag))
}

// write ignores errors, which only mean that the client has left.
func (re reply) write(w http.ResponseWriter) {
	switch {
	case re.body != nil:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(re.status)
		_, _ = w.Write(mustMarshal(re.body))
	case re.status == http.StatusTooManyRequests:
		w.WriteHeader(re.status)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(re.status)
		_, _ = io.WriteString(w, http.StatusText(re.status))
	}
}

func (res resource[T, P]) get(r *http.Request, at instant) reply {
	text := r.PathValue("id")
	if uuid.Validate(text) != nil {
		return invalid("path", "id", text, "Input should be a valid UUID")
	}
	object, err := res.table.find(text)
	if err != nil || asOf(object, at) == nil {
		return missingObject
	}
	return reply{http.StatusOK, res.render(asOf(object, at), at)}
}
