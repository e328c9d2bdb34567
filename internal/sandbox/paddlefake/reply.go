package paddlefake

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// A reply has data or an error. The zero value has neither: a check found nothing to refuse.
type reply struct {
	status int
	Data   any      `json:"data,omitempty"`
	Error  *problem `json:"error,omitempty"`
	Meta   struct {
		RequestID  string      `json:"request_id"`
		Pagination *pagination `json:"pagination,omitempty"`
	} `json:"meta"`
}

type (
	pagination struct {
		PerPage int    `json:"per_page"`
		Next    string `json:"next"`
		HasMore bool   `json:"has_more"`
	}
	problem struct {
		Type          string       `json:"type"`
		Code          string       `json:"code"`
		Detail        string       `json:"detail"`
		Documentation string       `json:"documentation_url"`
		Fields        []fieldError `json:"errors,omitempty"`
	}
	fieldError struct {
		Field   string `json:"field"`
		Message string `json:"message"`
	}
)

func (r reply) write(w http.ResponseWriter) {
	r.Meta.RequestID = "00000000-0000-4000-8000-000000000000"
	books.Answer(w, r.status, r)
}

func ok(data any) reply      { return reply{status: http.StatusOK, Data: data} }
func created(data any) reply { return reply{status: http.StatusCreated, Data: data} }

func failure(status int, code, detail string) reply {
	p := problem{Type: "request_error", Code: code, Detail: detail, Documentation: "https://paddle.invalid/errors/" + code}
	if status >= http.StatusInternalServerError {
		p.Type = "api_error"
	}
	return reply{status: status, Error: &p}
}

func refuse(code, detail string) reply { return failure(http.StatusBadRequest, code, detail) }

func invalid(field, message string) reply {
	r := refuse("invalid_field", field+": "+message)
	r.Error.Fields = []fieldError{{field, message}}
	return r
}

var (
	noRoute  = failure(http.StatusNotFound, "invalid_url", "The emulator does not serve this route, or this version of it.")
	notFound = failure(http.StatusNotFound, "not_found", "The account has nothing with this id.")
)

// withBody refuses a field that the fake does not know, which Paddle might apply or ignore.
// No body is an empty object.
func withBody[T any](r *http.Request, do func(T) reply) reply {
	var body T
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil && !errors.Is(err, io.EOF) {
		return refuse("invalid_field", "The emulator cannot take this body: "+err.Error())
	}
	return do(body)
}

var failures = map[int]string{http.StatusUnauthorized: "invalid_token", http.StatusForbidden: "forbidden", http.StatusNotFound: "invalid_url", http.StatusTooManyRequests: "too_many_requests"}

func (dialect) Fail(w http.ResponseWriter, status int) {
	failure(status, cmp.Or(failures[status], "internal_error"), http.StatusText(status)).write(w)
}
