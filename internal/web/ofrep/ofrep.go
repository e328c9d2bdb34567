// Package ofrep serves entitlements as feature flags, by the OpenFeature Remote
// Evaluation Protocol 0.3.0 (https://github.com/open-feature/protocol). The
// targeting key is the subject. Whoever mounts the handlers checks the caller's key.
package ofrep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// maxBodyBytes leaves room for the attributes that an SDK sends to every provider.
const maxBodyBytes = 64 << 10

// Source returns a subject's entitlements now.
type Source func(ctx context.Context, subject string) (entitlement.Entitlements, error)

// Handler serves both routes.
type Handler struct {
	Source Source
	// Log gets the errors of Source. The default is [slog.Default].
	Log *slog.Logger
}

// Flag serves POST /ofrep/v1/evaluate/flags/{key}, given the key unescaped.
func (h Handler) Flag(w http.ResponseWriter, r *http.Request, key string) {
	e, failed := h.entitlements(w, r)
	if _, declared := e.Features[key]; failed == nil && !declared {
		failed = &Failure{status: http.StatusNotFound, Code: "FLAG_NOT_FOUND",
			Details: fmt.Sprintf("the catalog has no feature %q; declare it under [features]", key)}
	}
	if failed != nil {
		failed.Key = key
		write(w, failed.status, encode(failed))
		return
	}
	write(w, http.StatusOK, encode(evaluate(e, key)))
}

// Flags serves POST /ofrep/v1/evaluate/flags.
func (h Handler) Flags(w http.ResponseWriter, r *http.Request) {
	e, failed := h.entitlements(w, r)
	if failed != nil {
		write(w, failed.status, encode(failed))
		return
	}
	all := Evaluations{Flags: []Evaluation{}, Metadata: Metadata{Version: e.Version}}
	for _, key := range slices.Sorted(maps.Keys(e.Features)) {
		all.Flags = append(all.Flags, evaluate(e, key))
	}
	// The version alone would not do: it stays 0 for a subject never seen, while
	// the default plan can change.
	body := encode(all)
	sum := sha256.Sum256(body)
	tag := fmt.Sprintf(`"%x"`, sum[:16])
	w.Header().Set("ETag", tag)
	if holds(r, tag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	write(w, http.StatusOK, body)
}

// holds reports whether the client has the answer already. A proxy that
// compresses makes the tag weak, and the protocol's examples leave its quotes out.
func holds(r *http.Request, tag string) bool {
	for held := range strings.SplitSeq(strings.Join(r.Header.Values("If-None-Match"), ","), ",") {
		if strings.Trim(strings.TrimPrefix(strings.TrimSpace(held), "W/"), `"`) == strings.Trim(tag, `"`) {
			return true
		}
	}
	return false
}

func (h Handler) entitlements(w http.ResponseWriter, r *http.Request) (entitlement.Entitlements, *Failure) {
	subject, failed := readSubject(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if failed != nil {
		return entitlement.Entitlements{}, failed
	}
	e, err := h.Source(r.Context(), subject)
	if err == nil {
		return e, nil
	}
	if !errors.Is(r.Context().Err(), context.Canceled) {
		cmp.Or(h.Log, slog.Default()).ErrorContext(r.Context(), "request failed", "route", "ofrep", "error", err)
	}
	return e, &Failure{status: http.StatusInternalServerError, Code: "GENERAL",
		Details: "Paidup cannot use its database just now; try again, and see its log for the cause"}
}

func readSubject(body io.Reader) (string, *Failure) {
	refuse := func(code, details string) (string, *Failure) {
		return "", &Failure{status: http.StatusBadRequest, Code: code, Details: details}
	}
	text, err := io.ReadAll(body)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return refuse("INVALID_CONTEXT", fmt.Sprintf("the body is over %d KiB; send only the targetingKey, since nothing else is read", maxBodyBytes>>10))
	}
	// A struct would match names in any letter case, and let an attribute such as
	// "targetingkey" choose the subject.
	var request struct {
		Context map[string]json.RawMessage `json:"context"`
	}
	if err != nil || !utf8.Valid(text) || json.Unmarshal(text, &request) != nil {
		return refuse("PARSE_ERROR", `send JSON in UTF-8, as in {"context":{"targetingKey":"org_42"}}`)
	}
	var subject string
	if key, sent := request.Context["targetingKey"]; sent && json.Unmarshal(key, &subject) != nil {
		return refuse("INVALID_CONTEXT", "the targetingKey must be a string; convert a numeric id to one")
	}
	if subject == "" {
		return refuse("TARGETING_KEY_MISSING", "set the context's targetingKey to the subject's id")
	}
	if err := billing.CheckSubject(subject); err != nil {
		return refuse("INVALID_CONTEXT", "the targetingKey names the subject, and "+err.Error())
	}
	return subject, nil
}

func encode(answer any) []byte {
	// The answers hold only strings, booleans and integers, which always encode.
	body, _ := json.Marshal(answer)
	return append(body, '\n')
}

func write(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// The only failure is a client that has gone.
	_, _ = w.Write(body)
}
