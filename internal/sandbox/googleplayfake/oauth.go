package googleplayfake

import (
	"crypto"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const clientEmail = "paidup@example-project.iam.gserviceaccount.com"

// serviceAccount returns the text of a key file.
func serviceAccount(tokenURI string) string {
	return string(books.JSON(map[string]string{
		"type": "service_account", "project_id": "example-project", "client_email": clientEmail, "token_uri": tokenURI,
		"private_key_id": keyID(accountKey()), "private_key": accountKeyFile(),
	}))
}

var accountKeyFile = sync.OnceValue(func() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: books.Must(x509.MarshalPKCS8PrivateKey(accountKey()))}))
})

// grant trades a service account's assertion for the access token.
func grant(w http.ResponseWriter, r *http.Request, accessToken string) {
	type reply struct {
		AccessToken string `json:"access_token,omitempty"`
		TokenType   string `json:"token_type,omitempty"`
		ExpiresIn   int    `json:"expires_in,omitempty"`
		Error       string `json:"error,omitempty"`
		Description string `json:"error_description,omitempty"`
	}
	if r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" {
		books.Answer(w, http.StatusBadRequest, reply{Error: "unsupported_grant_type", Description: "Invalid grant_type."})
	} else if fault := faultIn(r.PostFormValue("assertion")); fault != "" {
		books.Answer(w, http.StatusBadRequest, reply{Error: "invalid_grant", Description: fault})
	} else {
		books.Answer(w, http.StatusOK, reply{AccessToken: accessToken, TokenType: "Bearer", ExpiresIn: 3599})
	}
}

// faultIn leaves an assertion's dates alone, since a client may take them from the real clock.
func faultIn(assertion string) string {
	var header struct{ Alg string }
	var claims struct{ Iss, Scope, Aud string }
	switch digest, signature, ok := books.OpenJWT(assertion, &header, &claims); {
	case !ok:
		return "Invalid JWT."
	case header.Alg != "RS256" || rsa.VerifyPKCS1v15(&accountKey().PublicKey, crypto.SHA256, digest, signature) != nil:
		return "Invalid JWT Signature."
	case claims.Iss != clientEmail:
		return "Invalid grant: account not found"
	case !slices.Contains(strings.Fields(claims.Scope), "https://www.googleapis.com/auth/androidpublisher"):
		return "Invalid JWT: the scope is not the Play Developer API's."
	case !books.IsHTTP(claims.Aud) || !strings.HasSuffix(claims.Aud, TokenPath):
		return "Invalid JWT: Failed audience check."
	}
	return ""
}
