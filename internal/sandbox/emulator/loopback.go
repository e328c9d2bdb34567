package emulator

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/fault"
)

// Listen opens a port on loopback, and refuses any other address.
func Listen(address string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil || !isLoopback(host) {
		return nil, fault.New(fault.Invalid, "invalid_listen", "the emulator listens on loopback only; write --listen like 127.0.0.1:9000")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; stop whatever has that port, or give api_url another", err)
	}
	return listener, nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func isLoopbackURL(text string, schemes ...string) bool {
	u, err := url.Parse(text)
	return err == nil && u.User == nil && slices.Contains(schemes, u.Scheme) && isLoopback(u.Hostname())
}

// localOnly keeps out the other sites open in the developer's browser, which can
// post to loopback, or point a name of their own at it.
func localOnly(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "The emulator answers only to localhost or a loopback address.", http.StatusForbidden)
			return
		}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
