package license_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/paidup-dev/paidup/license"
)

// memory is a store that keeps nothing between runs. A real program uses [license.File].
type memory struct{ data []byte }

func (m *memory) Load() ([]byte, error)  { return m.data, nil }
func (m *memory) Save(data []byte) error { m.data = data; return nil }

// publicKeys would be a copy of /.well-known/jwks.json, built in with go:embed.
var publicKeys = jwks("new")

func Example() {
	ctx := context.Background()
	paidup := httptest.NewServer(valid(tokenAt(time.Now(), 30*day)))
	client, err := license.New(license.Config{URL: paidup.URL, PublicKeys: publicKeys, Store: &memory{}, Device: "laptop"})
	if err != nil {
		log.Fatal(err)
	}

	// Once, when the buyer enters the key:
	if _, err := client.Activate(ctx, license.ActivateRequest{Key: key, Label: "Studio laptop"}); err != nil {
		log.Fatal(err)
	}

	// At each start, even with the server gone:
	paidup.Close()
	l, err := client.Refresh(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("pro:", l.Has("pro"), "offline:", l.RefreshErr != nil)
	// Output: pro: true offline: true
}

func ExampleRefusal() {
	paidup := httptest.NewServer(reply(http.StatusOK, `{"valid":false,"code":"limit_reached","devices":[{"id":"d1","label":"Old laptop"}]}`))
	client, err := license.New(license.Config{URL: paidup.URL, PublicKeys: publicKeys, Store: &memory{}})
	if err != nil {
		log.Fatal(err)
	}
	defer paidup.Close()

	_, err = client.Activate(context.Background(), license.ActivateRequest{Key: key})
	if refusal, ok := errors.AsType[*license.Refusal](err); ok {
		for _, device := range refusal.Devices {
			fmt.Printf("To take the place of %s, activate with Replace: %q\n", device.Label, device.ID)
		}
	}
	// Output: To take the place of Old laptop, activate with Replace: "d1"
}

func ExampleLicense_Covers() {
	client, err := license.New(license.Config{PublicKeys: publicKeys, Store: &memory{}, Device: "laptop"})
	if err != nil {
		log.Fatal(err)
	}
	// This is an operator's token, in which a year of updates ended in June 2026.
	l, err := client.Install(tokenAt(time.Now(), 365*day))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("May's build:", l.Covers("updates", time.Date(2026, 5, 20, 0, 0, 0, 0, time.UTC)))
	fmt.Println("July's build:", l.Covers("updates", time.Date(2026, 7, 20, 0, 0, 0, 0, time.UTC)))
	// Output:
	// May's build: true
	// July's build: false
}
