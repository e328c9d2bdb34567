package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/paidup-dev/paidup/examples/internal/exampletest"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

func TestReportsAreOpenOnlyWhileTheSubscriptionLasts(t *testing.T) {
	shop := exampletest.Open(t)
	site := httptest.NewServer(routes(shop.Paidup))
	defer site.Close()
	reportsOf := func(org string) *http.Request { return shop.Request(http.MethodGet, site.URL+"/reports", org) }

	shop.Want(http.StatusUnauthorized, reportsOf(""))
	shop.Want(http.StatusForbidden, reportsOf("org_42"))

	subscription := shop.Buy("org_42", 1)
	shop.Deliver(site.URL)
	if page := shop.Want(http.StatusOK, reportsOf("org_42")); page != "Reports for org_42\n" {
		t.Errorf("got %q", page)
	}
	shop.Want(http.StatusForbidden, reportsOf("org_43"))

	shop.Must(shop.Polar.Act(books.Revoke, subscription))
	shop.Deliver(site.URL)
	shop.Want(http.StatusForbidden, reportsOf("org_42"))
}
