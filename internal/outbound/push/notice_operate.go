package push

import (
	"context"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/core/notice"
	"github.com/paidup-dev/paidup/internal/store"
)

// NoticeBacklog is how one target's notices stand.
type NoticeBacklog struct {
	Queued      int64           `json:"queued" doc:"Notices whose time has come, and which it has yet to take."`
	OldestAt    time.Time       `json:"oldest_at,omitzero"`
	PausedUntil time.Time       `json:"paused_until,omitzero"`
	Failures    []NoticeFailure `json:"failures" nullable:"false" doc:"The 50 notices that have failed most often."`
}

// NoticeFailure is a notice that has failed, and will be tried again while it is true.
type NoticeFailure struct {
	Type     notice.Type `json:"type"`
	About    string      `json:"about" doc:"The id of the purchase, the trial's grant or the alert."`
	Subject  string      `json:"subject,omitempty"`
	Attempts int64       `json:"attempts"`
	Error    string      `json:"error"`
	RetryAt  time.Time   `json:"retry_at"`
}

func (s Pushes) noticeBacklog(ctx context.Context, queued store.Tally) (*NoticeBacklog, error) {
	b := &NoticeBacklog{Queued: queued.Count, OldestAt: queued.Time, Failures: []NoticeFailure{}}
	state, paused, err := noticeBreaker(queued.Name).State(ctx, s.DB)
	if err != nil {
		return nil, err
	}
	if paused {
		b.PausedUntil = state.PausedUntil
	}
	failing, err := s.DB.NoticesFailing(ctx, queued.Name, 1, "", ids.DefaultPageSize)
	for _, n := range failing {
		b.Failures = append(b.Failures, NoticeFailure{
			Type: n.Type, About: n.About, Subject: n.Subject, Attempts: n.Attempts, Error: fault.Plain(n.Error),
			RetryAt: slices.MaxFunc([]time.Time{n.NextAt, b.PausedUntil}, time.Time.Compare),
		})
	}
	return b, err
}
