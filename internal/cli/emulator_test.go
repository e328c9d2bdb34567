package cli_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/cli"
)

// emulated has the emulator take any free port.
const emulated = "mode = \"sandbox\"\napi_token = \"a-token\"\napi_url = \"http://127.0.0.1:0\""

// startEmulator runs the command until the test ends, and points the site's file at it.
func (s *site) startEmulator() (url string) {
	ctx, stop := context.WithCancel(context.Background())
	printed, stdout := io.Pipe()
	exit := make(chan int, 1)
	go func() {
		defer stdout.Close()
		exit <- cli.Main(ctx, []string{"--config", s.path, "emulator"}, nil, stdout, s.t.Output())
	}()
	s.t.Cleanup(func() {
		stop()
		if code := <-exit; code != 0 {
			s.t.Errorf("the emulator stopped with exit code %d", code)
		}
	})
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		s.t.Fatal("the emulator did not start")
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	url = regexp.MustCompile(`http://[\d.:]+`).FindString(line)
	s.edit("http://127.0.0.1:0", url)
	return url
}

func TestTheEmulatorSellsTheCatalogToTheServerAndDoctorFindsItSound(t *testing.T) {
	s := newSite(t)
	s.edit(`mode = "sandbox"`, emulated, `monthly = "team-monthly"`, `monthly = ["team-monthly", "retired"], yearly = "team-yearly"`)
	url := s.startEmulator()
	post := func(path, body string) string {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer a-token")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return string(answer)
	}
	checkout := decode[struct{ ID string }](t, post("/v1/checkouts/", `{"products":["team-monthly"],"seats":50,"external_customer_id":"org_42"}`))
	post(fmt.Sprintf("/emulator/checkouts/%s/pay", checkout.ID), "")
	s.run("entitlements", "org_42", "--json").want(0, `"limit": 50`)
	if doctor := s.run("doctor").want(0); !strings.Contains(doctor.stderr, "warnings: 0") {
		t.Errorf("doctor found something:\n%s", doctor.stdout)
	}
}

func TestTheEmulatorServesEachConnectionThatItCan(t *testing.T) {
	s := newSite(t)
	connection := func(name, provider, token string) string {
		return fmt.Sprintf("[connections.%s]\nprovider = %q\nwebhook_secrets = ['a secret of its own']\n%s\n", name, provider, strings.Replace(emulated, "a-token", token, 1))
	}
	s.edit(`mode = "sandbox"`, emulated, "[features]", connection("us", "stripe", "us")+connection("uk", "stripe", "uk")+connection("eu", "paddle", "eu")+
		connection("old", "lemonsqueezy", "old")+"store_id = '1'\n[features]",
		"products.polar", "products.us.monthly = 'price_us'\nproducts.uk.monthly = ['price_uk', 'prod_uk']\nproducts.eu.monthly = ['pri_eu', 'pro_eu']\nproducts.polar")
	s.run("emulator", "--listen", "127.0.0.1:0").want(2, "--connection", "eu, polar, uk, us")
	s.startEmulator()
	for _, name := range []string{"polar", "us", "uk", "eu"} {
		s.run("quote", "team", "--connection", name, "--quantity", "5").want(0).shows("$50.00")
	}
	doctor := s.run("doctor").want(0)
	if !strings.Contains(doctor.stderr, "warnings: 1") {
		t.Errorf("doctor found more than that Lemon Squeezy is not checked:\n%s", doctor.stdout)
	}
}

func TestTheEmulatorKeepsToLoopbackAndTheSandbox(t *testing.T) {
	for _, tt := range []struct {
		old, edited, flag string
		code              int
		phrase            string
	}{
		{old: `"sandbox"`, edited: `"live"`, code: 1, phrase: "connections.polar.mode"},
		{old: `api_url`, edited: `# api_url`, code: 1, phrase: "connections.polar.api_url"},
		{old: `127.0.0.1:0`, edited: `polar.invalid`, code: 1, phrase: "connections.polar.api_url"},
		{old: `api_token`, edited: `# api_token`, code: 1, phrase: "connections.polar.api_token"},
		{flag: "--listen=emulator.invalid:0", code: 2, phrase: "loopback only"},
		{flag: "--webhook-url=http://app.invalid/hook", code: 2, phrase: "loopback only"},
		{flag: "--connection=other", code: 2, phrase: "not one of the connections"},
	} {
		s := newSite(t)
		s.edit(`mode = "sandbox"`, strings.Replace(emulated, tt.old, tt.edited, 1))
		s.run(strings.Fields("emulator "+tt.flag)...).want(tt.code, tt.phrase)
	}
}

func TestTheEmulatorKeepsNothingInALiveDatabase(t *testing.T) {
	s := newSite(t, `mode = "sandbox"`, `mode = "live"`)
	s.edit(`mode = "live"`, emulated)
	s.run("emulator").want(1, "has held the live connection")
}

func TestTheEmulatorStopsWhenItsDatabaseIsDeleted(t *testing.T) {
	s := newSite(t)
	database := filepath.Join(t.TempDir(), "deleted.db")
	s.edit(`mode = "sandbox"`, emulated, "[keys.admin]", fmt.Sprintf("database = %q\n[keys.admin]", database))
	printed, stdout := io.Pipe()
	go func() {
		// It prints once it has opened the database.
		_, _ = printed.Read(make([]byte, 1))
		if err := os.Remove(database); err != nil {
			t.Error(err)
		}
		_, _ = io.Copy(io.Discard, printed)
	}()
	defer stdout.Close()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var stderr strings.Builder
	if code := cli.Main(ctx, []string{"--config", s.path, "emulator"}, nil, stdout, &stderr); code != 1 || !strings.Contains(stderr.String(), "run paidup emulator again") {
		t.Errorf("exit code %d: %s", code, &stderr)
	}
}
