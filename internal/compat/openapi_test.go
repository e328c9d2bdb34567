package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/apptest"
	"github.com/paidup-dev/paidup/internal/store/storetest"
)

type document struct {
	Paths map[string]map[string]struct {
		Security   []map[string][]string
		Parameters []struct {
			Name, In string
			Required bool
			Schema   *schema
		}
		RequestBody *body
		Responses   map[string]body
	}
	Components struct{ Schemas map[string]*schema }
}

type body struct {
	Required bool
	Content  map[string]struct{ Schema *schema }
}

type schema struct {
	Ref        string `json:"$ref"`
	Type       json.RawMessage
	Format     string
	Enum       []json.RawMessage
	Required   []string
	Properties map[string]*schema
	Items      *schema
	// AdditionalProperties is false, or the schema of a map's values.
	AdditionalProperties json.RawMessage
}

// A contract is a document as lines. What it offers must stay. What it demands of
// a request may not grow, where that request could be made before.
type contract struct {
	document
	t      *testing.T
	offers []string
	// demands maps each demand to the offer that it is about.
	demands map[string]string
}

func contractOf(t *testing.T, text []byte) *contract {
	c := &contract{t: t, demands: map[string]string{}}
	must(t, json.Unmarshal(text, &c.document))
	for path, methods := range c.Paths {
		for method, op := range methods {
			route := strings.ToUpper(method) + " " + path
			c.offers = append(c.offers, route, fmt.Sprint(route, " takes keys ", op.Security))
			for _, p := range op.Parameters {
				c.walk(route+" "+p.In+" "+p.Name, p.Schema, true)
				c.demandIf(p.Required, route, p.Name)
			}
			if op.RequestBody != nil {
				c.demandIf(op.RequestBody.Required, route, "a body")
				for media, content := range op.RequestBody.Content {
					c.walk(route+" request "+media+" ", content.Schema, true)
				}
			}
			for status, answer := range op.Responses {
				c.offers = append(c.offers, route+" "+status)
				for media, content := range answer.Content {
					c.walk(route+" "+status+" "+media+" ", content.Schema, false)
				}
			}
		}
	}
	return c
}

func (c *contract) demandIf(required bool, of, what string) {
	if required {
		c.demands[of+" requires "+what] = of
	}
}

func (c *contract) walk(at string, s *schema, request bool) {
	if s == nil {
		return
	}
	if s.Ref != "" {
		s = c.Components.Schemas[path.Base(s.Ref)]
	}
	c.offers = append(c.offers, at, fmt.Sprintf("%s is %s %s", at, strings.Join(strings.Fields(string(s.Type)), ""), s.Format))
	for _, value := range s.Enum {
		c.offers = append(c.offers, fmt.Sprintf("%s may be %s", at, value))
	}
	for _, name := range s.Required {
		if c.demandIf(request, at, name); !request {
			c.offers = append(c.offers, at+" always has "+name)
		}
	}
	for name, property := range s.Properties {
		c.walk(at+"."+name, property, request)
	}
	c.walk(at+"[]", s.Items, request)
	if bytes.HasPrefix(s.AdditionalProperties, []byte("{")) {
		var values schema
		must(c.t, json.Unmarshal(s.AdditionalProperties, &values))
		c.walk(at+".*", &values, request)
	}
}

// breaks returns what a client of the old document would miss, or be refused for.
func breaks(t *testing.T, old, current []byte) []string {
	was, now := contractOf(t, old), contractOf(t, current)
	broken := missing(was.offers, now.offers)
	for demand, about := range now.demands {
		if was.demands[demand] == "" && slices.Contains(was.offers, about) {
			broken = append(broken, "now, "+demand)
		}
	}
	return broken
}

func openAPI(t *testing.T) []byte {
	var text bytes.Buffer
	must(t, json.Indent(&text, []byte(apptest.New(t, storetest.SQLite(t)).Admin(http.MethodGet, "/openapi.json", "").Body), "", " "))
	return text.Bytes()
}

func TestTheRoutesKeepWhatTheyPromised(t *testing.T) {
	current := openAPI(t)
	eachRecord(t, "openapi.json", func() []byte { return current }, func(t *testing.T, path string) {
		for _, line := range breaks(t, read(t, path), current) {
			t.Errorf("this breaks a promise: %s", line)
		}
	})
}

func TestEachKindOfBreakInTheRoutesIsSeen(t *testing.T) {
	const old = `{"paths":{"/a":{"post":{"security":[{"key":["app"]}],
		"requestBody":{"content":{"j":{"schema":{"required":["x"],"properties":{"x":{"type":"string"},"y":{"enum":["one","two"]}}}}}},
		"responses":{"200":{"content":{"j":{"schema":{"required":["n"],"properties":{"n":{"type":"integer"}}}}}}}}}}}`
	for _, tt := range []struct {
		from, to string
		breaks   bool
	}{
		{`"/a"`, `"/b"`, true},
		{`"app"`, `"admin"`, true},
		{`["x"]`, `["x","y"]`, true},
		{`"one",`, ``, true},
		{`"integer"`, `"string"`, true},
		{`["n"]`, `[]`, true},
		{`["x"]`, `[]`, false},
		{`"n":{`, `"m":{},"n":{`, false},
		{`"x":{`, `"z":{"required":["w"]},"x":{`, false},
	} {
		if got := breaks(t, []byte(old), []byte(strings.Replace(old, tt.from, tt.to, 1))); (len(got) > 0) != tt.breaks {
			t.Errorf("from %s to %s breaks %q", tt.from, tt.to, got)
		}
	}
}
