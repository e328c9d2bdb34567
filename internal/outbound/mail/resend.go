package mail

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	resendURL = "https://api.resend.com"
	// resendMemory is how long Resend keeps an idempotency key:
	// https://resend.com/docs/dashboard/emails/idempotency-keys
	resendMemory = 24 * time.Hour
	// quotaWait stands in where a used-up quota comes with no Retry-After.
	quotaWait = time.Hour
)

type resendSender struct {
	apiKey, url string
	// transport is used without an http.Client, so no redirect is followed.
	transport http.RoundTripper
}

// NewResend returns a Sender that calls Resend's API. An empty baseURL means
// Resend's own, and a nil transport means http.DefaultTransport.
func NewResend(apiKey, baseURL string, transport http.RoundTripper) Sender {
	if transport == nil {
		transport = http.DefaultTransport
	}
	return &resendSender{apiKey: apiKey, url: strings.TrimRight(cmp.Or(baseURL, resendURL), "/") + "/emails", transport: transport}
}

func (*resendSender) Remembers() time.Duration { return resendMemory }

func (s *resendSender) Send(ctx context.Context, m Message, begin func() error) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	req, err := s.request(ctx, m)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return failf(Down, "Resend was not called: %s; try again", broken(ctx, ctx.Err()))
	}
	if err := begin(); err != nil {
		return err
	}
	resp, err := s.transport.RoundTrip(req)
	if err != nil {
		if cause := unreached(err); cause != "" {
			return failf(Down, "cannot reach Resend: %s", cause)
		}
		return failf(Unknown, "Resend was called, but %s; %s", broken(ctx, err), seeDashboard)
	}
	defer resp.Body.Close()
	var answer resendAnswer
	// An answer that cannot be read is judged by its status alone.
	_ = json.NewDecoder(io.LimitReader(resp.Body, maxAnswerBytes)).Decode(&answer)
	if failure := answer.failure(resp.StatusCode); failure != nil {
		failure.RetryAfter = cmp.Or(retryAfter(resp.Header), failure.RetryAfter)
		return failure
	}
	return nil
}

type resendEmail struct {
	From    string   `json:"from"`
	To      []string `json:"to"`
	ReplyTo string   `json:"reply_to,omitempty"`
	Subject string   `json:"subject"`
	Text    string   `json:"text,omitempty"`
	HTML    string   `json:"html,omitempty"`
}

var fitsAsKey = regexp.MustCompile(`^[!-~]{1,256}$`)

func (s *resendSender) request(ctx context.Context, m Message) (*http.Request, error) {
	h, err := m.header()
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(resendEmail{From: m.From, To: []string{h.recipient()}, ReplyTo: m.ReplyTo, Subject: h.subject, Text: m.Text, HTML: m.HTML})
	if err != nil {
		return nil, failf(Refused, "the message could not be encoded; check the mail templates")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return nil, failf(Down, "the URL for Resend is not valid; correct mail.resend_url")
	}
	// With GetBody, net/http repeats a request that has an Idempotency-Key, and a
	// failure to connect would no longer prove that nothing was sent.
	req.GetBody = nil
	key := m.Key
	if !fitsAsKey.MatchString(key) {
		key = digest(key)
	}
	req.Header.Set("Idempotency-Key", key)
	req.Header.Set("Authorization", "Bearer "+s.apiKey)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "paidup") // Resend answers 403 without one.
	return req, nil
}

type resendAnswer struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Message may repeat the recipient, so it is never passed on.
	Message string `json:"message"`
}

// aboutTheSeller matches the complaints that no buyer causes. Resend can give them
// the same status and name as a bad address, so only their words tell them apart.
var aboutTheSeller = regexp.MustCompile("(?i)^(the )?API key |^invalid `(from|reply_to)` field|^the \\S+ domain is not verified")

const seeDashboard = "Resend's dashboard shows whether the message was sent"

// failure is nil if the message is sent.
func (a resendAnswer) failure(status int) *Error {
	switch {
	case status/100 == 2 && a.ID != "":
		return nil
	case status == http.StatusConflict && a.Name == "invalid_idempotent_request":
		return nil // The key has sent a message already, and another key would mail twice.
	case status == http.StatusConflict && a.Name == "concurrent_idempotent_requests":
		return failf(Later, "Resend is still busy with an earlier attempt at this message (409); try again")
	case status/100 == 2:
		return failf(Unknown, "Resend answered %d without a message id; check mail.resend_url if it is set; %s", status, seeDashboard)
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict:
		return failf(Unknown, "Resend answered %d; %s", status, seeDashboard)
	case a.Name == "daily_quota_exceeded", a.Name == "monthly_quota_exceeded":
		failure := failf(Down, "the Resend plan's quota is used up (%d %s); wait for it to renew, or raise the plan", status, a.Name)
		failure.RetryAfter = quotaWait
		return failure
	case status == http.StatusTooManyRequests:
		return failf(Down, "Resend's rate limit is reached (429); if this lasts, ask Resend to raise it")
	case status == http.StatusUnauthorized, status == http.StatusForbidden, a.Name == "invalid_from_address", aboutTheSeller.MatchString(a.Message):
		return failf(Down, "Resend refused the API key or the sender (%d); check mail.resend_api_key and mail.reply_to, and that the domain of mail.from is verified at Resend", status)
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity, status == http.StatusRequestEntityTooLarge:
		return failf(Refused, "Resend refused the message as invalid (%d); check the buyer's address at the billing provider, and see Resend's log for the reason", status)
	}
	return failf(Down, "the answer %d is not one that Resend's API gives, and redirects are not followed; check mail.resend_url and any proxy", status)
}

// retryAfter is capped, so that one wrong answer cannot stop mail for good.
func retryAfter(h http.Header) time.Duration {
	seconds, err := strconv.ParseUint(h.Get("Retry-After"), 10, 32)
	if err != nil {
		return 0
	}
	return min(time.Duration(seconds)*time.Second, resendMemory)
}
