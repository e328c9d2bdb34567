package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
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
	// An API version that seems removed is asked for again after pinRetryGap calls,
	// since a stray 404 from a proxy looks the same.
	pinRetryGap = 100
)

// Service is how one provider's API is spoken to.
type Service struct {
	// Host is the scheme and host, unless api_url names another.
	Host string
	// Header is sent with every call.
	Header http.Header
	// Authorize adds the credentials. It runs for each request, since some expire.
	Authorize   func(*http.Request) *CallError
	ReadRefusal func(status int, body []byte) Refusal
}

// Bearer authorizes every request with one token.
func Bearer(token string) func(*http.Request) *CallError {
	return func(r *http.Request) *CallError {
		r.Header.Set("Authorization", "Bearer "+token)
		return nil
	}
}

// Client is the HTTP client that all providers share.
type Client struct {
	service Service
	gate    Gate
	http    *http.Client

	// versionHeader names the header that may be left out, or is empty.
	versionHeader string
	// unpinnedCalls is how many more calls go without it before it is tried again.
	unpinnedCalls atomic.Int64
}

// NewClient returns a connection's client for a service.
func NewClient(s Settings, service Service) *Client {
	service.Host = strings.TrimRight(cmp.Or(s.APIURL, service.Host), "/")
	service.Header.Set("Accept", cmp.Or(service.Header.Get("Accept"), "application/json"))
	service.Header.Set("User-Agent", "paidup")
	return &Client{
		service: service, gate: s.Gate,
		http: &http.Client{
			Transport: s.Transport,
			Timeout:   callTimeout,
			// The credentials go to the configured host and nowhere else.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// OutliveVersion lets the client go on in the provider's current API version once
// the one that it asks for is removed. The provider must take a call without the
// header to mean the current version, and name the version in each answer.
func (c *Client) OutliveVersion(header string) { c.versionHeader = header }

// Do makes one call and hands a 2xx answer's body to decode. It repeats only a call
// whose API version is gone; after any other failure, the caller's row says when to
// try again.
func (c *Client) Do(ctx context.Context, r Request, decode func([]byte) error) error {
	if err := c.gate.Admit(ctx, r); err != nil {
		return err
	}
	r.Method = cmp.Or(r.Method, http.MethodGet)
	call := Call{Request: r}
	pinned := c.unpinnedCalls.Add(-1) < 0
	call.Err = c.do(ctx, &call, pinned, decode)
	if pinned && c.versionHeader != "" && call.Err != nil && call.Err.Cause == VersionGone {
		// The provider refused the call before it did anything, so even a write is safe to repeat.
		r.Continues = true
		if err := c.gate.Admit(ctx, r); err != nil {
			return err
		}
		call.Err = c.do(ctx, &call, false, decode)
		if call.Err == nil && call.Replaced {
			c.unpinnedCalls.Store(pinRetryGap)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if call.Err != nil {
		call.Err.Message = r.Method + " " + r.hide(r.Path+": "+call.Err.Message)
	}
	c.gate.Observe(ctx, call)
	if call.Err != nil {
		return call.Err
	}
	return nil
}

func (c *Client) request(ctx context.Context, r Request) (*http.Request, error) {
	var body bytes.Buffer
	header := c.service.Header.Clone()
	maps.Copy(header, r.Header)
	if form, ok := r.Body.(url.Values); ok {
		header.Set("Content-Type", "application/x-www-form-urlencoded")
		body.WriteString(form.Encode())
	} else if r.Body != nil {
		header.Set("Content-Type", "application/json")
		if err := json.NewEncoder(&body).Encode(r.Body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, c.service.Host+r.Path, &body)
	if err == nil {
		req.URL.RawQuery, req.Header = r.Query.Encode(), header
	}
	return req, err
}

// do makes a request, and notes in the call what the answer says of the API version.
func (c *Client) do(ctx context.Context, call *Call, pinned bool, decode func([]byte) error) *CallError {
	req, err := c.request(ctx, call.Request)
	if err != nil {
		return failure(Refused, "%v; check api_url", err)
	}
	if !pinned {
		req.Header.Del(c.versionHeader)
	}
	if refused := c.service.Authorize(req); refused != nil {
		return refused
	}
	resp, err := c.http.Do(req)
	if err != nil {
		e := failure(Unreachable, "the provider could not be reached: %s", NetworkCause(err))
		e.Timeout = os.IsTimeout(err)
		return e
	}
	if call.OnHeader != nil {
		call.OnHeader(resp.Header)
	}
	defer resp.Body.Close()
	call.Replaced = !pinned && resp.Header.Get(c.versionHeader) != c.service.Header.Get(c.versionHeader)
	if c.versionHeader == "" {
		// Most answers have no Sunset, which leaves it zero.
		call.Sunset, _ = http.ParseTime(resp.Header.Get("Sunset"))
	}

	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxAnswerBytes+1))
	switch {
	case resp.StatusCode/100 != 2:
		said := c.service.ReadRefusal(resp.StatusCode, body)
		e := refusal(resp, said.Cause)
		e.Status, e.Code, e.Field = resp.StatusCode, said.Code, said.Field
		e.Message = cmp.Or(said.Message, e.Message) + e.codeNote()
		return e
	case err != nil:
		return failure(Unreachable, "the answer was cut short: %s", NetworkCause(err))
	case len(body) > MaxAnswerBytes:
		return failure(Malformed, "the answer is longer than %d MiB; check api_url", MaxAnswerBytes>>20)
	case strings.Contains(resp.Header.Get("Content-Type"), "html"):
		return failure(Malformed, "the answer is an HTML page, not JSON; check api_url and any proxy on the way")
	case TooDeep(body):
		return failure(Malformed, "the answer is not what the API documents: %v", ErrTooDeep)
	}
	if err := decode(body); err != nil {
		return failure(Malformed, "the answer is not what the API documents: %v", err)
	}
	return nil
}
