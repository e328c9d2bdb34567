package provider

import (
	"context"
	"net/http"
	"time"
)

func discard([]byte) error { return nil }

// Ping makes a call that shows whether the token is valid, whatever its scopes. It
// returns the provider's clock, or zero.
func (c *Client) Ping(ctx context.Context, r Request) (now time.Time, err error) {
	also := r.OnHeader
	r.OnHeader = func(h http.Header) {
		now, _ = http.ParseTime(h.Get("Date"))
		if also != nil {
			also(h)
		}
	}
	err = c.Do(ctx, r, discard)
	if CauseOf(err) == ScopeMissing {
		err = nil
	}
	return now, err
}

// Probe tries a scope, since no provider lists a token's. They check it before the
// request itself, so a write is tried with one that can only be refused.
func (c *Client) Probe(ctx context.Context, scope string, purpose Purpose, r Request) Permission {
	r.Optional = true
	err := c.Do(ctx, r, discard)
	status := RefusalOf(err).Status
	if CauseOf(err) == Missing || status == http.StatusUnprocessableEntity || status == http.StatusBadRequest && r.Body != nil {
		err = nil
	}
	return Permission{Scope: scope, Purpose: purpose, Err: err}
}
