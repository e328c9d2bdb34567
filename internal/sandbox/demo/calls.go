package demo

import (
	"bytes"
	"context"
	"net/http"
	"net/url"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/usage"
)

// api is where Paidup's HTTP API is, and the key to it.
type api struct{ url, key string }

// A call is what a seller's program asks of the API, in the story and in the month before it.
type call struct {
	method, path string
	body         any
}

// fields is a body that holds only text.
type fields map[string]string

// request panics on a malformed URL, which only a mistake in this package can make.
func (a api) request(ctx context.Context, c call) *http.Request {
	var body []byte
	if c.body != nil {
		body = books.JSON(c.body)
	}
	r, err := http.NewRequestWithContext(ctx, c.method, a.url+c.path, bytes.NewReader(body))
	if err != nil {
		panic(err)
	}
	r.Header = http.Header{"Authorization": {"Bearer " + a.key}, "Content-Type": {"application/json"}}
	return r
}

func subjectPath(subject string) string { return "/v1/subjects/" + url.PathEscape(subject) }

func startTrial(subject string) call {
	return call{http.MethodPost, subjectPath(subject) + "/trials", fields{"plan": "team"}}
}

func takeSeat(subject, member, label string) call {
	return call{http.MethodPut, subjectPath(subject) + "/holders/seats/" + member, fields{"label": label}}
}

func storeToken(subject string) call {
	return call{http.MethodPost, subjectPath(subject) + "/store-token", nil}
}

// onDevice activates or validates a licence key.
func onDevice(action, key, device string) call {
	return call{http.MethodPost, "/licenses/" + action, fields{"key": key, "device": device}}
}

func spending(ctx context.Context, a api, subject, job string, amount int64) *http.Request {
	r := a.request(ctx, call{http.MethodPost, subjectPath(subject) + "/usage", usage.SpendRequest{Feature: "credits", Amount: amount}})
	r.Header.Set("Idempotency-Key", job)
	return r
}
