package stripefake

import (
	"net/http"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// A reply is an object or a refusal. The zero value is neither: a check found nothing to refuse.
type reply struct {
	status int
	body   any
}

func (r reply) write(w http.ResponseWriter) { books.Answer(w, r.status, r.body) }
func (r reply) refused() bool               { return r.status >= http.StatusBadRequest }

func ok(body any) reply { return reply{http.StatusOK, body} }

type problem struct {
	Type    string `json:"type"`
	Code    string `json:"code,omitempty"`
	Param   string `json:"param,omitempty"`
	Message string `json:"message"`
}

func (p problem) as(status int) reply { return reply{status, map[string]problem{"error": p}} }

func failure(status int, code, param, message string) reply {
	p := problem{"invalid_request_error", code, param, message}
	if status == http.StatusPaymentRequired {
		p.Type = "card_error"
	} else if status >= http.StatusInternalServerError {
		p.Type = "api_error"
	}
	return p.as(status)
}

func invalid(code, param, message string) reply {
	return failure(http.StatusBadRequest, code, param, message)
}

func required(param string) reply { return invalid("parameter_missing", param, "Send "+param+".") }

func missing(status int, param string) reply {
	return failure(status, "resource_missing", param, "The account has nothing by this "+param+".")
}

// notImitated refuses what Stripe would take, rather than drop it.
func notImitated(param string) reply {
	return invalid("", param, "The emulator does not imitate this use of "+param+"; try it in a Stripe sandbox.")
}

var noRoute = failure(http.StatusNotFound, "", "", "The emulator does not serve this route.")

const maxIdempotencyKey = 255

// replay is a request that had an idempotency key, and its reply.
type replay struct {
	request string
	reply   reply
}

// once repeats the first reply to a key, unless that request failed validation.
func (d *dialect) once(w http.ResponseWriter, r *http.Request, do func() reply) reply {
	key, request := r.Header.Get("Idempotency-Key"), r.URL.Path+"?"+r.PostForm.Encode()
	switch first, repeated := d.replays[key]; {
	case len(key) > maxIdempotencyKey:
		return invalid("", "", "An Idempotency-Key has at most 255 characters.")
	case repeated && first.request != request:
		return problem{Type: "idempotency_error", Message: "This Idempotency-Key was used for another request; use a new one."}.as(http.StatusBadRequest)
	case repeated:
		w.Header().Set("Idempotent-Replayed", "true")
		return first.reply
	}
	answer := do()
	if key != "" && (!answer.refused() || answer.status == http.StatusPaymentRequired) {
		d.replays[key] = replay{request, answer}
	}
	return answer
}
