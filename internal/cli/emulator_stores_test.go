package cli_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/cli"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
)

// A sample is what init wrote for an app store.
type sample struct {
	*site
	emulator string
}

func newSample(t *testing.T, store string) sample {
	s := sample{site: &site{t: t, path: filepath.Join(t.TempDir(), "paidup.toml"), server: httptest.NewUnstartedServer(nil)}}
	t.Cleanup(s.server.Close)
	// Google's keys hold the emulator's address, so it is needed before the emulator runs.
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer spare.Close()
	s.emulator = "http://" + spare.Addr().String()
	s.run("init", "--provider", store, "--listen", s.server.Listener.Addr().String(), "--api-url", s.emulator).want(0, "paidup emulator paidup serve")
	return s
}

func (s sample) serve() {
	cfg, err := config.Load(s.path)
	if err != nil {
		s.t.Fatal(err)
	}
	a, err := app.Open(s.t.Context(), cfg, app.Options{Publish: true, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		s.t.Fatal(err)
	}
	s.server.Config.Handler = a.Handler()
	s.server.Start()
	s.t.Cleanup(func() { s.server.Close(); a.Close() })
}

// emulate runs the command until stop is called, or the test ends.
func (s sample) emulate() (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	printed, stdout := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		defer stdout.Close()
		if code := cli.Main(ctx, []string{"--config", s.path, "emulator"}, nil, stdout, s.t.Output()); code != 0 {
			s.t.Errorf("the emulator stopped with exit code %d", code)
		}
	})
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	if _, err := bufio.NewReader(printed).ReadString('\n'); err != nil {
		s.t.Fatal("the emulator did not start")
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	return stop
}

func (s sample) post(control, body string, status int) string {
	s.t.Helper()
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.emulator+"/emulator/"+control, strings.NewReader(body))
	// The emulator may be another by the next request.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		s.t.Fatalf("%s %s: %s %s", control, body, response.Status, answer)
	}
	return string(answer)
}

func (s sample) control(control, body string) emulator.Outcome {
	s.t.Helper()
	return decode[emulator.Outcome](s.t, s.post(control, body, http.StatusOK))
}

func (s sample) hasPro(subject string, want bool) {
	s.t.Helper()
	type entitlements struct {
		Features map[string]struct{ Granted bool }
	}
	if got := decode[entitlements](s.t, s.run("entitlements", subject, "--json").want(0).stdout).Features["pro"].Granted; got != want {
		s.t.Errorf("%s has pro: %t, want %t", subject, got, want)
	}
}

func eachStore(t *testing.T, test func(s sample, store string)) {
	for _, store := range []string{"appstore", "googleplay"} {
		t.Run(store, func(t *testing.T) { test(newSample(t, store), store) })
	}
}

func TestAStoresSampleSellsWithNoEditAndOutlastsARestart(t *testing.T) {
	eachStore(t, func(s sample, store string) {
		s.serve()
		stop := s.emulate()
		s.run("doctor").want(0, "passed, on "+store)
		bought := s.control("purchases", `{"subject":"a.b/ü","product_id":"sample_1"}`)
		s.hasPro("a.b/ü", true)
		id := bought.Subscription.ID
		changed := s.control("subscriptions/"+id+"/change", `{"product_id":"sample_2"}`)
		if changed.Order.ProductID != "sample_2" || changed.Order.Reason != "change" {
			s.t.Errorf("the change's order is %+v", changed.Order)
		}
		s.control("subscriptions/"+id+"/cancel", "")

		stop()
		s.emulate()
		if got := s.control("purchases/"+id+"/restore", `{"subject":"other"}`).Submission; got.Code != "not_your_purchase" {
			s.t.Errorf("another's restore got %+v", got)
		}
		if hint := s.run("erase", "a.b/ü").want(0).stderr; hint != "" {
			s.t.Errorf("erasing a store's buyer hints: %s", hint)
		}
		s.control("time", `{"advance":"360d"}`)
		s.hasPro("a.b/ü", true)
		s.control("time", `{"advance":"7d"}`)
		s.hasPro("a.b/ü", false)
	})
}

func TestANotificationThatWasDroppedBeforeARestartIsStillRecovered(t *testing.T) {
	s := newSample(t, "appstore")
	s.serve()
	stop := s.emulate()
	// This finishes the run that the server's start began, which looks no later than that.
	s.run("reconcile").want(0)
	s.control("webhooks", `{"mode":"dropped"}`)
	s.control("purchases", `{"subject":"u","product_id":"sample_3","skip_submit":true}`)
	stop()
	s.emulate()
	s.hasPro("u", false)
	s.run("reconcile").want(0)
	s.hasPro("u", true)
}

func TestBothStoresShareAPortWithAWebProvider(t *testing.T) {
	s, play := newSample(t, "appstore"), filepath.Join(t.TempDir(), "paidup.toml")
	run(t, "--config", play, "init", "--provider", "googleplay", "--api-url", s.emulator).want(0)
	s.edit("[features]", `[connections.android]
provider = "googleplay"
mode = "sandbox"
api_url = "`+s.emulator+`"
jwks_url = "`+s.emulator+`/oauth2/v3/certs"
service_account = 'file:`+filepath.Join(filepath.Dir(play), ".paidup", "account.json")+`'
package_name = "org.seller.android"
push_audience = "https://seller.example.com/push"
push_service_account = "push@seller.iam.gserviceaccount.com"
[connections.web]
provider = "polar"
mode = "sandbox"
api_url = "`+s.emulator+`"
api_token = "a-token"
webhook_secrets = ["a secret of its own"]
[features]`, `bundle_id = "com.example.app"`, `bundle_id = "org.seller.ios"`,
		"products.appstore.monthly", "products.android.monthly = 'sample_1'\nproducts.web.monthly = 'web-1'\nproducts.appstore.monthly")
	s.serve()
	s.emulate()
	s.run("doctor").want(0, "passed, on android", "passed, on appstore", "web-1")
	if answer := s.post("purchases", `{"subject":"u","product_id":"sample_1"}`, http.StatusUnprocessableEntity); !strings.Contains(answer, "name one as connection") {
		t.Errorf("the refusal is %s", answer)
	}
	for _, name := range []string{"android", "appstore"} {
		o := s.control("purchases", `{"subject":"`+name+`","product_id":"sample_1","connection":"`+name+`"}`)
		if s.hasPro(name, true); o.Webhooks.Waiting != 0 {
			t.Errorf("a notification of %s was refused", name)
		}
	}
}

func TestInitKeepsAStoresKeysPrivateAndRefusesWhatNoStoreHas(t *testing.T) {
	files := map[string][]string{"appstore": {"AuthKey.p8", "root.pem"}, "googleplay": {"account.json"}}
	eachStore(t, func(s sample, store string) {
		for _, name := range files[store] {
			if info, err := os.Stat(filepath.Join(filepath.Dir(s.path), ".paidup", name)); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
				s.t.Errorf("%s is not private: %v %v", name, info, err)
			}
		}
		if text, _ := os.ReadFile(s.path); strings.Contains(string(text), "BEGIN") || !strings.Contains(string(text), "# test_subjects = ") {
			s.t.Errorf("the file holds a key, or lacks the real store's settings:\n%s", text)
		}
		s.run("init", "--provider", store).want(1, "overwrites nothing")
		for _, flag := range []string{"--mode=live", "--public-url=" + publicURL, "--token-file=key"} {
			s.run("init", "--provider", store, flag).want(2, "writes only a sample")
		}
	})
}

func TestTheEmulatorSaysWhichOfAStoresKeysCannotWork(t *testing.T) {
	apple, google := newSample(t, "appstore"), newSample(t, "googleplay")
	apple.edit("\nroot_certificate", "\n#", "FAKEKEY123", "MYOWNKEY12")
	apple.run("emulator").want(1, "root_certificate: is missing", "root.pem that it writes", `key_id: is not the emulator's; set it to "FAKEKEY123"`)
	google.edit(google.emulator, "http://127.0.0.1:0")
	google.run("emulator").want(1, "service_account: is not the emulator's", "paidup init --provider googleplay --api-url http://127.0.0.1:0")
}

func TestDoctorAtAStoreVouchesOnlyForWhatHappened(t *testing.T) {
	eachStore(t, func(s sample, store string) {
		s.server.Config.Handler = http.NotFoundHandler()
		s.server.Start()
		s.edit("api_requests_per_minute", "past_due_grace = '3d'\nlapse_after = '3d'\napi_requests_per_minute")
		if store == "appstore" {
			s.emulate()
		}
		// Apple's test gets a 404, and nothing stands for Google.
		r := s.run("doctor").want(1)
		r.shows("past_due_grace has no effect", "lapse_after has no effect")
		for _, wrong := range []string{"passed", "api_token", "test-webhook", "no_test_subjects"} {
			if strings.Contains(r.stdout, wrong) {
				s.t.Errorf("doctor says %q:\n%s", wrong, r.stdout)
			}
		}
	})
}

func TestDoctorWarnsThatALiveAppWillFailApplesReview(t *testing.T) {
	s := newSample(t, "appstore")
	s.edit(`mode = "sandbox"`, `mode = "live"`, "\nroot_certificate", "\napp_id = 1\n#")
	s.run("doctor").want(1).shows("no_test_subjects", "will fail review")
	s.edit("\napp_id", "\ntest_subjects = ['reviewer']\napp_id")
	if out := s.run("doctor").stdout; strings.Contains(out, "no_test_subjects") {
		t.Errorf("doctor still warns:\n%s", out)
	}
}

func TestAStoreBesideTheWebIsNoChoiceForATestWebhookOrAQuote(t *testing.T) {
	s := newSample(t, "appstore")
	s.edit("[features]", fmt.Sprintf("[connections.web]\nprovider = \"polar\"\nmode = \"sandbox\"\nwebhook_secrets = [%q]\n[features]", webhookSecret),
		`products.appstore.once = "sample_3"`, `products.web.once = "lifetime"`)
	s.serve()
	s.run("test-webhook", "--subject", "ada").want(0, "processed")
	s.hasPro("ada", true)
	s.run("quote", "lifetime", "--quantity", "1").want(1, `connection "web"`, "api_token")
}

func TestAPrepaidPlanIsNotExplainedAsCanceled(t *testing.T) {
	s := newSample(t, "googleplay")
	s.serve()
	s.emulate()
	s.control("purchases", `{"subject":"ada","product_id":"sample_1","prepaid":true}`)
	s.run("explain", "ada").want(0).shows("It does not renew, and its access ends on")
}
