package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/doctor"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
)

const maxTokenBytes = 4 << 10

type initCommand struct {
	Provider  string `default:"polar" placeholder:"NAME" help:"polar, which is the default, stripe, paddle, appstore or googleplay."`
	TokenFile string `placeholder:"FILE" help:"A file that holds the API token, in place of the provider's variable."`
	Mode      string `enum:"sandbox,live" default:"sandbox" help:"The token's mode: sandbox or live."`
	PublicURL string `placeholder:"URL" help:"Where the provider can reach this server. An endpoint is registered for it."`
	Listen    string `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"The server's address; the default is 127.0.0.1:8080."`
	APIURL    string `name:"api-url" placeholder:"URL" help:"The provider's API. Without a token it is the emulator's, by default http://127.0.0.1:9000."`
}

func (*initCommand) Help() string {
	return `Writes paidup.toml, and fresh keys in a .paidup folder that Git ignores. It asks nothing and overwrites nothing.

Without a token, the catalog is a sample for "paidup emulator". With one, in a file or in POLAR_ACCESS_TOKEN, STRIPE_API_KEY or PADDLE_API_KEY, it is drafted from your products.
An app store gets only the sample, with comments that show what to fill in for the real one.

Example:

	paidup init
	paidup init --provider appstore
	paidup init --provider stripe --token-file ~/stripe.key --public-url https://billing.example.com`
}

func (c *initCommand) Run(ctx context.Context, e *env) (err error) {
	if e.config == config.FromVariable {
		return usagef("%s is set, so the other commands would not read a new file; unset it, or name the file with --config", config.Variable)
	}
	factories := app.Initiable()
	c.Provider, err = choose("--provider", strings.ToLower(c.Provider), "providers that init knows", slices.Sorted(maps.Keys(factories)))
	if err != nil {
		return err
	}
	tokenVariable := factories[c.Provider].TokenVariable
	o := doctor.InitOptions{
		Path: e.configPath(), Provider: c.Provider, Mode: c.Mode, Listen: c.Listen, APIURL: c.APIURL,
		SampleProduct: factories[c.Provider].SampleProduct, Connect: app.Provider,
	}
	sample := config.Connection{Provider: c.Provider, Mode: c.Mode, APIURL: cmp.Or(strings.TrimRight(c.APIURL, "/"), doctor.EmulatorURL)}
	if store, ok := emulator.WithStoreKeys(sample); ok {
		if c.Mode == "live" || c.PublicURL != "" || c.TokenFile != "" {
			return usagef("%s has no API that lists products or registers an endpoint, so init writes only a sample for it; "+
				"leave out --mode, --public-url and --token-file, and fill in the file as its comments say", factories[c.Provider].Name)
		}
		o.Store, o.RealSettings = &store, factories[c.Provider].RealSettings
	}
	o.Token, o.TokenRef, err = c.token(tokenVariable)
	if err != nil {
		return err
	}
	if o.Token == "" && (c.Mode == "live" || c.PublicURL != "") {
		return usagef("--mode live and --public-url need a token; set %s, or add --token-file", tokenVariable)
	}
	o.EndpointURL, err = c.endpointURL()
	if err != nil {
		return err
	}
	result, err := doctor.Init(ctx, o)
	if err != nil {
		return err
	}
	t := &table{}
	showSetup(t, o, result)
	if e.config != "" {
		t.row()
		t.row("Give each command the same --config, or set PAIDUP_CONFIG.")
	}
	return t.write(e.stdout)
}

// token returns the token, if there is one, and the variable that holds it. A
// token from a file has none, and is kept with the other secrets.
func (c *initCommand) token(tokenVariable string) (token, ref string, err error) {
	if c.TokenFile == "" {
		return strings.TrimSpace(os.Getenv(tokenVariable)), "env:" + tokenVariable, nil
	}
	// The flag's value is never shown, in case it is the token itself.
	unusable := usagef("--token-file must name a regular file that this user can read, and that holds only the token")
	if info, err := os.Stat(c.TokenFile); err != nil || !info.Mode().IsRegular() || info.Size() > maxTokenBytes {
		return "", "", unusable
	}
	text, err := os.ReadFile(c.TokenFile)
	token = strings.TrimSpace(string(text))
	if err != nil || token == "" {
		return "", "", unusable
	}
	return token, "", nil
}

// endpointURL takes the server's address with or without the webhook route.
func (c *initCommand) endpointURL() (string, error) {
	if c.PublicURL == "" {
		return "", nil
	}
	u, err := url.Parse(c.PublicURL)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(c.PublicURL, "?#") {
		return "", usagef("--public-url must be an https URL with no password or query, such as https://billing.example.com")
	}
	route := webhookPath(c.Provider)
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), route) + route, nil
}

func showSetup(t *table, o doctor.InitOptions, r doctor.InitResult) {
	folder := filepath.Join(filepath.Dir(o.Path), doctor.Folder)
	t.row(fmt.Sprintf("Wrote %s, and fresh keys in %s, which Git ignores.", o.Path, folder))
	if o.Token == "" {
		t.row("The catalog is a sample, and needs no account. Next, each in a terminal of its own:")
		t.row()
		t.row("  paidup emulator")
		t.row("  paidup serve")
		t.row()
		t.row("Your application's key is in " + filepath.Join(folder, "app.key") + ".")
		if o.Store != nil {
			t.row("Buy as an app would at " + o.Store.APIURL + ". The file's comments show what to fill in for the real store.")
		}
		return
	}
	t.row(fmt.Sprintf("Products found: %d. Plans drafted: %d. Edit the file to say what each plan gives.", r.Products, r.Plans))
	if o.TokenRef == "" {
		t.row("The token is now in " + folder + " too. Delete the file that it came from, so that it is not committed.")
	}
	switch secret := filepath.Join(folder, doctor.SecretFile); {
	case r.EndpointID == "":
		t.row("No endpoint was registered. Add one for https://<your host>/webhooks/" + o.Provider + ", and put its secret in " + secret + ".")
	case r.SecretUnknown:
		t.row("Endpoint " + r.EndpointID + " already delivers to " + o.EndpointURL + ", and was left as it is.")
		t.row("The API does not show its secret. Copy that from the provider's dashboard into " + secret + ", or every delivery will be refused.")
	case r.EndpointExisted:
		t.row("Endpoint " + r.EndpointID + " already delivers to " + o.EndpointURL + ", and was left as it is. Its secret is in " + secret + ".")
	default:
		t.row("Registered endpoint " + r.EndpointID + " for " + o.EndpointURL + ". Its secret is in " + secret + ".")
	}
	t.row("Next:")
	t.row()
	t.row("  paidup doctor")
	t.row("  paidup serve")
}
