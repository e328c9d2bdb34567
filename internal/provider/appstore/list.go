package appstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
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
	span := fmt.Sprintf(`{"startDate":%d,"endDate":%d}`, scope.From(historyKept[c.own()]).UnixMilli(), scope.Began.UnixMilli())
	return []provider.Listing{{Kind: provider.Events, Filter: span}, {Kind: billing.Subscription, Running: true}}
}

func (c *client) List(ctx context.Context, l provider.Listing, cursor string) (page provider.Page, err error) {
	if l.Single() {
		return provider.ListOne(ctx, l, c, nil)
	}
	request := provider.Request{Resource: "notifications", Method: http.MethodPost, Path: "/inApps/v1/notifications/history", Body: json.RawMessage(l.Filter)}
	if cursor != "" {
		request.Query = url.Values{"paginationToken": {cursor}}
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
		page.Next = answer.Next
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
