package webhook_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/webhook"
)

// A vector is a delivery signed by something other than this package, whose own
// signer would agree with its own mistakes.
type vector struct {
	name           string
	scheme, signer webhook.Scheme
	secret         string
	id, body       string
	at             int64
	signature      string
}

const (
	polarID   = "00000000-0000-4000-8000-000000000001"
	polarBody = `{"type":"order.paid","data":{}}`
	oldSecret = "whsec_AAAAAAAAAAAAAAAAAAAAAbbbbbbbbbbbbbbbbbbbbbb"
	newSecret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	unrelated = "whsec_dW5yZWxhdGVkIHVucmVsYXRlZCBrZXkh"
)

var (
	// From the Standard Webhooks project's Go tests.
	standard = vector{"standard", webhook.Standard(), webhook.Standard(), "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
		"msg_p5jXN8AQM9LWM0D4loKWxJek", `{"test": 2432232314}`, 1614265330, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="}
	// The rest were computed with OpenSSL.
	polarOld = vector{"polar old secret", webhook.Polar(), webhook.Polar(), oldSecret,
		polarID, polarBody, 1798200000, "v1,GM1XJ6LFjwoMfEfNLXSrhQgB6UXxXHXbkD1HHwqAtVM="}
	polarNew = vector{"polar new secret", webhook.Polar(), webhook.Standard(), newSecret,
		polarID, polarBody, 1798200000, "v1,kMPg2lCp/Eokf6ctSoQsxz9GEntBfWyqeG14w4dbpwM="}
	polarNewWhole = vector{"polar new secret as a whole string", webhook.Polar(), webhook.Polar(), newSecret,
		polarID, polarBody, 1798200000, "v1,xARCzxz3qmWHBVDq6SJ/OCg+2533RXPPTjCiWhjpcVs="}
	polarChosen = vector{"polar merchant's secret", webhook.Polar(), webhook.Polar(), "a phrase that the merchant chose, not base64",
		polarID, polarBody, 1798200000, "v1,nBtE/+Ni7ZQA9bvE+I1L2OColfUWGHaw8eV03QyM88o="}
	stripe = vector{"stripe", webhook.Stripe(), webhook.Stripe(), "whsec_paidup_example",
		"", `{"id":"evt_1","object":"event"}`, 1700000000, "v1=139897fdc0b31fbbefe0b28eca3be37fc3e23224dee5263b0fe204ea2d49369d"}

	vectors = []vector{standard, polarOld, polarNew, polarNewWhole, polarChosen, stripe, paddle, paddleEscaped}
)

func (v vector) now() time.Time { return time.Unix(v.at, 0) }

func (v vector) header() http.Header { return v.headerWith(fmt.Sprint(v.at), v.signature) }

// stamp spells a timestamp in a scheme that has only one header.
func (v vector) stamp(timestamp string) string {
	if v.isPaddles() {
		return "ts=" + timestamp
	}
	return "t=" + timestamp
}

// listing returns that one header.
func (v vector) listing(entries ...string) http.Header {
	if v.isPaddles() {
		return http.Header{"Paddle-Signature": {strings.Join(entries, ";")}}
	}
	return http.Header{"Stripe-Signature": {strings.Join(entries, ",")}}
}

func (v vector) isPaddles() bool { return strings.HasPrefix(v.signature, "h1=") }

func (v vector) headerWith(timestamp string, signatures ...string) http.Header {
	if v.id == "" {
		return v.listing(append([]string{v.stamp(timestamp)}, signatures...)...)
	}
	h := http.Header{}
	h.Set("webhook-id", v.id)
	h.Set("webhook-timestamp", timestamp)
	h.Set("webhook-signature", strings.Join(signatures, " "))
	return h
}

// after lists the true signature behind n well-formed wrong ones.
func (v vector) after(n int) http.Header {
	wrong := v.signature[:3] + "0000" + v.signature[7:]
	return v.headerWith(fmt.Sprint(v.at), append(slices.Repeat([]string{wrong}, n), v.signature)...)
}

func verifier(t testing.TB, scheme webhook.Scheme, secrets ...string) *webhook.Verifier {
	t.Helper()
	v, err := webhook.NewVerifier(scheme, secrets...)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

type attempt struct {
	name   string
	header http.Header
	body   string
	clock  time.Duration // ahead of the signature
	want   error
}

func (v vector) attempts() []attempt {
	at := fmt.Sprint(v.at)
	v0 := "v0" + v.signature[2:]
	all := []attempt{
		{"as signed", v.header(), v.body, 0, nil},
		{"8 s old", v.header(), v.body, 8 * time.Second, nil},
		{"300 s old", v.header(), v.body, 300 * time.Second, nil},
		{"300 s ahead", v.header(), v.body, -300 * time.Second, nil},
		{"match last of 32", v.after(31), v.body, 0, nil},
		{"match behind entries we cannot use", v.headerWith(at, v0, "junk", v.signature[:3]+"!", v.signature), v.body, 0, nil},
		{"301 s old", v.header(), v.body, 301 * time.Second, webhook.ErrTimestampTooOld},
		{"301 s ahead", v.header(), v.body, -301 * time.Second, webhook.ErrTimestampInFuture},
		{"largest timestamp", v.headerWith("9223372036854775807", v.signature), v.body, 0, webhook.ErrTimestampInFuture},
		{"timestamp that wraps to now in nanoseconds", v.headerWith(fmt.Sprint(v.at+1<<55), v.signature), v.body, 0, webhook.ErrTimestampInFuture},
		{"timestamp past 64 bits", v.headerWith("99999999999999999999", v.signature), v.body, 0, webhook.ErrMalformedHeader},
		{"negative timestamp", v.headerWith("-"+at, v.signature), v.body, 0, webhook.ErrMalformedHeader},
		{"fractional timestamp", v.headerWith(at+".0", v.signature), v.body, 0, webhook.ErrMalformedHeader},
		{"33 signatures", v.after(32), v.body, 0, webhook.ErrMalformedHeader},
		{"only v0", v.headerWith(at, v0), v.body, 0, webhook.ErrNoSupportedSignature},
		{"signature cut short", v.headerWith(at, v.signature[:23]), v.body, 0, webhook.ErrNoSupportedSignature},
		{"re-dated", v.headerWith(fmt.Sprint(v.at+1), v.signature), v.body, 0, webhook.ErrNoMatch},
		{"re-serialised", v.header(), strings.ReplaceAll(v.body, ":", ": "), 0, webhook.ErrNoMatch},
	}
	for _, name := range slices.Sorted(maps.Keys(v.header())) {
		h := v.header()
		h.Del(name)
		all = append(all, attempt{"no " + name, h, v.body, 0, webhook.ErrMissingHeader})
	}
	if v.id == "" {
		return append(all,
			attempt{"timestamp last", v.listing(v.signature, v.stamp(at)), v.body, 0, nil},
			attempt{"no timestamp", v.listing(v.signature), v.body, 0, webhook.ErrMalformedHeader},
			attempt{"two timestamps", v.headerWith(at, v.stamp(at), v.signature), v.body, 0, webhook.ErrMalformedHeader})
	}
	v.id = "another"
	return append(all, attempt{"another id", v.header(), v.body, 0, webhook.ErrNoMatch})
}

func TestVerifyNamesTheStepThatFailed(t *testing.T) {
	for _, v := range vectors {
		for _, a := range v.attempts() {
			t.Run(v.name+"/"+a.name, func(t *testing.T) {
				err := verifier(t, v.scheme, v.secret).Verify(a.header, []byte(a.body), v.now().Add(a.clock))
				if !errors.Is(err, a.want) {
					t.Errorf("got %v, want %v", err, a.want)
				}
			})
		}
	}
}

func TestAnyConfiguredSecretMayMatch(t *testing.T) {
	for _, v := range vectors {
		if err := verifier(t, v.scheme, unrelated, v.secret).Verify(v.after(2), []byte(v.body), v.now()); err != nil {
			t.Errorf("%s, second secret: %v", v.name, err)
		}
		if err := verifier(t, v.scheme, unrelated).Verify(v.header(), []byte(v.body), v.now()); !errors.Is(err, webhook.ErrNoMatch) {
			t.Errorf("%s, unrelated secret: got %v, want no match", v.name, err)
		}
	}
}

func TestWhichKeysASecretStandsFor(t *testing.T) {
	for _, tt := range []struct {
		name              string
		scheme            webhook.Scheme
		secret, signature string
		want              error
	}{
		{"standard refuses the whole string", webhook.Standard(), newSecret, polarNewWhole.signature, webhook.ErrNoMatch},
		{"standard needs no prefix", webhook.Standard(), strings.TrimPrefix(newSecret, "whsec_"), polarNew.signature, nil},
		{"polar needs no padding", webhook.Polar(), strings.TrimSuffix(newSecret, "="), polarNew.signature, nil},
		{"polar never uses the empty key", webhook.Polar(), "whsec_", "v1,242xq3KVss1dKZ0OBtNxy06gV06nvZxTMvptT/4s0gk=", webhook.ErrNoMatch},
	} {
		t.Run(tt.name, func(t *testing.T) {
			header := polarNew.headerWith("1798200000", tt.signature)
			if err := verifier(t, tt.scheme, tt.secret).Verify(header, []byte(polarBody), polarNew.now()); !errors.Is(err, tt.want) {
				t.Errorf("got %v, want %v", err, tt.want)
			}
		})
	}
}

func TestUnfitSecretsAreRefusedWithoutBeingShown(t *testing.T) {
	for _, tt := range []struct {
		name    string
		scheme  webhook.Scheme
		secrets []string
		want    string
	}{
		{"no scheme", webhook.Scheme{}, []string{newSecret}, "no scheme"},
		{"none", webhook.Polar(), nil, "no secret"},
		{"empty", webhook.Stripe(), []string{""}, "secret 1 is blank"},
		{"blank for Paddle", webhook.Paddle(), []string{" "}, "secret 1 is blank"},
		{"empty for Lemon Squeezy", webhook.LemonSqueezy(), []string{""}, "secret 1 is blank"},
		{"blank beside a good one", webhook.Polar(), []string{newSecret, " \t\n"}, "secret 2 is blank"},
		{"bare prefix", webhook.Standard(), []string{"whsec_"}, "openssl rand"},
		{"not padded base64", webhook.Standard(), []string{oldSecret}, "openssl rand"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, verifyErr := webhook.NewVerifier(tt.scheme, tt.secrets...)
			_, signErr := webhook.Sign(tt.scheme, webhook.Message{ID: "a", Time: polarNew.now()}, tt.secrets...)
			for _, err := range []error{verifyErr, signErr} {
				if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "whsec_A") {
					t.Errorf("got %v, want %q and no secret", err, tt.want)
				}
			}
		})
	}
}

func TestPrintingAVerifierShowsNoSecret(t *testing.T) {
	got := fmt.Sprintf("%+v", verifier(t, webhook.Stripe(), "hunter2"))
	if strings.Contains(got, "hunter2") || strings.Contains(got, fmt.Sprintf("%d", []byte("hunter2"))) {
		t.Errorf("printed %s", got)
	}
}

func TestSignReproducesTheVectors(t *testing.T) {
	for _, v := range vectors {
		m := webhook.Message{ID: v.id, Time: v.now(), Body: []byte(v.body)}
		got, err := webhook.Sign(v.signer, m, v.secret)
		if diff := cmp.Diff(v.header(), got); err != nil || diff != "" {
			t.Errorf("%s: error %v, diff:\n%s", v.name, err, diff)
		}
		both, err := webhook.Sign(v.signer, m, unrelated, v.secret)
		if err != nil {
			t.Fatal(err)
		}
		for _, secret := range []string{unrelated, v.secret} {
			if err := verifier(t, v.scheme, secret).Verify(both, m.Body, m.Time); err != nil {
				t.Errorf("%s, signed with two secrets: %v", v.name, err)
			}
		}
	}
}

func TestSignRefusesWhatNoReceiverCouldVerify(t *testing.T) {
	now := polarNew.now()
	for name, m := range map[string]webhook.Message{
		"no id":            {Time: now},
		"full stop in id":  {ID: "a.b", Time: now},
		"line break in id": {ID: "a\r\nb", Time: now},
		"no time":          {ID: "a"},
	} {
		if _, err := webhook.Sign(webhook.Standard(), m, newSecret); err == nil {
			t.Errorf("%s: signed", name)
		}
	}
	if _, err := webhook.Sign(webhook.Stripe(), webhook.Message{Time: now}, slices.Repeat([]string{newSecret}, 33)...); err == nil {
		t.Error("33 secrets: signed")
	}
}

func BenchmarkVerifyWithPolarsSecondKey(b *testing.B) {
	m := webhook.Message{ID: polarID, Time: polarNew.now(), Body: make([]byte, 4<<10)}
	header, err := webhook.Sign(webhook.Standard(), m, newSecret)
	if err != nil {
		b.Fatal(err)
	}
	v := verifier(b, webhook.Polar(), newSecret)
	for b.Loop() {
		if err := v.Verify(header, m.Body, m.Time); err != nil {
			b.Fatal(err)
		}
	}
}
