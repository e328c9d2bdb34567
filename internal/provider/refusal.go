package provider

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Refusal is what the body of a 4xx answer says.
type Refusal struct {
	// Cause overrides what the status alone suggests, unless it is empty.
	Cause       Cause
	Code, Field string
	// Message, unless it is empty, takes the place of the usual cause and remedy.
	Message string
}

func refusal(resp *http.Response, cause Cause) *CallError {
	switch status := resp.StatusCode; {
	case cause == Refused:
		return failure(Refused, "the provider refused the request (%d)", status)
	case cause == Gone || cause == Missing || cause == Unreachable:
		return failure(cause, "the provider answered %d", status)
	case status == http.StatusUnauthorized || cause == TokenRefused:
		return failure(TokenRefused, "the provider refused the API token (%d); check that api_token is current and belongs to this mode", status)
	case status == http.StatusForbidden && cause != RateLimited:
		return failure(ScopeMissing, "the API token may not do this (403); make a token with the scopes that the provider's page lists")
	case status == http.StatusTooManyRequests || cause == RateLimited:
		e := failure(RateLimited, "the provider's rate limit was reached (429); if this lasts, lower api_requests_per_minute")
		e.RetryAfter = RetryAfter(resp.Header, defaultRetryAfter)
		return e
	case cause == VersionGone:
		return failure(VersionGone, "the provider does not serve this API version or route (404); check api_url, remove api_version if it is set, or upgrade Paidup")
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
	// A date is measured on the provider's own clock. Apple writes it in Unix milliseconds.
	until, errUntil := http.ParseTime(value)
	if ms, err := strconv.ParseInt(value, 10, 64); err == nil && ms > 1e12 {
		until, errUntil = time.UnixMilli(ms), nil
	}
	now, errNow := http.ParseTime(h.Get("Date"))
	if errUntil != nil || errNow != nil {
		return fallback
	}
	return min(max(until.Sub(now), time.Second), maxRetryAfter)
}
