package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/paidup-dev/paidup/internal/web/guard"
)

// requestTimeout is shorter than the ten seconds after which Polar hangs up, so
// that it hears 503 rather than nothing.
const requestTimeout = 8 * time.Second

const longTimeout = 10 * time.Minute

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

// secretAnswer holds a credential, which no cache may keep.
type secretAnswer[T any] struct {
	CacheControl string `header:"Cache-Control"`
	Body         T
}

// handleSecret is handle for such an answer.
func handleSecret[In, Out any](s *server, r route, serve func(context.Context, *In) (Out, error)) {
	register(s, r, s.operation(r), func(ctx context.Context, in *In) (*secretAnswer[Out], error) {
		out, err := serve(ctx, in)
		return &secretAnswer[Out]{"no-store", out}, err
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
			guard.Prolong(w, time.Now().Add(longTimeout))
			next(ctx)
		})
	}
	return op
}

var jsonFormat = huma.DefaultJSONFormat

func writeJSON(w http.ResponseWriter, status int, mediaType string, body any) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	// The only failure is a client that has gone.
	_ = jsonFormat.Marshal(w, body)
}

// orZero reads an optional body.
func orZero[T any](body *T) T { return *cmp.Or(body, new(T)) }
