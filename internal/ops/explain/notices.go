package explain

import (
	"context"
	"fmt"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/core/notice"
	"github.com/paidup-dev/paidup/internal/store"
)

// NoticeAccount is a notice to one target, in a sentence.
type NoticeAccount struct {
	Type   notice.Type `json:"type"`
	About  string      `json:"about" doc:"The id of the purchase, the trial's grant or the alert."`
	Target string      `json:"target"`
	State  string      `json:"state" enum:"planned,queued,failing,sent,dropped"`
	Text   string      `json:"text"`
}

func (x Explainer) notices(ctx context.Context, subject string) (accounts []NoticeAccount, err error) {
	if subject == "" {
		return nil, nil
	}
	stored, err := x.DB.NoticesOfSubject(ctx, subject, ids.DefaultPageSize)
	for _, n := range slices.Backward(stored) {
		state, text := x.fateOf(n)
		accounts = append(accounts, NoticeAccount{
			Type: n.Type, About: n.About, Target: n.Target, State: state, Text: fmt.Sprintf("%s of %s, to %s: %s.", n.Type, n.About, n.Target, text),
		})
	}
	return accounts, err
}

func (x Explainer) fateOf(n store.Notice) (state, text string) {
	switch {
	case !n.SentAt.IsZero():
		return "sent", "sent on " + when(n.SentAt)
	case n.Withdrawn:
		return "dropped", "dropped, since it was no longer true or no longer asked for"
	case n.NextAt.IsZero():
		return "dropped", "dropped, since the target was still failing after a week"
	case n.Attempts > 0:
		return "failing", fmt.Sprintf("failed %s, since %s", count(int(n.Attempts), "time"), fault.Plain(n.Error))
	case n.DueAt.After(x.DB.Now()):
		return "planned", "planned for " + when(n.DueAt)
	}
	return "queued", "queued since " + when(n.DueAt)
}
