package config_test

import (
	"math"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
)

var (
	goodDurations = map[string]time.Duration{
		"0": 0, "0d": 0, "250ms": 250 * time.Millisecond, "2m": 2 * time.Minute, "14d": 14 * day,
		"1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, "2w1d": 15 * day,
		"106751d23h47m16.854775807s": math.MaxInt64,
	}
	badDurations = map[string]string{
		"": "not a duration", "14": "not a duration", "d": "not a duration", "1y": "not a duration",
		"1M": "not a duration", "1mo": "not a duration", "1d-1h": "not a duration", "1,5d": "not a duration",
		"-1d": "negative", "106752d": "too long", "15251w": "too long", "99999999999999999999s": "too long",
		"106751d23h47m16.854775808s": "too long",
	}
)

func TestDurationsAreGosPlusDaysAndWeeks(t *testing.T) {
	for text, want := range goodDurations {
		if got, err := config.ParseDuration(text); got != want || err != nil {
			t.Errorf("%q = %s, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range badDurations {
		_, err := config.ParseDuration(text)
		wantError(t, err, want)
	}
}

func FuzzParseDuration(f *testing.F) {
	for text := range goodDurations {
		f.Add(text)
	}
	for text := range badDurations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := config.ParseDuration(text)
		if got < 0 {
			t.Fatalf("%q = %s, which is negative", text, got)
		}
		if want, goErr := time.ParseDuration(text); goErr == nil && want >= 0 && text[0] != '-' && (got != want || err != nil) {
			t.Fatalf("%q = %s, %v; Go reads %s", text, got, err, want)
		}
		if again, err := config.ParseDuration(got.String()); again != got || err != nil {
			t.Fatalf("%s reads back as %s, %v", got, again, err)
		}
	})
}
