package emulator

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const (
	maxBodyBytes = 64 << 10
	maxTrialDays = 730
)

// The bodies of the controls.
type (
	payBody struct {
		Email     string `json:"email"`
		Name      string `json:"name"`
		Quantity  int64  `json:"quantity"`
		TrialDays int    `json:"trial_days"`
	}
	restoreBody struct {
		Subject string `json:"subject"`
	}
	changeBody struct {
		ProductID string `json:"product_id"`
		AtRenewal bool   `json:"at_renewal"`
	}
	refundBody struct {
		Amount *int64 `json:"amount"`
	}
	disputeBody struct {
		Outcome books.Status `json:"outcome"`
	}
	timeBody struct {
		Advance string `json:"advance"`
	}
	webhooksBody struct {
		Mode Mode `json:"mode"`
	}
)

func (e *Emulator) addControls(mux *http.ServeMux) {
	mux.HandleFunc("GET /emulator/state", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, "application/json", http.StatusOK, e.State())
	})
	mux.Handle("POST /emulator/checkouts/{id}/pay", control(func(r *http.Request, in payBody) (Outcome, error) {
		if in.TrialDays < 0 || in.TrialDays > maxTrialDays {
			return Outcome{}, invalid("trial_days is from 1 to %d", maxTrialDays)
		}
		return e.Pay(r.Context(), r.PathValue("id"), books.Buyer{Email: in.Email, Name: in.Name, Quantity: in.Quantity, Trial: time.Duration(in.TrialDays) * 24 * time.Hour})
	}))
	mux.Handle("POST /emulator/purchases", control(func(r *http.Request, in Purchase) (Outcome, error) {
		return e.Buy(r.Context(), in)
	}))
	mux.Handle("POST /emulator/purchases/{id}/restore", control(func(r *http.Request, in restoreBody) (Outcome, error) {
		return e.Restore(r.Context(), r.PathValue("id"), in.Subject)
	}))
	mux.Handle("POST /emulator/subscriptions/{id}/change", control(func(r *http.Request, in changeBody) (Outcome, error) {
		return e.Change(r.Context(), r.PathValue("id"), in.ProductID, in.AtRenewal)
	}))
	mux.Handle("POST /emulator/subscriptions/{id}/{action}", control(func(r *http.Request, _ struct{}) (Outcome, error) {
		return e.Act(r.Context(), r.PathValue("id"), Action(r.PathValue("action")))
	}))
	mux.Handle("POST /emulator/orders/{id}/refund", control(func(r *http.Request, in refundBody) (Outcome, error) {
		return e.Refund(r.Context(), r.PathValue("id"), in.Amount)
	}))
	mux.Handle("POST /emulator/orders/{id}/reverse-refund", control(func(r *http.Request, _ struct{}) (Outcome, error) {
		return e.ReverseRefund(r.Context(), r.PathValue("id"))
	}))
	mux.Handle("POST /emulator/orders/{id}/dispute", control(func(r *http.Request, in disputeBody) (Outcome, error) {
		return e.Dispute(r.Context(), r.PathValue("id"), in.Outcome)
	}))
	mux.Handle("POST /emulator/time", control(func(r *http.Request, in timeBody) (Outcome, error) {
		by, err := config.ParseDuration(in.Advance)
		if err != nil {
			return Outcome{}, invalid("advance: %v", err)
		}
		return e.Advance(r.Context(), by)
	}))
	mux.Handle("POST /emulator/webhooks", control(func(r *http.Request, in webhooksBody) (Outcome, error) {
		return e.SetWebhooks(r.Context(), in.Mode)
	}))
	mux.HandleFunc("/emulator/", func(w http.ResponseWriter, r *http.Request) {
		writeProblem(w, fault.New(fault.NotFound, "unknown_control", "there is no control %s %s; docs/reference/emulator.md lists them", r.Method, r.URL.Path))
	})
}

// control reads JSON whatever the Content-Type, so that a bare curl -d works. No
// body is an empty object.
func control[T any](do func(*http.Request, T) (Outcome, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in T
		if cause := read(http.MaxBytesReader(w, r.Body, maxBodyBytes), &in); cause != "" {
			writeProblem(w, invalid("%s; send a JSON object with the fields that docs/reference/emulator.md lists", cause))
			return
		}
		outcome, err := do(r, in)
		if err != nil {
			writeProblem(w, err)
			return
		}
		writeJSON(w, "application/json", http.StatusOK, outcome)
	}
}

// read decodes a whole body, or says why it cannot without naming a Go type.
func read(body io.Reader, into any) (cause string) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	mismatch, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, io.EOF):
	case mismatch != nil:
		return cmp.Or(mismatch.Field, "the body") + " cannot be a JSON " + mismatch.Value
	case err != nil:
		return strings.TrimPrefix(err.Error(), "json: ")
	case !errors.Is(decoder.Decode(new(json.RawMessage)), io.EOF):
		return "the body goes on after its object"
	}
	return ""
}

// A problem is an error in the form of RFC 9457.
type problem struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func problemOf(err error) problem {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return problem{f.Class.Status(), f.Code, f.Message}
	}
	return problem{http.StatusInternalServerError, "internal", err.Error()}
}

func writeProblem(w http.ResponseWriter, err error) {
	p := problemOf(err)
	writeJSON(w, "application/problem+json", p.Status, p)
}

func writeJSON(w http.ResponseWriter, contentType string, status int, body any) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has left.
}
