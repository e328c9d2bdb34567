package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/usage"
	"github.com/paidup-dev/paidup/internal/web/ofrep"
)

// newDocument returns the OpenAPI document, to which each route adds itself.
func newDocument() *huma.OpenAPI {
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Paidup", Version: "1", Description: "What has this customer paid for, right now?"},
		Components: &huma.Components{
			Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
			SecuritySchemes: map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}},
		},
	}
}

// schemaNames holds the types whose Go names say too little without their package.
// Generated clients name their own types after these.
var schemaNames = map[reflect.Type]string{
	reflect.TypeFor[checkout.Request]():        "CheckoutRequest",
	reflect.TypeFor[grant.Request]():           "GrantRequest",
	reflect.TypeFor[inbox.Batch]():             "Replayed",
	reflect.TypeFor[ledger.Item]():             "PurchaseItem",
	reflect.TypeFor[ofrep.Evaluation]():        "Flag",
	reflect.TypeFor[ofrep.Evaluations]():       "Flags",
	reflect.TypeFor[ofrep.Metadata]():          "FlagMetadata",
	reflect.TypeFor[ofrep.Failure]():           "FlagFailure",
	reflect.TypeFor[explain.KeyAccount]():      "LicenseKeyAccount",
	reflect.TypeFor[overview.Amount]():         "Money",
	reflect.TypeFor[overview.Day]():            "StatsDay",
	reflect.TypeFor[overview.Period]():         "DeliveryCounts",
	reflect.TypeFor[pricing.Shown]():           "Price",
	reflect.TypeFor[pricing.ShownTier]():       "PriceTier",
	reflect.TypeFor[push.Request]():            "PushRequest",
	reflect.TypeFor[push.Body]():               "PushBody",
	reflect.TypeFor[push.Failure]():            "PushFailure",
	reflect.TypeFor[usage.Verdict]():           "LicenseVerdict",
	reflect.TypeFor[usage.IssuedKey]():         "IssuedLicenseKey",
	reflect.TypeFor[usage.OfflineRequest]():    "LicenseTokenRequest",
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

// outgoing describes a request that Paidup makes of a target.
func (s *server) outgoing(id, summary string, body any) *huma.PathItem {
	return &huma.PathItem{Post: &huma.Operation{
		OperationID: id, Summary: summary, Description: "Signed by Standard Webhooks. webhook-id is the same on every retry.",
		RequestBody: &huma.RequestBody{Required: true, Content: s.response("", "application/json", body).Content},
		Responses:   map[string]*huma.Response{"2XX": {Description: "Taken. Any other answer is a failure."}},
	}}
}

// openAPIRoute comes after every route that the document describes.
func (s *server) openAPIRoute() {
	s.huma.OpenAPI().Webhooks = map[string]*huma.PathItem{
		"push":   s.outgoing("push", "A subject's entitlements have changed", push.Body{}),
		"notice": s.outgoing("notice", "News of a subscription, a trial or an alert", push.NoticeBody{}),
	}
	schemas := s.huma.OpenAPI().Components.Schemas.Map()
	// huma's own error types never leave asProblem.
	delete(schemas, "ErrorModel")
	delete(schemas, "ErrorDetail")
	// huma cannot say that an object may be null.
	for _, owner := range []string{"Plan", "Billing"} {
		trial := schemas[owner].Properties["trial"]
		trial.Ref, trial.AnyOf = "", []*huma.Schema{{Ref: trial.Ref}, {Type: "null"}}
	}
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
