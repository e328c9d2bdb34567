package polarfake

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
)

// knownVersions are all answered in the shapes of apiVersion.
var knownVersions = []string{"2026-04", apiVersion, "2027-01"}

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

// ServeHTTP serves Polar's API under /v1/: subscriptions, orders and disputes,
// listed and by id, and the list of webhook endpoints.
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
	handle("GET /v1/webhooks/endpoints", ReadWebhooks, func(r *http.Request, _ instant) reply {
		return page(r.URL.Query(), 1, func(int) any { return f.endpointBody() })
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { unknownRoute.write(w) })
	return mux
}

func (f *Fake) answer(header http.Header, r *http.Request, scope Scope, answer route) reply {
	f.mu.Lock()
	defer f.mu.Unlock()
	if failure, ok := f.faults.injected(); ok {
		if failure.status == http.StatusTooManyRequests {
			header.Set("Retry-After", strconv.Itoa(int(f.faults.retryAfter/time.Second)))
		}
		return failure
	}
	version := cmp.Or(r.Header.Get("Polar-Version"), apiVersion)
	if !slices.Contains(knownVersions, version) {
		return unknownRoute
	}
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
