package paidup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/web/api"
)

// requireTimeout turns a database that hangs into a 503.
const requireTimeout = 8 * time.Second

// Require returns a middleware that lets a request through only if its subject
// has a feature, as [Entitlements.Has] decides. The next handler finds the
// entitlements with [FromContext].
//
// The subject function returns the id that your own authentication has
// established, or "" if nobody is signed in. Refusals are RFC 9457 problems with
// these statuses and codes:
//
//	401 unauthorized     there is no subject
//	403 not_entitled     the subject lacks the feature
//	422 invalid_subject  see ErrInvalidSubject
//	500 unknown_feature  the catalog does not declare the feature
//	503 unavailable      the database did not answer
//
// So it fails closed, and never tells a paying customer to pay because of an
// error. An undeclared feature is logged as an error here, and on each request.
func (p *Paidup) Require(feature string, subject func(*http.Request) string) func(http.Handler) http.Handler {
	if _, declared := p.app.Config.Features[feature]; !declared {
		p.logUndeclared(context.Background(), feature)
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			e, refused := p.admit(r.Context(), subject(r), feature)
			if refused != nil {
				refused.Write(w)
				return
			}
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), entitlementsKey{}, e)))
		})
	}
}

// admit words its refusals for the application's users, who cannot see the log.
func (p *Paidup) admit(ctx context.Context, subject, feature string) (Entitlements, *api.Problem) {
	if subject == "" {
		return Entitlements{}, refusal(http.StatusUnauthorized, "unauthorized", "sign in first")
	}
	ctx, cancel := context.WithTimeout(ctx, requireTimeout)
	defer cancel()
	e, err := p.Entitlements(ctx, subject)
	if err != nil {
		refused := api.ProblemFor(ctx, p.app.Log, "require "+feature, err)
		if !errors.Is(err, ErrInvalidSubject) {
			refused.Detail = "your plan cannot be checked just now; try again"
		}
		return e, refused
	}
	// Another process may have stored a newer catalog than this one's.
	if _, declared := e.Features[feature]; !declared {
		p.logUndeclared(ctx, feature)
		return e, refusal(http.StatusInternalServerError, "unknown_feature", fmt.Sprintf("this route needs %q, which the catalog does not declare", feature))
	}
	if !e.Has(feature) {
		return e, refusal(http.StatusForbidden, "not_entitled", fmt.Sprintf("this needs a plan that includes %q", feature))
	}
	return e, nil
}

func (p *Paidup) logUndeclared(ctx context.Context, feature string) {
	p.app.Log.ErrorContext(ctx, "paidup.Require names an undeclared feature, so its route refuses everyone; correct the name, or declare the feature", "feature", feature)
}

func refusal(status int, code, detail string) *api.Problem {
	return &api.Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

type entitlementsKey struct{}

// FromContext returns the entitlements with which [Paidup.Require] let a request
// through. Elsewhere it returns false, and entitlements that allow nothing.
func FromContext(ctx context.Context) (Entitlements, bool) {
	e, ok := ctx.Value(entitlementsKey{}).(Entitlements)
	return e, ok
}
