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

	"github.com/paidup-dev/paidup/internal/entitlement"
)

// Conditional is the part of a request that asks for 304 where nothing has changed.
type Conditional struct {
	IfNoneMatch string `header:"If-None-Match"`
}

// matches compares weakly, since a proxy that compresses marks a tag as weak.
func (c Conditional) matches(tag string) bool {
	for listed := range strings.SplitSeq(c.IfNoneMatch, ",") {
		if listed = strings.TrimPrefix(strings.TrimSpace(listed), "W/"); listed == tag || listed == "*" {
			return true
		}
	}
	return false
}

type tagged[T any] struct {
	Status int
	ETag   string `header:"ETag"`
	Body   T
}

// handleTagged serves a route whose answer follows from one subject's entitlements.
func handleTagged[In interface {
	subject() string
	matches(string) bool
}, Out any](s *server, r route, show func(In, entitlement.Entitlements) (Out, error)) {
	op := s.operation(r)
	op.Responses["304"] = &huma.Response{Description: "The entitlements are those of If-None-Match."}
	register(s, r, op, func(ctx context.Context, in *In) (*tagged[Out], error) {
		e, err := s.Ledger.Entitlements(ctx, (*in).subject())
		out := &tagged[Out]{Status: http.StatusOK, ETag: entityTag(e)}
		if err == nil {
			out.Body, err = show(*in, e)
		}
		if (*in).matches(out.ETag) {
			out.Status = http.StatusNotModified
		}
		return out, err
	})
}

// entityTag is the version, which never has two contents. Version 0 is the
// exception: it is whatever the default plan gives now.
func entityTag(e entitlement.Entitlements) string {
	if e.Version != 0 {
		return `"` + strconv.FormatInt(e.Version, 10) + `"`
	}
	content := fnv.New64a()
	// Neither a hash nor this type can fail to encode.
	_ = json.NewEncoder(content).Encode(e)
	return fmt.Sprintf(`"0-%x"`, content.Sum64())
}
