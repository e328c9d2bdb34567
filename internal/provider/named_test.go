package provider_test

import (
	"fmt"
	"testing"

	"github.com/paidup-dev/paidup/internal/provider"
)

func TestNamedReadsEachProvidersEnvelope(t *testing.T) {
	for _, c := range []struct{ key, body, want string }{
		{"user", `{"data":{"id":"o","user":"no","metadata":{"user":"a"},"subscription":{"metadata":{"user":"a"}}}}`, "o [a]"},
		{"user", `{"data":{"object":{"id":"in_1","parent":{"subscription_details":{"metadata":{"user":"a"}}}}}}`, "in_1 [a]"},
		{"client_reference_id", `{"data":{"object":{"id":"cs_1","client_reference_id":"a"}}}`, "cs_1 [a]"},
		{"user", `{"meta":{"custom_data":{"user":7}},"data":{"id":"12"}}`, "12 [7]"},
		{"user", `{"data":{"id":"o","customer":{"external_id":"b"}}}`, "o [b]"},
		{"", `{"data":{"id":"o","metadata":{"":"a"}}}`, "o []"},
		{"user", `{"data":[1]}`, " []"},
		{"user", `<html>`, " []"},
	} {
		id, subjects := provider.Named([]byte(c.body), c.key)
		if got := fmt.Sprint(id, " ", subjects); got != c.want {
			t.Errorf("%s names %q, want %q", c.body, got, c.want)
		}
	}
}
