package googleplay

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

// skew is what Google's own libraries allow. A token may be an hour old besides.
const skew = 5 * time.Minute

type pushClaims struct {
	jwt.Claims
	Email         string `json:"email"`
	EmailVerified bool   `json:"email_verified"`
}

func unverified(step, cause string) error { return &provider.Unverified{Step: step, Cause: cause} }

// Verify checks the push's token. Any of Google's customers can have one made for any
// audience, so the service account is what keeps strangers out.
func (r *receiver) Verify(ctx context.Context, d provider.Delivery, now time.Time) error {
	claims, err := r.open(ctx, d.Header.Get("Authorization"), now)
	switch {
	case err != nil:
		return err
	case claims.Issuer != "https://accounts.google.com" && claims.Issuer != "accounts.google.com":
		return unverified("issuer", "the token's issuer is not Google")
	case !claims.EmailVerified || !strings.EqualFold(claims.Email, r.account):
		return &provider.Unverified{Step: "service_account", Cause: "the token is another account's than push_service_account names", Genuine: true}
	case !claims.Audience.Contains(r.audience):
		return &provider.Unverified{Step: "audience", Cause: "the token is for another audience than push_audience names", Genuine: true}
	case claims.Expiry == nil || claims.IssuedAt == nil || claims.ValidateWithLeeway(jwt.Expected{Time: now}, skew) != nil:
		return &provider.Unverified{Step: "expiry", Cause: "the token is out of date, or dated ahead; check this host's clock", Genuine: true}
	case d.Body == nil:
		// That is how the inbox asks whether a request looks like one of this connection's.
		return webhook.ErrNoMatch
	}
	return nil
}

func (r *receiver) open(ctx context.Context, authorization string, now time.Time) (claims pushClaims, err error) {
	scheme, compact, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return claims, unverified("missing_header", "there is no bearer token; turn on authentication in the Pub/Sub subscription")
	}
	token, err := jwt.ParseSigned(strings.TrimSpace(compact), []jose.SignatureAlgorithm{jose.RS256})
	if _, other := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); other {
		return claims, unverified("algorithm", "the token's algorithm is not RS256")
	}
	if err != nil {
		return claims, unverified("malformed_header", "the bearer token is not a JWT")
	}
	found, err := r.keys.find(ctx, token.Headers[0].KeyID, now)
	switch {
	case err != nil:
		return claims, err
	case len(found) == 0:
		return claims, unverified("key", "the token names a key that Google does not list")
	case token.Claims(found[0].Key, &claims) != nil:
		return claims, unverified("signature", "the token's signature is not Google's")
	}
	return claims, nil
}
