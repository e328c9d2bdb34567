package explain

import (
	"context"
	"fmt"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// KeyMailAccount is the mail of a licence key, in a sentence.
type KeyMailAccount struct {
	ID    string             `json:"id" doc:"Its id among the receipts."`
	State store.ReceiptState `json:"state" enum:"queued,sending,sent,unknown,refused,skipped"`
	Text  string             `json:"text"`
}

func (x Explainer) keyMails(ctx context.Context, subject string) (accounts []KeyMailAccount, err error) {
	stored, err := x.DB.KeyMailsOfSubject(ctx, subject, ids.DefaultPageSize)
	for _, m := range slices.Backward(stored) {
		what := "The key"
		if m.Request > 0 {
			what = "A replacement key"
		}
		accounts = append(accounts, KeyMailAccount{
			ID: ids.Receipt.Format(m.ID), State: m.State, Text: fmt.Sprintf("%s for %s %s.", what, ids.Purchase.Format(m.ObjectID), fateOfMail(m)),
		})
	}
	return accounts, err
}

func fateOfMail(m store.Receipt) string {
	switch m.State {
	case store.Sent:
		return "was mailed on " + when(m.SentAt)
	case store.Unknown:
		return "may or may not have been mailed: " + fault.Plain(m.Error)
	case store.Refused, store.Skipped:
		return "was not mailed: " + fault.Plain(m.Error)
	}
	return "has waited to be mailed since " + when(m.CreatedAt)
}
