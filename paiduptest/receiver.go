package paiduptest

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// A receiver is a transport that hands every request to a handler, with no socket.
type receiver struct{ handler atomic.Pointer[http.Handler] }

// client follows no redirect, as providers follow none.
func (r *receiver) client() *http.Client {
	return &http.Client{Transport: r, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (r *receiver) RoundTrip(out *http.Request) (*http.Response, error) {
	defer out.Body.Close()
	handler := r.handler.Load()
	if handler == nil || *handler == nil {
		return nil, errors.New("paiduptest: call DeliverTo")
	}
	in := httptest.NewRequestWithContext(out.Context(), out.Method, out.URL.RequestURI(), out.Body)
	in.Header, in.ContentLength = out.Header.Clone(), out.ContentLength
	answer := httptest.NewRecorder()
	(*handler).ServeHTTP(answer, in)
	return answer.Result(), nil
}
