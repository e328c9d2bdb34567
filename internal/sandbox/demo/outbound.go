package demo

import (
	"crypto/rand"
	"encoding/base64"
	"log/slog"
	"net/http"
	"regexp"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/webhook"
)

const resendKey = "re_demo"

// outside is what Paidup sends to in the demo: a CRM that takes pushes, and an
// imitation of Resend.
type outside struct {
	mail       *mailtest.Resend
	pushSecret string
}

// newOutside also returns one handler for both, and for the providers' APIs.
func newOutside(polar, store http.Handler, now func() time.Time) (*outside, http.Handler, error) {
	o := &outside{
		mail:       mailtest.NewResend(resendKey, now),
		pushSecret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text())),
	}
	verifier, err := webhook.NewVerifier(webhook.Standard(), o.pushSecret)
	if err != nil {
		return nil, nil, err
	}
	takePush := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux := http.NewServeMux()
	mux.Handle("/v1/", polar)
	mux.Handle("/inApps/", store)
	mux.Handle("/emails", o.mail)
	mux.Handle("/crm", verifier.Middleware(takePush, webhook.MiddlewareOptions{Now: now, Logger: slog.New(slog.DiscardHandler)}))
	return o, mux, nil
}

var licenseKey = regexp.MustCompile(`\b[A-Z0-9]{2,}(-[A-Z0-9]+){3,}\b`)

// keyMailedTo reads a licence key from a buyer's mail, and returns "" while there is none.
func (o *outside) keyMailedTo(address string) string {
	for _, mail := range o.mail.Sent() {
		if key := licenseKey.FindString(mail.Text); key != "" && mail.ToAddress == address {
			return key
		}
	}
	return ""
}
