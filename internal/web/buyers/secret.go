package buyers

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/usage"
)

const cookieLife = 24 * time.Hour

// A secret is known only to the browser that began a checkout. The checkout's subject and the
// page's key both follow from it, and neither gives it away, so nothing need be stored.
type secret string

// A purchase that Paidup's checkout did not make has a subject that follows from its id. A cookie
// of any other form could spell that id.
var secretForm = regexp.MustCompile(`^[A-Z2-7]{26,}$`)

func newSecret() secret { return secret(rand.Text()) }

func (s secret) subject() string { return billing.LicenseSubject(string(s)) }

func (s secret) key() usage.Key {
	sum := sha256.Sum256([]byte("key " + s))
	return usage.KeyFrom(base32.StdEncoding.EncodeToString(sum[:]))
}

// cookieName is one for each checkout, so that two tabs do not spoil each other.
func cookieName(checkoutID string) string {
	return fmt.Sprintf("paidup_%.6x", sha256.Sum256([]byte(checkoutID)))
}

// leave names no path, so the browser takes the pages' own, prefix included.
func (s secret) leave(w http.ResponseWriter, checkoutID string, secure bool) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(checkoutID), Value: string(s), MaxAge: int(cookieLife.Seconds()), HttpOnly: true, Secure: secure,
		// Strict would not come back from the provider's page.
		SameSite: http.SameSiteLaxMode,
	})
}

func secretOf(r *http.Request, checkoutID string) (secret, bool) {
	cookie, err := r.Cookie(cookieName(checkoutID))
	if err != nil || !secretForm.MatchString(cookie.Value) {
		return "", false
	}
	return secret(cookie.Value), true
}
