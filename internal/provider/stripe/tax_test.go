package stripe_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/provider/stripe"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestTheChoiceOfTaxReachesCheckoutAndDoctor(t *testing.T) {
	for _, tt := range []struct{ tax, form, uncoded, mailed string }{
		{"", "[] []", "[tax_code_missing]", "[receipts_doubled]"},
		{"managed_payments", "[true] []", "[tax_code_missing receipts_doubled]", "[receipts_doubled]"},
		{"Automatic", "[false] [true]", "[tax_code_missing]", "[receipts_doubled]"},
		{"none", "[false] [false]", "[]", "[receipts_doubled]"},
	} {
		t.Run(tt.tax, func(t *testing.T) {
			t.Parallel()
			s := apptest.NewWith(t, storetest.SQLite(t), []books.Maker{stripefake.Account}, apptest.WithToken, apptest.WithReceipts,
				apptest.Connection(func(c *config.Connection) { c.Tax = tt.tax })).Shop(0)
			apptest.WantText(t, s.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"acme","plan":"solo","offer":"monthly"}`).Body, "success_url: Stripe needs one")
			forms := checkoutForms(s)
			apptest.Want(t, "calls without a success_url", len(s.Account.API.Calls()), 0)
			s.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"acme","plan":"solo","offer":"monthly","success_url":"https://example.com/"}`)
			form := <-forms
			apptest.Want(t, "managed and automatic", fmt.Sprint(form["managed_payments[enabled]"], form["automatic_tax[enabled]"]), tt.form)

			s.Rewrite("/v1/prices", `"txcd_10103001"`, "null")
			apptest.Want(t, "with no tax code", fmt.Sprint(slices.Compact(s.Examine())), tt.uncoded)
			s.Rewrite("/v1/charges", `[]`, `[{"receipt_number":null},{"receipt_number":"1234-5678"}]`)
			apptest.Want(t, "after a receipt of Stripe's", fmt.Sprint(s.Examine()), tt.mailed)
		})
	}
}

func TestAWrongChoiceOfTaxStopsTheStart(t *testing.T) {
	for want, c := range map[string]config.Connection{
		`tax: use "managed_payments"`: {Tax: "managed"},
		"needs API version":           {Tax: "managed_payments", APIVersion: "2025-03-31.basil"},
	} {
		_, err := stripe.Factory().Connect(provider.Settings{Connection: c})
		apptest.WantText(t, fmt.Sprint(err), want)
	}
}
