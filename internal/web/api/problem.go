package api

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/paidup-dev/paidup/internal/core/fault"
)

const problemType = "application/problem+json"

// Problem is an RFC 9457 error.
type Problem struct {
	Title     string `json:"title"`
	Status    int    `json:"status"`
	Code      string `json:"code" doc:"Stable; programs should branch on this."`
	Detail    string `json:"detail" doc:"The cause and the remedy, for people."`
	ManageURL string `json:"manage_url,omitempty" doc:"Where an app store manages the subscription that stands in the way."`
}

func problem(status int, code, detail string) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

// ProblemFor is the one mapping from errors to answers. An error that is not the
// caller's fault goes to the log, and the caller is told to come back: it is
// nearly always the database.
func ProblemFor(ctx context.Context, log *slog.Logger, route string, err error) *Problem {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		p := problem(f.Class.Status(), f.Code, f.Message)
		p.ManageURL = f.ManageURL
		return p
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		log.ErrorContext(ctx, "request failed", "route", route, "error", err)
	}
	return problem(http.StatusServiceUnavailable, "unavailable", "Paidup cannot use its database just now; try again, and see its log for the cause")
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus makes a Problem an error that huma sends as it is.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType overrides the negotiated type.
func (p *Problem) ContentType(string) string { return problemType }

// GetHeaders returns the headers that go with the status.
func (p *Problem) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"5"}}
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	}
	return nil
}

// Write sends the problem as the whole answer.
func (p *Problem) Write(w http.ResponseWriter) {
	maps.Copy(w.Header(), p.GetHeaders())
	writeJSON(w, p.Status, problemType, p)
}

// notAnInteger is Go's refusal of a number that has passed the schema, such as 1e30 or 2.0.
var notAnInteger = regexp.MustCompile(`^body: json: cannot unmarshal number \S+ into Go struct field \w*\.(\S+) of type int\d*$`)

// asProblem gives huma's own refusals our shape. Replacing huma.NewError would do
// the same, but for the whole program that embeds Paidup.
func asProblem(_ huma.Context, _ string, body any) (any, error) {
	refusal, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	var causes []string
	for _, e := range refusal.Errors {
		cause := strings.TrimPrefix(e.Location+": "+e.Message, ": ")
		causes = append(causes, notAnInteger.ReplaceAllString(cause, "body.$1: is too large, or is not written as a whole number in plain digits"))
	}
	code := "invalid_request"
	switch refusal.Status {
	case http.StatusRequestEntityTooLarge:
		code = "body_too_large"
	case http.StatusUnsupportedMediaType:
		causes = []string{`the body is not marked as JSON; send it with "Content-Type: application/json"`}
	}
	return problem(refusal.Status, code, cmp.Or(strings.Join(causes, "; "), refusal.Detail)), nil
}
