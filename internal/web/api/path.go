package api

import (
	"net/http"
	"net/url"
	"strings"
)

// ServeHTTP routes on the path as it was sent. Left to itself, ServeMux would
// redirect an id such as "" or "..", and fail to match the id "/".
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	parts := strings.Split(r.URL.EscapedPath(), "/")
	if len(parts) > 2 && parts[len(parts)-1] == "" {
		parts = parts[:len(parts)-1]
	}
	for i, part := range parts {
		if i > 0 && (part == "" || part == "." || part == "..") {
			parts[i] = part + segmentEnd
		}
	}
	routed := *r
	routed.URL = &url.URL{Path: strings.Join(parts, "/"), RawQuery: r.URL.RawQuery}
	s.mux.ServeHTTP(w, &routed)
}

// segmentEnd hides a segment from ServeMux's cleaning. It cannot occur in an
// escaped path.
const segmentEnd = " "

// segment is a path parameter, still escaped.
type segment string

func (p segment) text() string {
	// The server has parsed the path already, so its escapes are valid.
	text, _ := url.PathUnescape(strings.TrimSuffix(string(p), segmentEnd))
	return text
}

func (s *server) noRoute(w http.ResponseWriter, r *http.Request) {
	s.noticeMisdirected(w, r)
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		problem(http.StatusNotFound, "unknown_route", "there is no such route; /openapi.json lists them").Write(w)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	problem(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes "+strings.Join(allowed, " or ")).Write(w)
}

// IDPath is the part of a request that names a row.
type IDPath struct {
	ID segment `path:"id"`
}

// SubjectPath is the part of a request that names a subject.
type SubjectPath struct {
	Subject segment `path:"subject" doc:"Percent-encoded; it may hold slashes."`
}
