package api

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// FeatureEntitlement is one feature of a subject's entitlements.
type FeatureEntitlement struct {
	Subject string `json:"subject"`
	Version int64  `json:"version"`
	Feature string `json:"feature"`
	entitlement.Entitlement
}

// entitlementRoutes sit on every request of the seller's application, so they do
// without huma's reflection.
func (s *server) entitlementRoutes() {
	s.handleTagged(route{
		id: "get-entitlements", method: http.MethodGet, path: "/v1/subjects/{subject}/entitlements", scope: Read,
		summary: "What a subject has paid for, right now",
	}, entitlement.Entitlements{}, func(_ *http.Request, c store.Change) ([]byte, error) { return c.JSON(), nil })

	one := s.handleTagged(route{
		id: "get-entitlement", method: http.MethodGet, path: "/v1/subjects/{subject}/entitlements/{feature}", scope: Read,
		summary: "One feature of a subject",
	}, FeatureEntitlement{}, func(r *http.Request, c store.Change) ([]byte, error) {
		f := FeatureEntitlement{Subject: c.Subject, Version: c.Version, Feature: segment(r.PathValue("feature")).text()}
		e, err := c.Decode()
		if err == nil {
			f.Entitlement, err = ledger.Feature(e, f.Feature)
		}
		if err != nil {
			return nil, err
		}
		text, err := json.Marshal(f)
		return append(text, '\n'), err
	})
	one.Parameters = append(one.Parameters, pathParameter("feature")...)
}

// handleTagged serves a route whose answer follows from one subject's entitlements.
func (s *server) handleTagged(to route, body any, show func(*http.Request, store.Change) ([]byte, error)) *huma.Operation {
	op := s.handleRaw(to, "application/json", body, func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		var text []byte
		c, err := s.Ledger.Current(ctx, segment(r.PathValue("subject")).text())
		if err == nil {
			text, err = show(r, c)
		}
		if err != nil {
			ProblemFor(ctx, s.Log, to.id, err).Write(w)
			return
		}
		tag := entityTag(c)
		if w.Header().Set("ETag", tag); matches(r.Header.Get("If-None-Match"), tag) {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		// The only failure is a client that has gone.
		_, _ = w.Write(text)
	})
	text := &huma.Schema{Type: "string"}
	op.Parameters = append(pathParameter("subject"), &huma.Param{Name: "If-None-Match", In: "header", Schema: text})
	op.Parameters[0].Description = "Percent-encoded; it may hold slashes."
	op.Responses["200"].Headers = map[string]*huma.Param{"ETag": {Schema: text}}
	op.Responses["304"] = &huma.Response{Description: "The entitlements are those of If-None-Match."}
	return op
}

// entityTag is the version, which never has two contents. Version 0 is the
// exception: it is whatever the default plan gives now, or a change that is not recorded.
func entityTag(c store.Change) string {
	if c.Version != 0 {
		return `"` + strconv.FormatInt(c.Version, 10) + `"`
	}
	content := fnv.New64a()
	content.Write([]byte(c.Entitlements))
	return fmt.Sprintf(`"0-%x"`, content.Sum64())
}

// matches compares weakly, since a proxy that compresses marks a tag as weak.
func matches(ifNoneMatch, tag string) bool {
	for listed := range strings.SplitSeq(ifNoneMatch, ",") {
		listed = strings.TrimPrefix(strings.TrimSpace(listed), "W/")
		if listed == tag || listed == "*" {
			return true
		}
	}
	return false
}
