package mailtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"
)

const (
	keyMemory    = 24 * time.Hour
	maxKeyLength = 256
	maxBodyBytes = 40 << 20
)

// ResendFault is a way for one request to fail.
type ResendFault struct {
	// Status and Name are the error to answer with. Status 0 drops the connection.
	Status int
	Name   string
	// Message is the error's text, or else a vague one is sent.
	Message string
	// RetryAfter is sent in whole seconds.
	RetryAfter time.Duration
	// AfterSending does the request's work first, so that only the answer is lost.
	AfterSending bool
}

// The faults that Resend documents, and a lost connection.
var (
	FailBeforeSending = ResendFault{Status: http.StatusInternalServerError, Name: "internal_server_error"}
	FailAfterSending  = ResendFault{Status: http.StatusInternalServerError, Name: "internal_server_error", AfterSending: true}
	DropBeforeSending = ResendFault{}
	DropAfterSending  = ResendFault{AfterSending: true}
	RateLimited       = ResendFault{Status: http.StatusTooManyRequests, Name: "rate_limit_exceeded", RetryAfter: time.Second}
	QuotaExceeded     = ResendFault{Status: http.StatusTooManyRequests, Name: "daily_quota_exceeded"}
	KeyInFlight       = ResendFault{Status: http.StatusConflict, Name: "concurrent_idempotent_requests"}
)

// Resend is a fake of Resend's POST /emails, for one recipient a message. Serve
// it, or use it as a transport, which needs no socket. While it is down the
// transport cannot connect, and the handler answers 503.
//
// It is written from Resend's documentation, which does not say whether a failed
// request uses up its key. Here it does not. Requests are handled one at a time,
// so a key is in flight only where Fail says so.
type Resend struct {
	mailbox
	apiKey   string
	now      func() time.Time
	keys     map[string]usedKey
	faults   []ResendFault
	requests int
}

type usedKey struct {
	at       time.Time
	body, id string
}

// NewResend returns a fake that takes one API key, and forgets idempotency keys
// after 24 hours by now.
func NewResend(apiKey string, now func() time.Time) *Resend {
	return &Resend{apiKey: apiKey, now: now, keys: map[string]usedKey{}}
}

// Fail makes the next requests fail, one for each fault.
func (f *Resend) Fail(faults ...ResendFault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults = append(f.faults, faults...)
}

// Requests counts the requests that arrived, repeats and failures included.
func (f *Resend) Requests() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests
}

// RoundTrip answers a request in process, whatever its host.
func (f *Resend) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	f.mu.Lock()
	down := f.down
	f.mu.Unlock()
	if down {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: errors.New("connection refused")}
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	a := f.answer(r)
	if a.Status == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	w := httptest.NewRecorder()
	a.write(w)
	return w.Result(), nil
}

func (f *Resend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a := f.answer(r)
	if a.Status == 0 {
		panic(http.ErrAbortHandler) // This is how a handler drops its connection.
	}
	a.write(w)
}

type answer struct {
	ID         string `json:"id,omitempty"`
	Status     int    `json:"statusCode,omitempty"`
	Name       string `json:"name,omitempty"`
	Message    string `json:"message,omitempty"`
	retryAfter time.Duration
}

func (a answer) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	if a.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(a.retryAfter.Seconds())))
	}
	w.WriteHeader(a.Status)
	if a.Status == http.StatusOK {
		a = answer{ID: a.ID}
	}
	_ = json.NewEncoder(w).Encode(a) // The client may have gone.
}

func failure(status int, name, message string) answer {
	return answer{Status: status, Name: name, Message: message}
}

func (f *Resend) answer(r *http.Request) answer {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(io.LimitReader(r.Body, maxBodyBytes)) // A cut body fails as JSON.
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests++
	switch {
	case f.down:
		return failure(http.StatusServiceUnavailable, "application_error", "The service is unavailable.")
	case len(f.faults) == 0:
		return f.handle(r, body)
	}
	fault := shift(&f.faults)
	if fault.AfterSending {
		f.handle(r, body)
	}
	return answer{Status: fault.Status, Name: fault.Name, Message: cmp.Or(fault.Message, "The request failed."), retryAfter: fault.RetryAfter}
}

func (f *Resend) handle(r *http.Request, body []byte) answer {
	key, authorization := r.Header.Get("Idempotency-Key"), r.Header.Get("Authorization")
	used, seen := f.keys[key]
	seen = seen && f.now().Sub(used.at) < keyMemory
	switch {
	case r.UserAgent() == "":
		return failure(http.StatusForbidden, "validation_error", "A User-Agent header is required.")
	case r.URL.Path != "/emails":
		return failure(http.StatusNotFound, "not_found", "There is no such endpoint.")
	case r.Method != http.MethodPost:
		return failure(http.StatusMethodNotAllowed, "method_not_allowed", "The method is not allowed.")
	case authorization == "":
		return failure(http.StatusUnauthorized, "missing_api_key", "The API key is missing.")
	case authorization != "Bearer "+f.apiKey:
		return failure(http.StatusBadRequest, "validation_error", "API key is invalid")
	case len(key) > maxKeyLength, key == "" && r.Header.Values("Idempotency-Key") != nil:
		return failure(http.StatusBadRequest, "invalid_idempotency_key", "The key must have 1 to 256 characters.")
	case seen && used.body != string(body):
		return failure(http.StatusConflict, "invalid_idempotent_request", "The key was used with another body.")
	case seen:
		return answer{Status: http.StatusOK, ID: used.id}
	}

	m, err := parseEmail(body)
	switch {
	case err != nil:
		return failure(http.StatusUnprocessableEntity, "validation_error", err.Error())
	case f.refuses(m.From.Address):
		return failure(http.StatusForbidden, "validation_error", "The domain of "+m.From.Address+" is not verified.")
	case f.refuses(m.ToAddress):
		return failure(http.StatusUnprocessableEntity, "validation_error", "Invalid `to` field: "+m.ToAddress)
	}
	m.ID = key
	f.sent = append(f.sent, m)
	id := fmt.Sprintf("00000000-0000-4000-8000-%012d", len(f.sent))
	if key != "" {
		f.keys[key] = usedKey{at: f.now(), body: string(body), id: id}
	}
	return answer{Status: http.StatusOK, ID: id}
}

func parseEmail(body []byte) (Mail, error) {
	var email struct {
		From    string   `json:"from"`
		To      []string `json:"to"`
		ReplyTo string   `json:"reply_to"`
		Subject string   `json:"subject"`
		Text    string   `json:"text"`
		HTML    string   `json:"html"`
	}
	if err := json.Unmarshal(body, &email); err != nil {
		return Mail{}, err
	}
	if len(email.To) != 1 || email.Subject == "" || email.Text+email.HTML == "" {
		return Mail{}, errors.New("one recipient, a subject, and text or html are required")
	}
	m := Mail{Subject: email.Subject, Text: email.Text, HTML: email.HTML, Raw: string(body)}
	err := m.setAddresses(email.From, email.To[0], email.ReplyTo)
	return m, err
}
