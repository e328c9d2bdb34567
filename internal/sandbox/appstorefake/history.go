package appstorefake

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const pageSize = 20

// keptDays holds for how long each environment keeps its notifications.
var keptDays = map[string]int{Sandbox: 30, Production: 180}

type attempt struct {
	Date   int64  `json:"attemptDate"`
	Result string `json:"sendAttemptResult"`
}

type sent struct {
	Payload  string    `json:"signedPayload"`
	Attempts []attempt `json:"sendAttempts"`
}

func attemptsOf(s books.State, n Notification) []attempt {
	attempts := []attempt{}
	for _, delivery := range s.Deliveries {
		if delivery.Event.ID != n.UUID {
			continue
		}
		result := "UNSUCCESSFUL_HTTP_RESPONSE_CODE"
		if delivery.Succeeded() {
			result = "SUCCESS"
		} else if delivery.Status == 0 {
			result = "NO_RESPONSE"
		}
		attempts = append(attempts, attempt{delivery.At.UnixMilli(), result})
	}
	return attempts
}

type historyQuery struct {
	StartDate, EndDate int64
	NotificationType   string
	TransactionID      string
	OnlyFailures       bool
}

func (q historyQuery) wants(s books.State, n Notification) bool {
	return n.SignedDate >= q.StartDate && n.SignedDate < q.EndDate &&
		(q.NotificationType == "" || q.NotificationType == n.Type) &&
		(q.TransactionID == "" || n.Transaction != nil && (q.TransactionID == n.Transaction.ID || q.TransactionID == n.Transaction.OriginalID)) &&
		(!q.OnlyFailures || !slices.ContainsFunc(attemptsOf(s, n), func(a attempt) bool { return a.Result == "SUCCESS" }))
}

// historyPage takes a token that is the place to go on from.
func (d *dialect) historyPage(s books.State, r *http.Request) any {
	var q historyQuery
	token := r.URL.Query().Get("paginationToken")
	from := books.NumberIn(token, "page-")
	switch {
	case r.Body == nil || json.NewDecoder(r.Body).Decode(&q) != nil:
		return failure{4000000, "Bad request."}
	case q.StartDate <= 0:
		return failure{4000015, "Invalid start date."}
	case q.EndDate <= 0:
		return failure{4000016, "Invalid end date."}
	case q.StartDate < s.Now.AddDate(0, 0, -keptDays[d.environment]).UnixMilli():
		return failure{4000012, "The start date is too far in the past."}
	case q.StartDate >= q.EndDate:
		return failure{4000013, "The start date is not before the end date."}
	case token != "" && (from < 1 || from > len(d.history)):
		return failure{4000014, "Invalid pagination token."}
	}
	page := struct {
		History []sent `json:"notificationHistory"`
		HasMore bool   `json:"hasMore"`
		Token   string `json:"paginationToken,omitempty"`
	}{History: []sent{}}
	for i, n := range d.history[from:] {
		if !q.wants(s, n) {
			continue
		}
		if len(page.History) == pageSize {
			page.HasMore, page.Token = true, books.ID("page-", from+i)
			break
		}
		page.History = append(page.History, sent{usual().Payload(n), attemptsOf(s, n)})
	}
	return page
}

func (d *dialect) sendTest(desk *books.Desk) any {
	if desk.Endpoints[0].URL == "" {
		return failure{4040007, "No App Store Server Notification URL was found for this environment."}
	}
	n := d.envelope(desk.Now)
	n.Type, n.UUID = "TEST", d.uuid("test", n.SignedDate, len(d.history))
	d.notify(n, desk.Send)
	return struct {
		Token string `json:"testNotificationToken"`
	}{testToken(n)}
}

func testToken(n Notification) string { return n.UUID + "_" + strconv.FormatInt(n.SignedDate, 10) }

// testStatus knows nothing of a test until somebody has tried to deliver it.
func (d *dialect) testStatus(s books.State, token string) any {
	for _, n := range slices.Backward(d.history) {
		if n.Type != "TEST" || testToken(n) != token {
			continue
		}
		if attempts := attemptsOf(s, n); len(attempts) > 0 {
			return sent{usual().Payload(n), attempts}
		}
	}
	return failure{4040008, "The test notification has expired, or its status is not available yet."}
}
