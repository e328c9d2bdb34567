package license_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/license"
)

const (
	key = "AAAAA-BBBBB-CCCCC-DDDDD-EEEEEE"
	day = 24 * time.Hour
)

var start = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func encode[T string | []byte](part T) string {
	return base64.RawURLEncoding.EncodeToString([]byte(part))
}

func signer(kid string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(kid))
	return ed25519.NewKeyFromSeed(seed[:])
}

func jwks(kids ...string) []byte {
	var keys []string
	for _, kid := range kids {
		keys = append(keys, fmt.Sprintf(`{"kty":"OKP","crv":"Ed25519","kid":%q,"x":%q}`, kid, encode([]byte(signer(kid)[32:]))))
	}
	return []byte(`{"keys":[` + strings.Join(keys, ",") + `]}`)
}

func unsigned(alg, kid, claims string) string {
	return encode(fmt.Sprintf(`{"alg":%q,"kid":%q}`, alg, kid)) + "." + encode(claims)
}

// sign follows RFC 8037 with the standard library, so that go-jose does not check its own work.
func sign(kid, claims string) string {
	text := unsigned("EdDSA", kid, claims)
	return text + "." + encode(ed25519.Sign(signer(kid), []byte(text)))
}

func claims(device string, issued time.Time, lasts time.Duration) string {
	return fmt.Sprintf(`{"sub":"user_7","device":%q,"plans":["lifetime"],"iat":%d,"exp":%d,"later":1,"features":{
		"pro":{"granted":true},"cloud":{"granted":false},"tracks":{"granted":true,"limit":8,"until":"2027-01-14T09:00:00Z"},
		"exports":{"granted":true,"unlimited":true,"until":"2027-01-14T09:00:00Z"},"updates":{"granted":false,"until":"2026-06-01T00:00:00Z"}}}`,
		device, issued.Unix(), issued.Add(lasts).Unix())
}

func tokenAt(issued time.Time, lasts time.Duration) string {
	return sign("new", claims("laptop", issued, lasts))
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func valid(token string) http.HandlerFunc {
	return reply(http.StatusOK, fmt.Sprintf(`{"valid":true,"code":"valid","token":%q}`, token))
}

func verdict(code string) http.HandlerFunc {
	return reply(http.StatusOK, fmt.Sprintf(`{"valid":false,"code":%q}`, code))
}

// program talks to a stub, for the answers that Paidup cannot be made to give.
// The tests of examples/desktop use the real server.
type program struct {
	*license.Client
	t      *testing.T
	config license.Config
	path   string
	now    time.Time
	answer atomic.Value
}

func newProgram(t *testing.T) *program {
	p := &program{t: t, now: start, path: filepath.Join(t.TempDir(), "acme", "license.json")}
	p.answer.Store(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") }))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.answer.Load().(http.HandlerFunc)(w, r)
	}))
	t.Cleanup(server.Close)
	p.config = license.Config{
		URL: server.URL, PublicKeys: jwks("old", "new"), Store: license.File(p.path), Device: "laptop",
		HTTPClient: &http.Client{Timeout: time.Minute}, Now: func() time.Time { return p.now },
	}
	p.restart()
	return p
}

func (p *program) restart() {
	p.t.Helper()
	var err error
	p.Client, err = license.New(p.config)
	wantError(p.t, err, nil)
}

// activated has a token that was issued at the start, for 30 days.
func activated(t *testing.T) *program {
	p := newProgram(t)
	p.answer.Store(valid(tokenAt(start, 30*day)))
	p.good(p.Activate(t.Context(), license.ActivateRequest{Key: key}))
	return p
}

func (p *program) good(l license.License, err error) license.License {
	p.t.Helper()
	if err != nil || !l.Has("pro") {
		p.t.Fatalf("got %+v, %v; want a licence", l, err)
	}
	return l
}

func (p *program) refresh(answer http.HandlerFunc) (license.License, error) {
	p.answer.Store(answer)
	return p.Refresh(p.t.Context())
}

func failure(_ license.License, err error) error { return err }

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) || strings.Contains(fmt.Sprintf("%+v", err), key) {
		t.Fatalf("got %v, want %v, without the key", err, want)
	}
}

func wantRefusal(t *testing.T, err error, code string) {
	t.Helper()
	if r, ok := errors.AsType[*license.Refusal](err); !ok || r.Code != code {
		t.Fatalf("got %v, want a refusal with %s", err, code)
	}
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
