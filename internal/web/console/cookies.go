package console

import (
	"encoding/base64"
	"net/http"
	"strings"
	"time"
)

const (
	sessionCookie = "paidup_session"
	noticeCookie  = "paidup_notice"

	maxNoticeRunes = 600
)

// setCookie names no path, so the browser takes the console's own, prefix included.
// A negative lifetime deletes the cookie.
func setCookie(w http.ResponseWriter, r *http.Request, name, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, MaxAge: int(lifetime.Seconds()), HttpOnly: true, Secure: overHTTPS(r),
		// Strict would turn a link from a support ticket into a sign-in page.
		SameSite: http.SameSiteLaxMode,
	})
}

// overHTTPS can trust these headers, since a false one only makes a cookie stricter.
func overHTTPS(r *http.Request) bool {
	return r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:") ||
		strings.HasPrefix(strings.ToLower(r.Header.Get("X-Forwarded-Proto")), "https") ||
		strings.Contains(strings.ToLower(r.Header.Get("Forwarded")), "proto=https")
}

// notice tells the next page what an action did.
type notice struct {
	tone tone
	text string
}

// leave puts a notice in a cookie. In the address, anybody could write one.
func (n notice) leave(w http.ResponseWriter, r *http.Request) {
	text := string(n.tone) + " " + shorten(n.text, maxNoticeRunes)
	setCookie(w, r, noticeCookie, base64.RawURLEncoding.EncodeToString([]byte(text)), time.Minute)
}

func takeNotice(w http.ResponseWriter, r *http.Request) notice {
	cookie, err := r.Cookie(noticeCookie)
	if err != nil {
		return notice{}
	}
	setCookie(w, r, noticeCookie, "", -time.Second)
	decoded, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
	mood, text, _ := strings.Cut(string(decoded), " ")
	return notice{tone(mood), text}
}
