package paddle

import (
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

type adjustment struct {
	record
	Action        string           `json:"action"`
	TransactionID string           `json:"transaction_id"`
	CustomerID    string           `json:"customer_id"`
	Currency      string           `json:"currency_code"`
	Totals        totals           `json:"totals"`
	Items         []adjustmentItem `json:"items"`
}

type adjustmentItem struct {
	LineID string `json:"item_id"`
	Type   string `json:"type"`
	Totals totals `json:"totals"`
}

var (
	refundStatuses = provider.Statuses{
		"pending_approval": billing.Pending, "approved": billing.Succeeded, "rejected": billing.Failed, "reversed": billing.Failed,
	}
	chargebackStatuses = provider.Statuses{
		"pending_approval": billing.Open, "approved": billing.Lost, "rejected": billing.Failed, "reversed": billing.Won,
	}
	// A reversal is an adjustment of its own, and its chargeback may turn "reversed"
	// with no event.
	reversalStatuses = provider.Statuses{
		"pending_approval": billing.Open, "approved": billing.Reversal, "rejected": billing.Failed, "reversed": billing.Failed,
	}
)

func (a *adjustment) Translate(in provider.Reading) billing.Observation {
	s := billing.Observation{Customer: billing.Customer{ID: a.CustomerID}}
	c := billing.Copy{
		Ref: billing.Ref{Kind: billing.Dispute, ID: a.ID}, Version: a.version(in), Facts: billing.Facts{CustomerID: a.CustomerID, OrderID: a.TransactionID},
	}
	switch a.Action {
	case "credit", "credit_reverse":
		// A credit only lowers what is owed.
		return s
	case "refund":
		c.Kind, c.State = billing.Refund, a.state(refundStatuses)
		for _, i := range a.Items {
			c.State.Lines = append(c.State.Lines, billing.Line{ID: i.LineID, Amount: i.Totals.Total, Whole: i.Type == "full"})
		}
	// On a warning, Paddle pays the buyer back before the bank can.
	case "chargeback", "chargeback_warning":
		c.State = a.state(chargebackStatuses)
	case "chargeback_reverse", "chargeback_warning_reverse":
		c.State = a.state(reversalStatuses)
	default:
		c.State = &billing.State{Status: billing.Unknown, ProviderStatus: a.Action}
	}
	// A reversal's total is negative.
	c.State.Money = billing.Money{Amount: max(a.Totals.Total, -a.Totals.Total), Currency: strings.ToLower(a.Currency)}
	// Only a chargeback is reversed after its approval.
	c.State.Final = a.Status == "rejected" || a.Status == "reversed" || c.State.Status == billing.Succeeded
	s.Copies = []billing.Copy{c}
	return s
}
