package push

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/webhook"
)

const (
	// attemptTimeout is the shortest that Standard Webhooks suggests.
	attemptTimeout = 15 * time.Second
	// Reading a short answer to its end lets the connection be used again. A
	// longer or slower one is dropped.
	maxAnswerBytes = 4 << 10
	answerTimeout  = time.Second
	// gonePause follows a 410, by which a target asks for no more, perhaps of this
	// subject alone. It is tried again, since nothing else would tell what it missed.
	gonePause = time.Hour
)

// Endpoint is one target, as its workers reach it.
type Endpoint struct {
	Target  string
	URL     string
	Secrets []string
	Client  *http.Client
	// Serial makes one call at a time.
	Serial bool
	// Now is this host's clock, which dates signatures.
	Now func() time.Time

	DB  *store.DB
	Log *slog.Logger
}

// failure is a failed attempt. It holds neither the URL, which may be a secret,
// nor the answer's body.
type failure struct {
	cause string
	// pause is how long the target asked to be left alone.
	pause time.Duration
	gone  bool
}

func (f *failure) Error() string { return f.cause }

// NewClient returns the client for a target. A nil transport means the default.
func NewClient(transport http.RoundTripper) *http.Client {
	if transport == nil {
		transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: atOnce, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10,
		}
	}
	return &http.Client{
		Transport: transport, Timeout: attemptTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// request signs one attempt. Its webhook-id is a digest of id.
func (l *Endpoint) request(ctx context.Context, id string, message any) (*http.Request, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(id))
	header, err := webhook.Sign(webhook.Standard(), webhook.Message{ID: fmt.Sprintf("msg_%x", sum[:16]), Time: l.Now(), Body: body}, l.Secrets...)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, l.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the target's URL is not valid")
	}
	req.Header = header
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "paidup")
	return req, nil
}

func (l *Endpoint) post(ctx context.Context, id string, message any) *failure {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	req, err := l.request(ctx, id, message)
	if err != nil {
		return &failure{cause: err.Error()}
	}
	resp, err := l.Client.Do(req)
	if err != nil {
		return &failure{cause: "the target could not be reached: " + provider.NetworkCause(err)}
	}
	defer resp.Body.Close()
	defer time.AfterFunc(answerTimeout, cancel).Stop()
	// Only the status counts.
	_, _ = io.CopyN(io.Discard, resp.Body, maxAnswerBytes)

	f := &failure{cause: fmt.Sprintf("the target answered %d", resp.StatusCode), pause: provider.RetryAfter(resp.Header, 0)}
	switch status := resp.StatusCode; {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		f.cause += ", and redirects are not followed; set its url to the final address"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		f.cause += "; check that it has one of this target's secrets"
	case status == http.StatusGone:
		f.gone = true
	case status == http.StatusTooManyRequests:
		f.pause = max(f.pause, time.Second)
	}
	return f
}
