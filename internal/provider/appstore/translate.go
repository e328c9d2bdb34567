package appstore

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/paidup-dev/paidup/internal/provider"
)

type envelope struct {
	SignedPayload string `json:"signedPayload"`
}

// notification has one of its last four fields.
type notification struct {
	signing
	Type    string `json:"notificationType"`
	Subtype string `json:"subtype"`
	UUID    string `json:"notificationUUID"`

	Data struct {
		origin
		purchase
	} `json:"data"`
	Summary  origin `json:"summary"`
	AppData  origin `json:"appData"`
	External struct {
		origin
		ID string `json:"externalPurchaseId"`
	} `json:"externalPurchaseToken"`
}

func (n *notification) origin() origin {
	external := n.External.origin
	external.Environment = production
	if strings.HasPrefix(n.External.ID, "SANDBOX") {
		external.Environment = sandbox
	}
	return cmp.Or(n.Data.origin, n.Summary, n.AppData, external)
}

// Translate goes by the state that a notification shows and not by its type, so a new type needs no upgrade.
func (r *receiver) Translate(d provider.Delivery) (provider.Event, error) {
	var body envelope
	var n notification
	err := provider.Decode(d.Body, &body)
	if err == nil {
		err = decode(body.SignedPayload, &n)
	}
	if err != nil {
		return provider.Event{}, fmt.Errorf("the notification cannot be read: %w", err)
	}
	e := provider.Event{ID: n.UUID, Type: strings.TrimSuffix(n.Type+"."+n.Subtype, "."), Sent: n.signedAt()}
	switch {
	case n.Data.SignedTransaction == "":
		e.Note = provider.NoteIrrelevant
		return e, nil
	case !r.live && n.Data.Environment == production:
		e.Note = provider.NoteOtherMode(false)
		return e, nil
	}
	s, err := r.snapshot(n.Data.purchase, e.Sent)
	if err != nil {
		return e, err
	}
	copies := s.notified(n.Type == "REFUND_REVERSED")
	copies[0].Version = e.Sent
	e.Observation, err = provider.Observe(copies...)
	if err == nil && e.Sent.IsZero() {
		return provider.Event{ID: e.ID, Type: e.Type}, errors.New("the notification has no signedDate")
	}
	return e, err
}

// Strip changes nothing: Apple tells no name or address.
func (*receiver) Strip(payload []byte) []byte { return payload }
