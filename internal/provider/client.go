package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	callTimeout = 15 * time.Second
	// MaxAnswerBytes bounds an API answer. A full page is about a megabyte.
	MaxAnswerBytes = 16 << 20
	// A 429 without Retry-After waits out the provider's usual window, and no
	// Retry-After can stop the calls for longer than maxRetryAfter.
	defaultRetryAfter = time.Minute
	maxRetryAfter     = time.Hour
)

// Cause is why a call gave no usable answer.
type Cause string

// The causes.
const (
	// Unreachable covers timeouts, broken connections and 5xx answers.
	Unreachable Cause = "unreachable"
	RateLimited Cause = "rate_limited"
	// TokenRefused is a token that is wrong, expired or of the other mode.
	TokenRefused Cause = "token_refused"
	ScopeMissing Cause = "scope_missing"
	// VersionGone is an API version that the provider no longer serves.
	VersionGone Cause = "version_gone"
	// Missing is the provider's word that it has no such object, at least yet.
	Missing   Cause = "missing"
	Malformed Cause = "malformed"
	Refused   Cause = "refused"
)

// CallError is a failed call. It holds neither the token nor the answer's body.
type CallError struct {
	Cause Cause
	// Message names the cause and the remedy.
	Message    string
	RetryAfter time.Duration
}

func (e *CallError) Error() string { return e.Message }

// CauseOf returns the cause of a failed call, or "" for any other error.
func CauseOf(err error) Cause {
	if e, ok := errors.AsType[*CallError](err); ok {
		return e.Cause
	}
	return ""
}

// Request is a call to make.
type Request struct {
	// Resource names what a token needs a scope for, such as "orders".
	Resource string
	Path     string
	Query    url.Values
	// Optional marks a call that Paidup can do without, whose refusal is no alert.
	Optional bool
}

// Call is a finished call, as a Gate hears of it.
type Call struct {
	Request
	// Err is nil where the provider answered 2xx.
	Err *CallError
	// Sunset is when the provider says that this API version ends, or zero.
	Sunset time.Time
}

// Gate stands before every call of a connection.
type Gate interface {
	// Admit returns an error where the call must not be made now.
	Admit(ctx context.Context) error
	Observe(ctx context.Context, call Call)
}

// Client is the HTTP client that all providers share.
type Client struct {
	baseURL string
	header  http.Header
	gate    Gate
	http    *http.Client
	// notFound reads the body of a 404, which can mean several things.
	notFound func(body []byte) Cause
}

// NewClient returns a client that sends header with every call.
func NewClient(s Settings, baseURL string, header http.Header, notFound func(body []byte) Cause) *Client {
	header.Set("Authorization", "Bearer "+s.APIToken)
	header.Set("Accept", "application/json")
	header.Set("User-Agent", "paidup")
	return &Client{
		baseURL: strings.TrimRight(baseURL, "/"), header: header, gate: s.Gate, notFound: notFound,
		http: &http.Client{
			Transport: s.Transport,
			Timeout:   callTimeout,
			// The token goes to the configured host and nowhere else.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Get makes one call and hands a 2xx answer's body to decode. It never retries:
// the caller's row says when to try again.
func (c *Client) Get(ctx context.Context, r Request, decode func([]byte) error) error {
	if err := c.gate.Admit(ctx); err != nil {
		return err
	}
	call := Call{Request: r}
	call.Err = c.get(ctx, r, decode, &call.Sunset)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if call.Err != nil {
		call.Err.Message = "GET " + r.Path + ": " + call.Err.Message
	}
	c.gate.Observe(ctx, call)
	if call.Err != nil {
		return call.Err
	}
	return nil
}

func (c *Client) get(ctx context.Context, r Request, decode func([]byte) error, sunset *time.Time) *CallError {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.baseURL+r.Path, nil)
	if err != nil {
		return failure(Refused, "%v; check api_url", err)
	}
	req.URL.RawQuery, req.Header = r.Query.Encode(), c.header.Clone()
	resp, err := c.http.Do(req)
	if err != nil {
		return failure(Unreachable, "the provider could not be reached: %v", errors.Unwrap(err))
	}
	defer resp.Body.Close()
	// Most answers have no Sunset, which leaves it zero.
	*sunset, _ = http.ParseTime(resp.Header.Get("Sunset"))

	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxAnswerBytes+1))
	switch {
	case resp.StatusCode/100 != 2:
		return c.refusal(resp, body)
	case err != nil:
		return failure(Unreachable, "the answer was cut short: %v", err)
	case len(body) > MaxAnswerBytes:
		return failure(Malformed, "the answer is longer than %d MiB; check api_url", MaxAnswerBytes>>20)
	case strings.Contains(resp.Header.Get("Content-Type"), "html"):
		return failure(Malformed, "the answer is an HTML page, not JSON; check api_url and any proxy on the way")
	}
	if err := decode(body); err != nil {
		return failure(Malformed, "the answer is not what the API documents: %v", err)
	}
	return nil
}

func (c *Client) refusal(resp *http.Response, body []byte) *CallError {
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized:
		return failure(TokenRefused, "the provider refused the API token (401); check that api_token is current and belongs to this mode")
	case status == http.StatusForbidden:
		return failure(ScopeMissing, "the API token may not read this (403); make a token with the scopes that the provider's page lists")
	case status == http.StatusTooManyRequests:
		e := failure(RateLimited, "the provider's rate limit was reached (429); if this lasts, lower api_requests_per_minute")
		e.RetryAfter = RetryAfter(resp.Header, defaultRetryAfter)
		return e
	case status == http.StatusNotFound && c.notFound(body) == VersionGone:
		return failure(VersionGone, "the provider does not serve this API version or route (404); upgrade Paidup or set api_version, and check api_url")
	case status == http.StatusNotFound:
		return failure(Missing, "the provider has no such object yet (404); if this lasts, check that api_token belongs to the account that sends the webhooks")
	case status >= 500:
		e := failure(Unreachable, "the provider answered %d", status)
		e.RetryAfter = RetryAfter(resp.Header, 0)
		return e
	default:
		return failure(Refused, "the provider answered %d; check api_url and api_version", status)
	}
}

func failure(cause Cause, format string, args ...any) *CallError {
	return &CallError{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// RetryAfter returns the wait that an answer asks for, within sane bounds.
func RetryAfter(h http.Header, fallback time.Duration) time.Duration {
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return min(max(time.Duration(seconds)*time.Second, time.Second), maxRetryAfter)
	}
	// A date is measured on the provider's own clock.
	until, errUntil := http.ParseTime(value)
	now, errNow := http.ParseTime(h.Get("Date"))
	if errUntil != nil || errNow != nil {
		return fallback
	}
	return min(max(until.Sub(now), time.Second), maxRetryAfter)
}
