package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/examples/internal/exampletest"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
)

const clientToken = "test_the_client_token"

// site is the example, with Paddle's API and Paddle.js stood in for on loopback.
type site struct {
	exampletest.Shop
	url, paddleURL string
}

func newSite(t *testing.T) site {
	server := httptest.NewUnstartedServer(nil)
	s := site{url: "http://" + server.Listener.Addr().String()}
	account := paddlefake.Account(books.Options{})
	paddle := httptest.NewServer(standIn(t, account, s.url+"/pay"))
	t.Cleanup(paddle.Close)

	t.Setenv("PADDLE_WEBHOOK_SECRET", account.Setup().Secret)
	t.Setenv("PADDLE_API_KEY", account.Setup().Token)
	s.paddleURL, s.Shop = paddle.URL, exampletest.Start(t, func(cfg *paidup.Config) {
		c := cfg.Connections["paddle"]
		// A reconciliation at start could find the purchase before the buyer is back.
		c.APIURL, c.ReconcileEvery = paddle.URL, new(time.Duration(0))
		cfg.Connections["paddle"] = c
	})
	server.Config.Handler = routes(s.Paidup, s.url, payPage{Script: paddle.URL + "/paddle.js", Token: clientToken, Sandbox: true})
	server.Start()
	t.Cleanup(server.Close)
	return s
}

// standIn is Paddle, for a seller whose default payment link is payURL.
func standIn(t *testing.T, account *books.Account, payURL string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /paddle.js", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("POST /pay", func(_ http.ResponseWriter, r *http.Request) {
		if _, err := account.Pay(r.FormValue("transaction"), books.Buyer{}); err != nil || r.FormValue("token") != clientToken || r.FormValue("environment") != "sandbox" {
			t.Errorf("Paddle.js got %v: %v", r.Form, err)
		}
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		account.ServeHTTP(answer, r)
		w.WriteHeader(answer.Code)
		if _, err := strings.NewReplacer(paddlefake.PayPage, payURL).WriteString(w, answer.Body.String()); err != nil {
			t.Log(err)
		}
	})
	return mux
}

func (s site) hasReports(ctx context.Context) bool {
	e, err := s.Paidup.Entitlements(ctx, signedIn)
	s.Must(err)
	return e.Has("reports")
}

func TestABuyerPaysOnThePageAndComesBackWithAccess(t *testing.T) {
	s, tab := newSite(t), browsertest.Open(t)
	s.Must(chromedp.Do(tab, chromedp.Navigate(s.url), chromedp.Click("#buy"), chromedp.WaitVisible("#pay")))
	if s.hasReports(t.Context()) {
		t.Error("access before the payment")
	}
	s.Must(chromedp.Do(tab, chromedp.Click("#pay"), chromedp.WaitVisible("#welcome")))
	if !s.hasReports(t.Context()) {
		t.Error("no access after the return")
	}
	s.Want(http.StatusConflict, s.Request(http.MethodPost, s.url+"/buy", ""))
}

func TestThePagePassesOnOnlyASuccessURLOfItsOwnOrigin(t *testing.T) {
	s, tab := newSite(t), browsertest.Open(t)
	own, otherHost := s.url+"/welcome?checkout=txn_1&a=b", strings.TrimPrefix(s.paddleURL, "http://")
	for given, want := range map[string]string{
		own:                     own,
		"":                      "",
		"http://":               "",
		s.paddleURL:             "",
		"//" + otherHost:        "",
		s.url + "@" + otherHost: "",
		"https" + own[4:]:       "",
		"blob:" + own:           "",
		"javascript:void(0)":    "",
	} {
		s.Must(chromedp.Do(tab, chromedp.Navigate(s.url+"/pay?"+url.Values{"_ptxn": {"txn_1"}, "success_url": {given}}.Encode()), chromedp.WaitVisible("#pay")))
		got, err := chromedp.Run(tab, chromedp.Evaluate[string](`document.getElementById("pay").dataset.successUrl`))
		if err != nil || got != want {
			t.Errorf("of %q, Paddle.js got %q, want %q: %v", given, got, want, err)
		}
	}
}

func TestThePageSaysWhyNoCheckoutOpens(t *testing.T) {
	tab := browsertest.Open(t)
	mux := http.NewServeMux()
	mux.Handle("GET /pay", payPage{Script: "/blocked.js", Token: clientToken})
	server := httptest.NewServer(mux)
	defer server.Close()
	for path, want := range map[string]string{"/pay": "nothing to pay for", "/pay?_ptxn=txn_1": "could not be loaded"} {
		if err := chromedp.Do(tab, chromedp.Navigate(server.URL+path)); err != nil {
			t.Fatal(err)
		}
		if got, err := chromedp.Run(tab, chromedp.Text("#note")); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s says %q, want %q: %v", path, got, want, err)
		}
	}
}

func TestAnEarlyReturnWaitsAndGivesNothing(t *testing.T) {
	s := newSite(t)
	checkout, err := s.Paidup.Checkout(t.Context(), paidup.CheckoutRequest{Subject: signedIn, Plan: "team"})
	s.Must(err)
	page := s.Want(http.StatusOK, s.Request(http.MethodGet, s.url+"/welcome?checkout="+checkout.ID, ""))
	if !strings.Contains(page, "Waiting") || s.hasReports(t.Context()) {
		t.Errorf("an unpaid checkout gave access, or said %s", page)
	}
}

func TestOnlyAClientSideTokenGoesOnThePage(t *testing.T) {
	for token, fit := range map[string]bool{clientToken: true, "live_1": true, "": false, "pdl_sdbx_apikey_1": false} {
		if err := (payPage{Token: token}).check(); (err == nil) != fit {
			t.Errorf("%q: %v", token, err)
		}
	}
}
