// Package api serves Paidup's HTTP routes, and the OpenAPI document that
// describes them. It holds no rules of its own.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/paidup-dev/paidup/internal/alert"
	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/explain"
	"github.com/paidup-dev/paidup/internal/grant"
	"github.com/paidup-dev/paidup/internal/ids"
	"github.com/paidup-dev/paidup/internal/inbox"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/metrics"
	"github.com/paidup-dev/paidup/internal/ofrep"
	"github.com/paidup-dev/paidup/internal/overview"
	"github.com/paidup-dev/paidup/internal/push"
	"github.com/paidup-dev/paidup/internal/receipt"
	"github.com/paidup-dev/paidup/internal/reconcile"
	"github.com/paidup-dev/paidup/internal/store"
)

// requestTimeout is shorter than the ten seconds after which Polar hangs up, so
// that it hears 503 rather than nothing.
const requestTimeout = 8 * time.Second

const longTimeout = 10 * time.Minute

// Options are what the routes serve.
type Options struct {
	DB         *store.DB
	Ledger     *ledger.Ledger
	Inbox      *inbox.Inbox
	Alerts     alert.Alerts
	Reconciler *reconcile.Reconciler
	Grants     grant.Grants
	Pushes     push.Pushes
	Receipts   receipt.Receipts
	Shop       *checkout.Shop
	Explainer  explain.Explainer
	Metrics    *metrics.Metrics
	Overseer   overview.Overseer

	Keys         []Key
	MaxBodyBytes int64
	// Log must ration its warnings, since any stranger can cause one.
	Log *slog.Logger
	// Stopping is closed when the server stops, which ends the long polls.
	Stopping <-chan struct{}
}

type server struct {
	Options
	mux   *http.ServeMux
	huma  huma.API
	keys  keyring
	slots slots
}

// New returns the handler of all routes.
func New(opts Options) http.Handler {
	s := &server{Options: opts, mux: http.NewServeMux(), keys: newKeyring(opts.Keys), slots: newSlots(opts.MaxBodyBytes)}
	s.huma = humago.New(s.mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "Paidup", Version: "1", Description: "What has this customer paid for, right now?"},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats:       map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat},
		DefaultFormat: "application/json",
		Transformers:  []huma.Transformer{asProblem},
	})
	s.webhookRoutes()
	s.entitlementRoutes()
	s.subjectRoutes()
	s.explainRoutes()
	s.feedRoute()
	s.ofrepRoutes()
	s.checkoutRoutes()
	s.grantRoutes()
	s.pushRoutes()
	s.receiptRoutes()
	s.eventRoutes()
	s.repairRoutes()
	s.alertRoutes()
	s.correctionRoutes()
	s.reconciliationRoutes()
	s.overviewRoute()
	s.healthRoutes()
	s.metricsRoute()
	s.openAPIRoute()
	s.mux.HandleFunc("/", s.noRoute)
	return s
}

// schemaNames holds the types whose Go names say too little without their package.
// Generated clients name their own types after these.
var schemaNames = map[reflect.Type]string{
	reflect.TypeFor[checkout.Request]():        "CheckoutRequest",
	reflect.TypeFor[checkout.ChangeRequest]():  "ChangeSubscriptionRequest",
	reflect.TypeFor[checkout.Result]():         "PurchaseResult",
	reflect.TypeFor[grant.Request]():           "GrantRequest",
	reflect.TypeFor[inbox.Batch]():             "Replayed",
	reflect.TypeFor[ledger.Item]():             "PurchaseItem",
	reflect.TypeFor[ofrep.Evaluation]():        "Flag",
	reflect.TypeFor[ofrep.Evaluations]():       "Flags",
	reflect.TypeFor[ofrep.Metadata]():          "FlagMetadata",
	reflect.TypeFor[ofrep.Failure]():           "FlagFailure",
	reflect.TypeFor[overview.Period]():         "DeliveryCounts",
	reflect.TypeFor[push.Request]():            "PushRequest",
	reflect.TypeFor[push.Failure]():            "PushFailure",
	reflect.TypeFor[reconcile.Request]():       "ReconciliationRequest",
	reflect.TypeFor[reconcile.Run]():           "Reconciliation",
	reflect.TypeFor[ids.Page[reconcile.Run]](): "PageReconciliation",
	reflect.TypeFor[reconcile.Finding]():       "ReconciliationFinding",
	reflect.TypeFor[reconcile.Tally]():         "ReconciliationListing",
}

func schemaName(t reflect.Type, hint string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return cmp.Or(schemaNames[t], huma.DefaultSchemaNamer(t, hint))
}

var jsonFormat = huma.DefaultJSONFormat

// ServeHTTP routes on the path as it was sent. Left to itself, ServeMux would
// redirect an id such as "" or "..", and fail to match the id "/".
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	parts := strings.Split(r.URL.EscapedPath(), "/")
	if len(parts) > 2 && parts[len(parts)-1] == "" {
		parts = parts[:len(parts)-1]
	}
	for i, part := range parts {
		if i > 0 && (part == "" || part == "." || part == "..") {
			parts[i] = part + segmentEnd
		}
	}
	routed := *r
	routed.URL = &url.URL{Path: strings.Join(parts, "/"), RawQuery: r.URL.RawQuery}
	s.mux.ServeHTTP(w, &routed)
}

// segmentEnd hides a segment from ServeMux's cleaning. It cannot occur in an
// escaped path.
const segmentEnd = " "

// segment is a path parameter, still escaped.
type segment string

func (p segment) text() string {
	// The server has parsed the path already, so its escapes are valid.
	text, _ := url.PathUnescape(strings.TrimSuffix(string(p), segmentEnd))
	return text
}

func (s *server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		problem(http.StatusNotFound, "unknown_route", "there is no such route; /openapi.json lists them").Write(w)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	problem(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes "+strings.Join(allowed, " or ")).Write(w)
}

// route is one operation of the API.
type route struct {
	id, method, path, summary string
	scope                     Scope
	// status is that of success; the default is 200.
	status int
	// long marks a long poll, or work that pages through the database.
	long bool
}

func (r route) timeout() time.Duration {
	if r.long {
		return longTimeout
	}
	return requestTimeout
}

type answer[T any] struct{ Body T }

// handle serves a route whose answer is a JSON body.
func handle[In, Out any](s *server, r route, serve func(context.Context, *In) (Out, error)) {
	register(s, r, s.operation(r), func(ctx context.Context, in *In) (*answer[Out], error) {
		out, err := serve(ctx, in)
		return &answer[Out]{Body: out}, err
	})
}

func register[In, Out any](s *server, r route, op huma.Operation, serve func(context.Context, *In) (*Out, error)) {
	huma.Register(s.huma, op, func(ctx context.Context, in *In) (*Out, error) {
		ctx, cancel := context.WithTimeout(ctx, r.timeout())
		defer cancel()
		out, err := serve(ctx, in)
		if err != nil {
			return nil, ProblemFor(ctx, s.Log, r.id, err)
		}
		return out, nil
	})
}

// handleRaw serves a route with a plain handler, whose answers have the given type.
func (s *server) handleRaw(r route, mediaType string, body any, serve http.HandlerFunc) *huma.Operation {
	op := s.operation(r)
	op.Responses["200"] = s.response("OK", mediaType, body)
	s.huma.OpenAPI().AddOperation(&op)
	s.huma.Adapter().Handle(&op, op.Middlewares.Handler(func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		serve(w, r)
	}))
	return &op
}

func (s *server) operation(r route) huma.Operation {
	op := huma.Operation{
		OperationID: r.id, Method: r.method, Path: r.path, Summary: r.summary, DefaultStatus: r.status, MaxBodyBytes: maxCallBytes,
		Responses: map[string]*huma.Response{"default": s.response("A problem, with a stable code.", problemType, Problem{})},
	}
	if r.scope != Public {
		op.Security = []map[string][]string{{"key": {r.scope.String()}}}
		op.Middlewares = huma.Middlewares{s.authorize(r)}
	}
	if r.long {
		op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
			_, w := humago.Unwrap(ctx)
			// A server that has no deadlines has none to lift.
			control, deadline := http.NewResponseController(w), time.Now().Add(longTimeout)
			_, _ = control.SetReadDeadline(deadline), control.SetWriteDeadline(deadline)
			next(ctx)
		})
	}
	return op
}

// pathParameter and anyJSON describe what huma cannot see in a plain handler.
func pathParameter(name string) []*huma.Param {
	return []*huma.Param{{Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: "string"}}}
}

func anyJSON() *huma.RequestBody {
	return &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{}}}}
}

func (s *server) response(description, mediaType string, body any) *huma.Response {
	schema := s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeOf(body), true, "")
	return &huma.Response{Description: description, Content: map[string]*huma.MediaType{mediaType: {Schema: schema}}}
}

// openAPIRoute comes after every route that the document describes.
func (s *server) openAPIRoute() {
	schemas := s.huma.OpenAPI().Components.Schemas.Map()
	// huma's own error types never leave asProblem.
	delete(schemas, "ErrorModel")
	delete(schemas, "ErrorDetail")
	for name, schema := range schemas {
		// Later releases add fields to answers, and generated clients must take them.
		if !strings.HasSuffix(name, "Request") {
			schema.AdditionalProperties = nil
		}
	}
	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(s.huma.OpenAPI()) })
	s.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, r *http.Request) {
		text, err := document()
		if err != nil {
			ProblemFor(r.Context(), s.Log, "openapi", err).Write(w)
			return
		}
		// Anybody may ask, so nobody gets a copy to hold.
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text) // The only failure is a client that has gone.
	})
}

func writeJSON(w http.ResponseWriter, status int, mediaType string, body any) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	// The only failure is a client that has gone.
	_ = jsonFormat.Marshal(w, body)
}
