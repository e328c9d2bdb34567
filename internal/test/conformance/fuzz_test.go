package conformance

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
)

// addSeeds adds one event of each type that each provider sends, with the
// provider's place in the list that it returns.
func addSeeds(f *testing.F, add func(which uint8, e books.Event)) (providers []provider.Provider) {
	for i, newAccount := range fakes.All {
		setup := fakes.Setup(newAccount)
		providers = append(providers, adapterOf(f, newAccount))
		var types []string
		for _, l := range lives {
			if !l.fits(setup, true) {
				continue
			}
			for _, e := range l.events(f, newAccount) {
				if !slices.Contains(types, e.Type) {
					types = append(types, e.Type)
					add(uint8(i), e)
				}
			}
		}
	}
	return providers
}

// checkTranslation holds for any body: what translates is fit for the ledger and
// can be stored, and stripping it changes no access.
func checkTranslation(t *testing.T, p provider.Provider, body []byte) {
	stripped := p.Strip(body)
	if json.Valid(body) != json.Valid(stripped) {
		t.Fatalf("stripped to %q", stripped)
	}
	whole, err := p.Translate(provider.Delivery{Body: body})
	if err != nil || whole.Note != "" {
		return
	}
	if err := provider.CheckDated(whole.Observation); err != nil {
		t.Fatalf("%v: %+v", err, whole)
	}
	copies := func(e provider.Event) string {
		for i := range e.Observation.Copies {
			e.Observation.Copies[i].Facts.Title = ""
		}
		text, err := json.Marshal(e.Observation.Copies)
		if err != nil {
			t.Fatalf("%v: %+v", err, e)
		}
		return string(text)
	}
	// Decoding takes a name in any letter case and merges a repeated one, which no
	// provider sends. Stripping does neither.
	if !plainNames(body) {
		return
	}
	if again, err := p.Translate(provider.Delivery{Body: stripped}); err != nil || copies(again) != copies(whole) {
		t.Fatalf("translates to\n%s\nand once stripped to\n%s %v", copies(whole), copies(again), err)
	}
}

func plainNames(value json.RawMessage) bool {
	decoder := json.NewDecoder(strings.NewReader(string(value)))
	open, _ := decoder.Token()
	seen := map[any]bool{}
	for (open == json.Delim('{') || open == json.Delim('[')) && decoder.More() {
		if open == json.Delim('{') {
			token, _ := decoder.Token()
			if name, _ := token.(string); seen[name] || name != strings.ToLower(strings.ToUpper(name)) {
				return false
			}
			seen[token] = true
		}
		var inner json.RawMessage
		if decoder.Decode(&inner) != nil || !plainNames(inner) {
			return false
		}
	}
	return true
}

func FuzzTranslateAndStripAnyBody(f *testing.F) {
	providers := addSeeds(f, func(which uint8, e books.Event) { f.Add(which, e.Body) })
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		checkTranslation(t, providers[int(which)%len(providers)], body)
	})
}

// Most changes to a whole body only break its syntax. This sets one field.
func FuzzTranslateAndStripAnyField(f *testing.F) {
	type sample struct {
		which  uint8
		fields []field
	}
	var samples []sample
	providers := addSeeds(f, func(which uint8, e books.Event) {
		samples = append(samples, sample{which, fieldsOf(e.Body)})
	})
	for i, value := range []string{
		`-1`, `9223372036854775807`, `253402300800`, `1e400`, `""`, `"\u0000"`, `"9999-12-31T23:59:59-23:00"`, `"0000-01-01T00:00:00+23:00"`, `[null]`, `{}`,
	} {
		f.Add(uint16(i*7), uint16(i*13), value)
	}
	for i, s := range samples {
		for n, at := range s.fields {
			if strings.HasSuffix(at.path, "Date") || strings.HasSuffix(at.path, "Millis") {
				f.Add(uint16(i), uint16(n), `253402300800000`)
			}
			if strings.HasSuffix(at.path, "current_period_end") {
				f.Add(uint16(i), uint16(n), `253402300800`)
				f.Add(uint16(i), uint16(n), `"9999-12-31T23:59:59-23:00"`)
			}
		}
	}
	f.Fuzz(func(t *testing.T, event, field uint16, value string) {
		if !json.Valid([]byte(value)) {
			return
		}
		s := samples[int(event)%len(samples)]
		checkTranslation(t, providers[s.which], s.fields[int(field)%len(s.fields)].with(json.RawMessage(value)))
	})
}
