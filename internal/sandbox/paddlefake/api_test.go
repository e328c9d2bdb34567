package paddlefake_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
)

func TestItRefusesWhatPaddleRefuses(t *testing.T) {
	a := paddlefake.Account(books.Options{})
	id, err := a.Sell(books.One("acme", books.Monthly, 5))
	if err != nil {
		t.Fatal(err)
	}
	bearer, sale := "bearer "+a.Setup().Token, a.State().Payments[0]
	// A request is a method, a path and a body, with spaces between.
	check := func(authorization, request, want string) {
		parts := append(strings.Fields(request), "")
		r, w := httptest.NewRequestWithContext(t.Context(), parts[0], parts[1], strings.NewReader(parts[2])), httptest.NewRecorder()
		r.Header.Set("Authorization", authorization)
		a.ServeHTTP(w, r)
		var answer struct {
			Error struct{ Code, Detail string }
		}
		err := json.Unmarshal(w.Body.Bytes(), &answer)
		got := strings.TrimSpace(fmt.Sprint(w.Code, " ", answer.Error.Code))
		if err != nil || got != want || w.Code >= http.StatusBadRequest && answer.Error.Detail == "" {
			t.Errorf("%.200s\nwas answered %d %s, want %s", request, w.Code, w.Body, want)
		}
	}
	check("", "GET /prices", "403 authentication_missing")
	check(a.Setup().Token, "GET /prices", "403 authentication_malformed")
	check("Bearer another", "GET /prices", "403 invalid_token")

	// The prices are numbered as in books.Products.
	const monthly, yearly = `{"price_id":"pri_00000001","quantity":6}`, `{"price_id":"pri_00000002","quantity":6}`
	subscription := " /subscriptions/" + id
	update := func(mode, items string) string {
		return fmt.Sprintf(`PATCH%s {"proration_billing_mode":%q,"items":[%s]}`, subscription, mode, items)
	}
	portal := func(n int) string {
		return fmt.Sprintf(`POST /customers/%s/portal-sessions {"subscription_ids":[%s%q]}`, sale.Customer.ID, strings.Repeat(`"`+id+`",`, n-1), id)
	}
	for _, tt := range [][2]string{
		{"GET /prices?per_page=0", "400 invalid_field"},
		{"DELETE" + subscription, "404 invalid_url"},
		{portal(25), "201"},
		{portal(26), "400 invalid_field"},
		{`POST /customers {"email":"` + sale.Customer.Email + `"}`, "409 customer_already_exists"},
		{`POST /notification-settings {"description":"a","type":"url","destination":"here","subscribed_events":["a"]}`, "400 invalid_field"},

		{`POST /transactions {"items":[` + monthly + `,{"price_id":"pri_00000003","quantity":1}]}`, "201"},
		{`POST /transactions {"items":[` + monthly + "," + yearly + `]}`, "400 transaction_price_different_billing_cycle"},
		{`POST /transactions {"items":[` + monthly + `],"discount_id":"dsc_gone"}`, "400 transaction_discount_not_found"},
		{`POST /transactions {"items":[` + monthly + `],"success_url":"https://shop.example.com"}`, "400 invalid_field"},
		{`PATCH /transactions/` + sale.ID + ` {"custom_data":{}}`, "400 transaction_immutable"},
		{`PATCH /transactions/txn_gone {"custom_data":{}}`, "404 not_found"},

		{update("", monthly), "400 subscription_items_update_missing_proration_billing_mode"},
		{update("later", monthly), "400 invalid_field"},
		{update("do_not_bill", ""), "400 subscription_all_items_removed"},
		{update("do_not_bill", strings.Repeat(monthly+",", 100)+monthly), "400 invalid_field"},
		{update("do_not_bill", monthly+","+monthly), "400 subscription_duplicate_price_ids"},
		{update("do_not_bill", monthly+","+yearly), "400 subscription_new_items_not_valid"},
		{"PATCH" + subscription + ` {"scheduled_change":{"action":"cancel"}}`, "400 subscription_scheduled_change_invalid_update"},

		{"POST" + subscription + "/cancel", "200"},
		// A preview of an undo undoes nothing.
		{"PATCH" + subscription + `/preview {"scheduled_change":null}`, "200"},
		{"POST" + subscription + "/cancel", "400 subscription_locked_pending_changes"},
		{"POST" + subscription + `/cancel {"effective_from":"immediately"}`, "200"},
		{"PATCH" + subscription + ` {"scheduled_change":null}`, "400 subscription_update_when_canceled"},
	} {
		check(bearer, tt[0], tt[1])
	}
}
