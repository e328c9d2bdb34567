package appstore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// historyKept is a day less than Apple keeps its notifications. It refuses a start that is
// older, and every page repeats the start, however long the run has taken.
var historyKept = map[string]time.Duration{production: 179 * 24 * time.Hour, sandbox: 29 * 24 * time.Hour}

// Listings has no list of purchases to go by. It asks for all notifications, and not only those that
// failed: a database that was restored has lost some that it had acknowledged.
func (c *client) Listings(scope provider.Scope) []provider.Listing {
	if scope.Subject != "" {
		return scope.Singly()
	}
	start := strconv.FormatInt(scope.From(historyKept[c.own()]).UnixMilli(), 10)
	return []provider.Listing{{Kind: provider.Events, Filter: start}, {Kind: billing.Subscription, Running: true}}
}

func (c *client) List(ctx context.Context, l provider.Listing, cursor string) (page provider.Page, err error) {
	if l.Single() {
		return provider.ListOne(ctx, l, c, nil)
	}
	// Every page repeats the first one's end, which may be long after the run began.
	end, token, _ := strings.Cut(cmp.Or(cursor, strconv.FormatInt(c.records.Now().UnixMilli(), 10)), " ")
	request := provider.Request{
		Resource: "notifications", Method: http.MethodPost, Path: "/inApps/v1/notifications/history",
		Body: map[string]json.Number{"startDate": json.Number(l.Filter), "endDate": json.Number(end)},
	}
	if token != "" {
		request.Query = url.Values{"paginationToken": {token}}
	}
	var answer struct {
		History []envelope `json:"notificationHistory"`
		Next    string     `json:"paginationToken"`
		More    *bool      `json:"hasMore"`
	}
	err = c.apis[c.own()].Do(ctx, request, func(body []byte) error {
		err := provider.Decode(body, &answer)
		if err == nil && (answer.More == nil || *answer.More && answer.Next == "") {
			err = errors.New("it does not say whether more follows, or after what")
		}
		return err
	})
	if err != nil {
		return page, err
	}
	if *answer.More {
		page.Next = end + " " + answer.Next
	}
	for _, sent := range answer.History {
		page.Rows = append(page.Rows, rowOf(sent))
	}
	return page, nil
}

func rowOf(sent envelope) provider.Row {
	var n notification
	// The inbox says what is wrong with it.
	if decode(sent.SignedPayload, &n) != nil || !provider.ValidID(n.UUID) {
		n.UUID = ""
	}
	body, err := json.Marshal(sent)
	return provider.Row{ID: n.UUID, Delivery: &provider.Delivery{Body: body}, Err: err}
}
