package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/examples/internal/exampletest"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/license"
)

const (
	report  = "Here is your report."
	offline = "Working offline"
)

// sale is a real Paidup, at which user_7 has bought the program and has a key.
type sale struct {
	exampletest.Shop
	t          *testing.T
	server     *httptest.Server
	order, key string
}

func newSale(t *testing.T) sale {
	t.Setenv("PAIDUP_KEY", apptest.AppKey)
	t.Setenv("PAIDUP_SIGNING_KEY", apptest.SigningKey("desktop"))
	s := sale{t: t, Shop: exampletest.Open(t, func(cfg *paidup.Config) {
		cfg.Keys["operator"] = paidup.Key{Secret: apptest.AdminKey, Scope: "admin"}
	})}
	s.server = httptest.NewServer(s.Paidup.Handler())
	t.Cleanup(s.server.Close)
	s.order = s.buy()
	s.key = s.issue("license-keys", apptest.AppKey, "{}").Key
	return s
}

func (s sale) issue(what, apiKey, body string) (issued struct{ Key, Token string }) {
	s.t.Helper()
	r, err := http.NewRequest(http.MethodPost, s.server.URL+"/v1/subjects/user_7/"+what, strings.NewReader(body))
	s.Must(err)
	r.Header = http.Header{"Authorization": {"Bearer " + apiKey}, "Content-Type": {"application/json"}}
	s.Must(json.Unmarshal([]byte(s.Want(http.StatusCreated, r)), &issued))
	return issued
}

func (s sale) buy() string {
	s.t.Helper()
	order, err := s.Polar.Sell(books.Sale{Items: books.Lifetime.Times(1), ExternalID: "user_7"})
	s.Must(err)
	s.Deliver(s.server.URL)
	return order
}

// computer has the program, which starts anew for each command.
type computer struct {
	t      *testing.T
	config license.Config
}

func (s sale) computer() computer {
	pinned := s.Want(http.StatusOK, s.Request(http.MethodGet, s.server.URL+"/.well-known/jwks.json", ""))
	return computer{s.t, license.Config{
		URL: s.server.URL, PublicKeys: []byte(pinned), Store: license.File(filepath.Join(s.t.TempDir(), "license.json")),
		HTTPClient: &http.Client{Timeout: time.Minute},
	}}
}

// says runs a command, and returns its output or its error, which must start with want.
func (c computer) says(want string, args ...string) string {
	c.t.Helper()
	var out strings.Builder
	if err := command(c.t.Context(), c.config, args, &out); err != nil {
		fmt.Fprint(&out, "error: ", err)
	}
	got := strings.TrimSpace(out.String())
	if !strings.HasPrefix(got, want) || want == "" && strings.HasPrefix(got, "error") {
		c.t.Fatalf("desktop %s: got %q, want %q", args[0], got, want)
	}
	return got
}

func TestItWorksWithTheDatabaseDownAndTheServerStopped(t *testing.T) {
	s := newSale(t)
	laptop := s.computer()
	laptop.says("error: this device has no licence", "run")
	laptop.says("error: this licence key is not known", "activate", s.key+"X")
	laptop.says("Activated.", "activate", " "+strings.ToLower(s.key))
	laptop.says(report, "run")

	s.Must(s.Paidup.Close())
	apptest.WantText(t, laptop.says("error: the licensing server", "deactivate"), "status 503")
	apptest.WantText(t, laptop.says(offline, "run"), report)
	s.server.Close()
	apptest.WantText(t, laptop.says(offline, "run"), report)

	laptop.config.Now = func() time.Time { return time.Now().AddDate(0, 0, 31) }
	laptop.says("error: the licence token has expired", "run")
}

func TestItLearnsOfARefundAndRecoversWithTheStoredKey(t *testing.T) {
	const refunded = "error: this licence has ended or was refunded"
	s := newSale(t)
	laptop := s.computer()
	laptop.says("Activated.", "activate", s.key)
	s.Must(s.Polar.Act(books.Refund, s.order))
	s.Deliver(s.server.URL)
	laptop.says(refunded, "run")

	unplugged := laptop
	unplugged.config.URL = ""
	unplugged.says(refunded, "run")

	s.buy()
	laptop.says(report, "run")
}

func TestABuyerReplacesADevice(t *testing.T) {
	s := newSale(t)
	old, laptop, studio := s.computer(), s.computer(), s.computer()
	old.says("Activated.", "activate", s.key)
	laptop.says("Activated.", "activate", s.key)
	oldID := old.says("", "device")
	apptest.WantText(t, studio.says("error: this licence is in use", "activate", s.key), oldID, laptop.says("", "device"))
	studio.says("error: a device's id must be", "activate", s.key, "..")

	studio.says("Activated.", "activate", s.key, oldID)
	studio.says(report, "run")
	old.says("error: this device was freed or replaced", "run")

	laptop.says("", "deactivate")
	laptop.says("error: this device has no licence", "run")
	old.says("Activated.", "activate")
	old.says(report, "run")
}

func TestAMachineThatIsNeverOnline(t *testing.T) {
	s := newSale(t)
	lab, other := s.computer(), s.computer()
	request := fmt.Sprintf(`{"device":%q,"until":%q,"reason":"no network"}`, lab.says("", "device"), time.Now().AddDate(5, 0, 0).Format(time.RFC3339))
	token := s.issue("license-tokens", apptest.AdminKey, request).Token
	s.server.Close()

	other.says("error: the licence token is for another device", "install", token)
	lab.says("", "install", token)
	lab.config.Now = func() time.Time { return time.Now().AddDate(4, 0, 0) }
	lab.says(report, "run")
}
