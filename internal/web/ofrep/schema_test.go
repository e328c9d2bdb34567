package ofrep_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/paidup-dev/paidup/internal/test/sampletest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func loadDocument(t *testing.T) *jsonschema.Compiler {
	t.Helper()
	text, err := os.ReadFile(sampletest.Path(t, "providers/ofrep/openapi.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	// As published, no answer with a value can pass: "oneOf" wants exactly one kind
	// of flag, while every flag is also a code default and every integer a float.
	// Paidup sends neither of those kinds.
	narrowed := strings.NewReplacer(
		`- $ref: "#/components/schemas/codeDefaultFlag"`, "",
		`- $ref: "#/components/schemas/floatFlag"`, "",
	).Replace(string(text))
	var document any
	if err := yaml.Unmarshal([]byte(narrowed), &document); err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("ofrep.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler
}

func TestAnswersFollowTheProtocolsDocument(t *testing.T) {
	document := loadDocument(t)
	w, _ := newWorld(t, storetest.SQLite(t))
	// check asks for one flag, or for all where key is empty.
	check := func(key, body string, status int) {
		t.Helper()
		path, route := flags, flags
		if key != "" {
			path, route = flags+"/"+key, flags+"/%7Bkey%7D"
		}
		schema, err := document.Compile(fmt.Sprintf("ofrep.json#/paths/%s/post/responses/%d/content/application~1json/schema",
			strings.ReplaceAll(route, "/", "~1"), status))
		w.Must(err)
		a := post(w, path, body, "")
		answer, err := jsonschema.UnmarshalJSON(strings.NewReader(a.Body))
		w.Must(err)
		if err := schema.Validate(answer); err != nil || a.Status != status {
			t.Errorf("%s: got %d %s, want %d: %v", path, a.Status, a.Body, status, err)
		}
	}
	for _, key := range []string{"", "pro", "projects", "seats"} {
		check(key, ask("acme/eu"), http.StatusOK)
		check(key, ask("never-seen"), http.StatusOK)
	}
	check("undeclared", ask("acme/eu"), http.StatusNotFound)
	for body := range badBodies {
		check("", body, http.StatusBadRequest)
		check("pro", body, http.StatusBadRequest)
	}
	breakStore(w)
	check("", ask("acme/eu"), http.StatusInternalServerError)
	check("pro", ask("acme/eu"), http.StatusInternalServerError)
}
