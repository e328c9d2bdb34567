package googleplay

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
	"golang.org/x/sync/singleflight"

	"github.com/paidup-dev/paidup/internal/provider"
)

// account is a service account, which gets access tokens and keeps each until it expires.
type account struct {
	tokens   oauth2.TokenSource
	fetching singleflight.Group
}

func newAccount(keyFile string, fetcher *http.Client) (*account, error) {
	var file struct {
		Email    string `json:"client_email"`
		Key      string `json:"private_key"`
		KeyID    string `json:"private_key_id"`
		TokenURL string `json:"token_uri"`
	}
	err := provider.Decode([]byte(keyFile), &file)
	if u, errURL := url.Parse(file.TokenURL); err != nil || errURL != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || file.Email == "" || !isRSA(file.Key) {
		return nil, &provider.SettingError{Key: "service_account",
			Message: `is not a service account's key, with client_email, private_key and token_uri; name the JSON file as it was downloaded, like "file:account.json"`}
	}
	config := jwt.Config{
		Email: file.Email, PrivateKey: []byte(file.Key), PrivateKeyID: file.KeyID, TokenURL: file.TokenURL,
		Scopes: []string{"https://www.googleapis.com/auth/androidpublisher"},
	}
	return &account{tokens: config.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, fetcher))}, nil
}

func isRSA(text string) bool {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return false
	}
	// A failure leaves no key.
	key, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
	_, ok := key.(*rsa.PrivateKey)
	return ok
}

// authorize has calls wait for one fetch together, since the library takes them in turn and knows no deadline.
func (a *account) authorize(r *http.Request) *provider.CallError {
	select {
	case <-r.Context().Done():
		return &provider.CallError{Cause: provider.Unreachable, Timeout: true, Message: "no access token came in time"}
	case got := <-a.fetching.DoChan("", func() (any, error) { return a.tokens.Token() }):
		if got.Err != nil {
			return tokenFailure(got.Err)
		}
		got.Val.(*oauth2.Token).SetAuthHeader(r)
		return nil
	}
}

// tokenFailure quotes nothing, since the library's errors hold the other side's bytes.
func tokenFailure(err error) *provider.CallError {
	refused, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return &provider.CallError{Cause: provider.Unreachable, Message: "the token_uri of service_account gave no access token; check the network to it"}
	}
	status := refused.Response.StatusCode
	if status >= 500 || status == http.StatusTooManyRequests {
		return &provider.CallError{Cause: provider.Unreachable, Message: fmt.Sprintf("Google gave no access token (%d)", status)}
	}
	return &provider.CallError{Cause: provider.TokenRefused,
		Message: fmt.Sprintf("Google refused the key in service_account (%d); check that it is not deleted or disabled, and this host's clock", status)}
}
