package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

const (
	// Folder holds the secrets and the database, beside the configuration file.
	Folder = ".paidup"
	// SecretFile is the file in Folder that holds the endpoint's secret.
	SecretFile = "webhook.secret"

	// EmulatorURL is the sample's api_url, unless another is given.
	EmulatorURL = "http://127.0.0.1:9000"

	tokenFile = "api.token"
)

// InitOptions say what to write.
type InitOptions struct {
	// Path is the configuration file's.
	Path string
	// Provider also names the connection.
	Provider, Mode string
	Listen, APIURL string
	// Token is empty for the sample catalog. TokenRef is how the file refers to it;
	// without one, the token is kept in the folder.
	Token, TokenRef string
	// SampleProduct is the format of the sample catalog's ids.
	SampleProduct string
	// Store is set for an app store, which has only a sample: the connection to the emulator.
	// RealSettings is then shown beside it.
	Store        *config.Connection
	RealSettings string
	// EndpointURL, unless it is empty, is registered with the provider.
	EndpointURL string
	// Connect returns the provider of a connection.
	Connect func(cfg config.Config, connection string) (provider.Provider, error)
}

// InitResult says what was done.
type InitResult struct {
	// Products and Plans count what was drafted from the account.
	Products, Plans int
	// EndpointID is empty unless an endpoint was registered, or found to exist.
	EndpointID      string
	EndpointExisted bool
	// SecretUnknown marks one that existed, whose secret the provider does not show again.
	SecretUnknown bool
}

// Init writes the files and overwrites none. If it fails, it leaves none behind.
func Init(ctx context.Context, o InitOptions) (InitResult, error) {
	folder := filepath.Join(filepath.Dir(o.Path), Folder)
	for _, path := range []string{o.Path, folder} {
		if _, err := os.Lstat(path); err == nil {
			return InitResult{}, fmt.Errorf("%s exists, and init overwrites nothing; move it away, or run init in another folder", path)
		}
	}
	secrets := map[string]string{"app.key": "paidup_app_" + rand.Text(), "admin.key": "paidup_admin_" + rand.Text()}
	d := draft{InitOptions: o, Folder: Folder, Sample: o.Token == ""}
	p, err := d.connect(d.credentials(secrets))
	if err != nil {
		return InitResult{}, err
	}
	var result InitResult
	if lister := p.API().Catalog; lister != nil {
		products, err := lister.Products(ctx)
		if err != nil {
			return InitResult{}, fmt.Errorf("read the products in %s mode: %w", o.Mode, err)
		}
		d.addPlans(products)
		result.Products, result.Plans = len(products), len(d.Plans)
	}

	// The files come first, so that no endpoint is made whose secret has no place to go.
	undo, err := d.write(folder, secrets)
	if err == nil && o.EndpointURL != "" {
		err = result.register(ctx, p.API().Registrar, o.EndpointURL, filepath.Join(folder, SecretFile))
	}
	if err != nil {
		return InitResult{}, errors.Join(err, undo())
	}
	return result, nil
}

// credentials adds the connection's to the secrets that are to be written, and returns the connection.
func (d *draft) credentials(secrets map[string]string) config.Connection {
	switch {
	case d.Store != nil:
		d.APIURL, d.StoreKeys = d.Store.APIURL, config.StoreKeys(*d.Store)
		for _, k := range d.StoreKeys {
			if k.File != "" {
				secrets[k.File] = strings.TrimSpace(k.Value)
			}
		}
		return *d.Store
	case d.Sample:
		d.APIURL, d.TokenRef = cmp.Or(d.APIURL, EmulatorURL), "file:"+Folder+"/"+tokenFile
		secrets[tokenFile] = "emulator_" + rand.Text()
	case d.TokenRef == "":
		d.TokenRef, secrets[tokenFile] = "file:"+Folder+"/"+tokenFile, d.Token
	}
	secrets[SecretFile] = webhookSecret()
	return config.Connection{Provider: d.Provider, Mode: d.Mode, WebhookSecrets: []string{secrets[SecretFile]}, APIToken: d.Token, APIURL: d.APIURL}
}

// connect checks the options as the file will be checked.
func (d *draft) connect(c config.Connection) (provider.Provider, error) {
	cfg, err := config.Check(config.Config{Listen: d.Listen, Connections: map[string]config.Connection{d.Provider: c}})
	if err != nil {
		return provider.Provider{}, fault.New(fault.Invalid, "wrong_usage", "%v", err)
	}
	return d.Connect(cfg, d.Provider)
}

// write creates the files. Even with an error, undo removes just what it created.
func (d *draft) write(folder string, secrets map[string]string) (undo func() error, err error) {
	var made []string
	undo = func() (err error) {
		for _, path := range made {
			err = errors.Join(err, os.RemoveAll(path))
		}
		return err
	}
	create := func(path, text string, mode fs.FileMode) error {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		made = append(made, path)
		_, err = f.WriteString(text)
		return errors.Join(err, f.Close())
	}

	var text bytes.Buffer
	if err := configTemplate.Execute(&text, d); err != nil {
		return undo, err
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return undo, fmt.Errorf("%w; run init in a folder that exists and that this user can write to", err)
	}
	made = append(made, folder)
	err = create(filepath.Join(folder, ".gitignore"), "*\n", 0o600)
	for name, secret := range secrets {
		err = errors.Join(err, create(filepath.Join(folder, name), secret+"\n", 0o600))
	}
	err = errors.Join(err, create(d.Path, text.String(), 0o644))
	if err != nil {
		return undo, err
	}
	_, err = config.Load(d.Path)
	return undo, err
}

// register makes no second endpoint if its answer or the write is lost: the next
// run finds the first.
func (r *InitResult) register(ctx context.Context, registrar provider.Registrar, url, secretPath string) error {
	if registrar == nil {
		return errors.New("this provider's endpoints cannot be registered through its API; leave out --public-url, and add one in its dashboard")
	}
	endpoint, err := registrar.Register(ctx, url)
	if err == nil && endpoint.Secret != "" {
		err = os.WriteFile(secretPath, []byte(endpoint.Secret+"\n"), 0o600)
	}
	if err != nil {
		return fmt.Errorf("register the endpoint: %w\nNo file was kept. It is safe to run init again: if the endpoint was made, init finds it", err)
	}
	r.EndpointID, r.EndpointExisted, r.SecretUnknown = endpoint.ID, endpoint.Existed, endpoint.Secret == ""
	return nil
}

func webhookSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}
