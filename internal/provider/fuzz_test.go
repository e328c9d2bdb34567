package provider_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

var masker = provider.NewMasker()

func FuzzASecretIsMaskedWhereverItStands(f *testing.F) {
	f.Add("polar_c_0123", "https://pay.example/")
	f.Add(`a"b\`, `","token":"`)
	f.Add("", "\xff")
	f.Add("0", "00000000000000")
	f.Fuzz(func(t *testing.T, tail, around string) {
		const mark = "Qz7Qz7Qz7Qz7"
		if strings.Contains(around, "Qz7") {
			return
		}
		// Half a character would join what follows it, and make another text.
		secret := mark + strings.ToValidUTF8(tail, "?")
		payload, _ := json.Marshal(map[string]any{"a": around + secret + around, "client_secret": secret, "token": around, "z": []string{secret}})
		if masked := masker.Mask(payload); bytes.Contains(masked, []byte(mark)) {
			t.Errorf("%s\nis shown as\n%s", payload, masked)
		}
	})
}

func TestAPayloadOfTooManySecretsIsMaskedWhole(t *testing.T) {
	var payload []byte
	for i := range 101 {
		if masked := masker.Mask(payload); bytes.Count(masked, []byte("token")) != i {
			t.Fatalf("%d secrets are shown as %s", i, masked)
		}
		payload = fmt.Appendf(payload, `{"token":"%012d"}`, i)
	}
	if masked := masker.Mask(payload); string(masked) != provider.Masked {
		t.Errorf("shown as %s", masked)
	}
}

func FuzzKeepOnlyKeepsNoOtherField(f *testing.F) {
	for _, seed := range []string{
		`{"a":[{"b":1,"email":"x"}],"name":{"a":1}}`, `{"\u0061":{"A":1}}`, `[1e400,null]`, `{"a":`,
		strings.Repeat(`{"a":`, 20) + `{"email":1}` + strings.Repeat("}", 20),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		kept := provider.KeepOnly(payload, "a", "b")
		if json.Valid(payload) != (kept != nil) {
			t.Fatalf("kept %q", kept)
		}
		if again := provider.KeepOnly(kept, "a", "b"); !bytes.Equal(again, kept) {
			t.Fatalf("kept %s, and of that %s", kept, again)
		}
		var check func(any)
		check = func(value any) {
			list, _ := value.([]any)
			object, _ := value.(map[string]any)
			for name, field := range object {
				list = append(list, field)
				if name != "a" && name != "b" {
					t.Errorf("kept %q in %s", name, kept)
				}
			}
			for _, inner := range list {
				check(inner)
			}
		}
		var value any
		_ = json.Unmarshal(kept, &value) // A number that is too large leaves the rest decoded.
		check(value)
	})
}

func FuzzRetryAfterIsAlwaysASaneWait(f *testing.F) {
	const date = "Mon, 02 Nov 2026 09:00:00 GMT"
	for _, seed := range []string{"0", "120", "-1", "2147483647", "Fri, 31 Dec 9999 23:59:59 GMT", date} {
		f.Add(seed, date)
	}
	f.Fuzz(func(t *testing.T, value, date string) {
		if wait := provider.RetryAfter(http.Header{"Retry-After": {value}, "Date": {date}}, time.Minute); wait < time.Second || wait > time.Hour {
			t.Errorf("waits %s", wait)
		}
	})
}
