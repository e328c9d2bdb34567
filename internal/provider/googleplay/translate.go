package googleplay

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// push is Pub/Sub's envelope. Its data is a notification, in base64.
type push struct {
	Message struct {
		ID   string `json:"messageId"`
		Data string `json:"data"`
	} `json:"message"`
}

// number is an integer that Google writes with or without quotes.
type number int64

func (n *number) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	value, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64)
	*n = number(value)
	return err
}

// time is zero for a number of milliseconds that is no date which could be stored.
func (n number) time() time.Time {
	if t := provider.Millis(int64(n)); n > 0 && t.Year() <= 9999 {
		return t
	}
	return time.Time{}
}

// notification has one of its last four fields, unless it is of a newer kind.
type notification struct {
	PackageName string `json:"packageName"`
	Time        number `json:"eventTimeMillis"`

	Subscription *mention  `json:"subscriptionNotification"`
	OneTime      *mention  `json:"oneTimeProductNotification"`
	Voided       *voided   `json:"voidedPurchaseNotification"`
	Test         *struct{} `json:"testNotification"`
}

type mention struct {
	Type  int    `json:"notificationType"`
	Token string `json:"purchaseToken"`
}

// These only name an event. Every type, known or not, causes a read.
var (
	subscriptionTypes = map[int]string{
		1: "RECOVERED", 2: "RENEWED", 3: "CANCELED", 4: "PURCHASED", 5: "ON_HOLD", 6: "IN_GRACE_PERIOD", 7: "RESTARTED",
		8: "PRICE_CHANGE_CONFIRMED", 9: "DEFERRED", 10: "PAUSED", 11: "PAUSE_SCHEDULE_CHANGED", 12: "REVOKED", 13: "EXPIRED",
		17: "ITEMS_CHANGED", 18: "CANCELLATION_SCHEDULED", 19: "PRICE_CHANGE_UPDATED", 20: "PENDING_PURCHASE_CANCELED",
		22: "PRICE_STEP_UP_CONSENT_UPDATED",
	}
	oneTimeTypes = map[int]string{1: "PURCHASED", 2: "CANCELED"}
)

func (m *mention) name(types map[int]string) string {
	return cmp.Or(types[m.Type], strconv.Itoa(m.Type))
}

func (r *receiver) Translate(d provider.Delivery) (provider.Event, error) {
	var body push
	var n notification
	err := provider.Decode(d.Body, &body)
	e := provider.Event{ID: body.Message.ID}
	if err == nil {
		err = decodeData(body.Message.Data, &n)
	}
	if err != nil {
		return e, fmt.Errorf("the notification cannot be read: %w", err)
	}
	e.Sent = n.Time.time()
	var copies []billing.Copy
	switch {
	case n.Subscription != nil:
		e.Type, copies = "SUBSCRIPTION_"+n.Subscription.name(subscriptionTypes), []billing.Copy{named(billing.Subscription, n.Subscription.Token)}
	case n.OneTime != nil:
		e.Type, copies = "ONE_TIME_PRODUCT_"+n.OneTime.name(oneTimeTypes), []billing.Copy{named(billing.Order, n.OneTime.Token)}
	case n.Voided != nil:
		e.Type = "VOIDED_PURCHASE"
		copies, err = n.Voided.notified(e.Sent)
	case n.Test != nil:
		e.Type = "TEST"
	}
	switch {
	case n.PackageName != r.packageName:
		// Several apps can share a topic, and a refusal would have Pub/Sub send it for days.
		e.Note, err = "the event is of another app than package_name names", nil
	case err != nil:
	case copies == nil:
		e.Note = provider.NoteIrrelevant
	default:
		e.Observation, err = checked(copies...)
	}
	return e, err
}

func decodeData(data string, into any) error {
	text, err := base64.StdEncoding.DecodeString(data)
	switch {
	case err != nil || data == "":
		return errors.New("message.data is missing or not base64; turn off payload unwrapping in the Pub/Sub subscription")
	case provider.TooDeep(text):
		return provider.ErrTooDeep
	}
	return provider.Decode(text, into)
}

func checked(copies ...billing.Copy) (billing.Observation, error) {
	if slices.ContainsFunc(copies, func(c billing.Copy) bool { return c.Facts.Store && !validToken(c.Handle) }) {
		return billing.Observation{}, errors.New("it has no usable purchase token")
	}
	return provider.Observe(copies...)
}

// Strip changes nothing: a notification holds no name or address.
func (*receiver) Strip(payload []byte) []byte { return payload }

var (
	pushStart = regexp.MustCompile(`^\s*\{[^{]*"message"\s*:\s*\{`)
	dataField = regexp.MustCompile(`("data"\s*:\s*)("[^"]*"?)`)
)

// unwrap decodes a push's data, and masks it whole where that cannot be done.
func unwrap(payload []byte) []byte {
	if !pushStart.Match(payload) {
		return payload
	}
	return dataField.ReplaceAllFunc(payload, func(field []byte) []byte {
		parts := dataField.FindSubmatch(field)
		var text []byte
		if json.Unmarshal(parts[2], &text) != nil || !json.Valid(text) {
			text = strconv.AppendQuote(nil, provider.Masked)
		}
		return slices.Concat(parts[1], text)
	})
}
