package provider_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/provider"
)

func FuzzDepthIsWhatADecoderFinds(f *testing.F) {
	for _, depth := range []int{1, provider.MaxDepth, provider.MaxDepth + 1} {
		f.Add([]byte(strings.Repeat(`{"a":`, depth-1) + `["\\","\"[[",{}]` + strings.Repeat("}", depth-1)))
		f.Add([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)))
	}
	f.Add([]byte(`["` + strings.Repeat("[", 100) + `"` + strings.Repeat(",[]", 100) + "]"))
	f.Add([]byte(`["\`))
	f.Fuzz(func(t *testing.T, text []byte) {
		got, _ := provider.Measure(text)
		if provider.TooDeep(text) != (got > provider.MaxDepth) {
			t.Errorf("TooDeep is %t at depth %d", provider.TooDeep(text), got)
		}
		if !json.Valid(text) {
			return
		}
		level, want := 0, 0
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			switch token {
			case json.Delim('{'), json.Delim('['):
				level++
			case json.Delim('}'), json.Delim(']'):
				level--
			}
			want = max(want, level)
		}
		if got != want {
			t.Errorf("depth %d, want %d", got, want)
		}
	})
}
