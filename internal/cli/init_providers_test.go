package cli_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
)

// initAt runs init in a new folder against an account, whose answers have one text replaced.
func initAt(t *testing.T, account *books.Account, old, with string) (command func(...string) result, path string, r result) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		account.ServeHTTP(answer, r)
		w.WriteHeader(answer.Code)
		_, _ = w.Write(bytes.ReplaceAll(answer.Body.Bytes(), []byte(old), []byte(with)))
	}))
	t.Cleanup(api.Close)
	path, token := filepath.Join(t.TempDir(), "paidup.toml"), filepath.Join(t.TempDir(), "token")
	writeText(t, token, account.Setup().Token)
	command = func(args ...string) result { return run(t, append([]string{"--config", path}, args...)...) }
	return command, path, command("init", "--provider", account.Setup().Provider, "--token-file", token, "--api-url", api.URL, "--public-url", publicURL)
}

func TestInitDraftsAndRegistersAtStripeAndPaddle(t *testing.T) {
	for again, newAccount := range map[string]books.Maker{"does not show its secret": stripefake.Account, "Its secret is in": paddlefake.Account} {
		account := newAccount(books.Options{})
		setup := account.Setup()
		command, path, r := initAt(t, account, "", "")
		r.want(0, "Products found: 6", "Registered endpoint", publicURL+"/webhooks/"+setup.Provider)
		cfg, err := config.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		offers := cfg.Plans["team"].Products[setup.Provider]
		if !slices.Equal(offers["monthly"], []string{setup.Products[books.Monthly.Key]}) || !slices.Equal(offers["yearly"], []string{setup.Products[books.Yearly.Key]}) ||
			cfg.Connections[setup.Provider].WebhookSecrets[0] != setup.Secret {
			t.Errorf("%s: team has %v, or the secret is not the endpoint's", setup.Provider, offers)
		}
		command("doctor").want(0)
		command("quote", "team", "--offer", "monthly", "--quantity", "50").want(0, "Total $150.00")

		_, _, r = initAt(t, account, "", "")
		r.want(0, "already delivers to", again)
	}
}

func TestInitSaysWhatAProviderNeeds(t *testing.T) {
	t.Setenv("STRIPE_API_KEY", "")
	path := filepath.Join(t.TempDir(), "paidup.toml")
	run(t, "--config", path, "init", "--provider", "Stripe", "--mode", "live").want(2, "STRIPE_API_KEY")
	run(t, "--config", path, "init", "--provider", "lemonsqueezy").want(2, "appstore, googleplay, paddle, polar, stripe")
}

func TestQuoteCountsATiersFlatFeeAndGuessesNoPackage(t *testing.T) {
	const rate = `"unit_amount_decimal":"300",`
	quote := []string{"quote", "team", "--offer", "monthly", "--quantity", "12"}
	command, _, _ := initAt(t, stripefake.Account(books.Options{}), rate,
		`"tiers_mode":"graduated","tiers":[{"up_to":10,"flat_amount":2500},{"up_to":null,"unit_amount_decimal":"200","flat_amount":100}],`)
	command(quote...).want(0, "1 to 10 10 $25.00 once, and $0.00 $25.00", "Total $30.00", "As volume $25.00")
	command, _, _ = initAt(t, stripefake.Account(books.Options{}), rate, rate+`"transform_quantity":{"divide_by":5,"round":"up"},`)
	command(quote...).want(1, "priced by packages")
}
