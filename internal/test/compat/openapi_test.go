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

	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

type document struct {
	Paths map[string]map[string]struct {
		OperationID string
		Security    []map[string][]string
		Parameters  []struct {
			Name, In string
			Required bool
			Schema   *schema
		}
		RequestBody *body
		Responses   map[string]body
	}
	// Webhooks are the requests that Paidup makes.
	Webhooks   map[string]struct{ Post struct{ RequestBody body } }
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
	AnyOf      []*schema
	Pattern    string

	Maximum, ExclusiveMaximum, MaxLength, MaxItems, MaxProperties *float64
	Minimum, ExclusiveMinimum, MinLength, MinItems, MinProperties *float64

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
	// bounds are the demands that have a degree. Each is an upper one: a lower
	// bound is negated.
	bounds map[string]float64
}

func contractOf(t *testing.T, text []byte) *contract {
	c := &contract{t: t, demands: map[string]string{}, bounds: map[string]float64{}}
	must(t, json.Unmarshal(text, &c.document))
	for path, methods := range c.Paths {
		for method, op := range methods {
			route := strings.ToUpper(method) + " " + path
			c.offers = append(c.offers, route, route+" is called "+op.OperationID, fmt.Sprint(route, " takes keys ", op.Security))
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
	// A target relies on what it is sent, as a client does on an answer.
	for name, sent := range c.Webhooks {
		for media, content := range sent.Post.RequestBody.Content {
			c.walk("webhook "+name+" "+media+" ", content.Schema, false)
		}
	}
	return c
}

func (c *contract) demandIf(required bool, of, what string) {
	if required {
		c.demands[of+" requires "+what] = of
	}
}

// limit notes which values a request may have at a place.
func (c *contract) limit(at string, s *schema) {
	c.demandIf(s.Pattern != "", at, "the pattern "+s.Pattern)
	c.demandIf(len(s.Enum) > 0, at, "one of a list")
	for sign, bounds := range map[float64]map[string]*float64{
		+1: {"maximum": s.Maximum, "exclusiveMaximum": s.ExclusiveMaximum, "maxLength": s.MaxLength, "maxItems": s.MaxItems, "maxProperties": s.MaxProperties},
		-1: {"minimum": s.Minimum, "exclusiveMinimum": s.ExclusiveMinimum, "minLength": s.MinLength, "minItems": s.MinItems, "minProperties": s.MinProperties},
	} {
		for name, bound := range bounds {
			if bound != nil {
				c.demandIf(true, at, name)
				c.bounds[at+" "+name] = sign * *bound
			}
		}
	}
}

func (c *contract) walk(at string, s *schema, request bool) {
	if s == nil {
		return
	}
	if s.Ref != "" {
		// A generated client names its types after these.
		c.offers = append(c.offers, at+" is called "+path.Base(s.Ref))
		s = c.Components.Schemas[path.Base(s.Ref)]
	}
	if request {
		c.limit(at, s)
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
	for _, choice := range s.AnyOf {
		c.walk(at, choice, request)
	}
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
	for name, bound := range now.bounds {
		if before, ok := was.bounds[name]; ok && bound < before {
			broken = append(broken, name+" is tighter")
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
	const old = `{"paths":{"/a":{"post":{"operationId":"add","security":[{"key":["app"]}],
		"parameters":[{"name":"q","in":"query","schema":{"minimum":1,"maximum":500}}],
		"requestBody":{"content":{"j":{"schema":{"required":["x"],"properties":{"x":{"type":"string"},"y":{"enum":["one","two"]},
			"list":{"maxItems":9,"items":{"$ref":"#/components/schemas/Word"}}}}}}},
		"responses":{"200":{"content":{"j":{"schema":{"required":["n"],"properties":{"n":{"type":"integer"}}}}}}}}}},
		"webhooks":{"push":{"post":{"requestBody":{"content":{"j":{"schema":{"required":["data"],"properties":{"data":{"anyOf":[{"properties":{"plans":{}}}]}}}}}}}}},
		"components":{"schemas":{"Word":{"maxLength":255,"pattern":"^a"}}}}`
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
		{`"add"`, `"create"`, true},
		{`["data"]`, `[]`, true},
		{`"plans"`, `"tiers"`, true},
		{`Word`, `Term`, true},
		{`"maximum":500`, `"maximum":499`, true},
		{`"minimum":1`, `"minimum":2`, true},
		{`"maxItems":9`, `"maxItems":8`, true},
		{`"maxLength":255`, `"maxLength":64`, true},
		{`"^a"`, `"^ab"`, true},
		{`"x":{`, `"x":{"minLength":1,`, true},
		{`"x":{`, `"x":{"pattern":"^a",`, true},
		{`"x":{`, `"x":{"enum":["one"],`, true},
		{`"maximum":500`, `"maximum":501`, false},
		{`"minimum":1`, `"minimum":0`, false},
		{`"maxLength":255,"pattern":"^a"`, ``, false},
		{`"one",`, `"one","three",`, false},
		{`"n":{`, `"n":{"maximum":5,`, false},
		{`"x":{`, `"z":{"maxLength":5},"x":{`, false},
		{`["x"]`, `[]`, false},
		{`"n":{`, `"m":{},"n":{`, false},
		{`"x":{`, `"z":{"required":["w"]},"x":{`, false},
	} {
		if got := breaks(t, []byte(old), []byte(strings.ReplaceAll(old, tt.from, tt.to))); (len(got) > 0) != tt.breaks {
			t.Errorf("from %s to %s breaks %q", tt.from, tt.to, got)
		}
	}
}
