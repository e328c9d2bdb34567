package main

import (
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"log"
	"net/http"
	"strings"

	"github.com/paidup-dev/paidup"
)

// signedIn stands in for your own authentication: a real shop takes the id from
// its session.
const signedIn = "org_42"

// routes serves the shop at origin, which must be that of the default payment link.
func routes(p *paidup.Paidup, origin string, page payPage) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /webhooks/", p.Handler())
	mux.Handle("GET /pay", page)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!DOCTYPE html><title>Shop</title><form method="post" action="/buy"><button id="buy">Buy the team plan</button></form>`)
	})

	mux.HandleFunc("POST /buy", func(w http.ResponseWriter, r *http.Request) {
		checkout, err := p.Checkout(r.Context(), paidup.CheckoutRequest{Subject: signedIn, Plan: "team", SuccessURL: origin + "/welcome?checkout={CHECKOUT_ID}"})
		if err != nil {
			fail(w, err)
			return
		}
		// This is /pay, with _ptxn and success_url.
		http.Redirect(w, r, checkout.URL, http.StatusSeeOther)
	})

	mux.HandleFunc("GET /welcome", func(w http.ResponseWriter, r *http.Request) {
		_, err := p.Return(r.Context(), paidup.ReturnRequest{Subject: signedIn, CheckoutID: r.FormValue("checkout")})
		switch {
		case errors.Is(err, paidup.ErrNotPaid):
			// Paddle makes the subscription a moment after it takes the money.
			w.Header().Set("Refresh", "2")
			fmt.Fprint(w, `<!DOCTYPE html><title>Shop</title><p>Waiting for the payment.</p>`)
		case err != nil:
			fail(w, err)
		default:
			fmt.Fprint(w, `<!DOCTYPE html><title>Shop</title><p id="welcome">Welcome to the team plan.</p>`)
		}
	})
	return mux
}

// fail keeps the error's text for the log, since it is written for the operator.
func fail(w http.ResponseWriter, err error) {
	log.Println(err)
	if code := paidup.ErrorCode(err); code != "" {
		http.Error(w, "That did not work: "+code, http.StatusConflict)
		return
	}
	http.Error(w, "That did not work; try again later", http.StatusInternalServerError)
}

//go:embed pay.html
var payHTML string

var payTemplate = template.Must(template.New("pay").Parse(payHTML))

// payPage needs no sign-in, since Paddle's own mails link to it too.
type payPage struct {
	// Script is where Paddle.js is. Token is a client-side token, which is public.
	Script, Token string
	Sandbox       bool
}

// check keeps an API key, pasted by mistake, from being shown to every visitor.
func (p payPage) check() error {
	if !strings.HasPrefix(p.Token, "test_") && !strings.HasPrefix(p.Token, "live_") {
		return errors.New("set PADDLE_CLIENT_TOKEN to a client-side token, which starts with test_ or live_")
	}
	return nil
}

func (p payPage) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	if err := payTemplate.Execute(w, p); err != nil {
		log.Println(err)
	}
}
