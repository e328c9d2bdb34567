package emulator

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/webhook"
)

// maxAdvance bounds the renewals, and so the webhooks, of one move.
const maxAdvance = 3660 * 24 * time.Hour

// A clock runs ahead of the real one by all that time was moved on.
type clock struct {
	ahead atomic.Int64
	// moving is held for a whole Advance.
	moving sync.Mutex
}

func (c *clock) offset() time.Duration { return time.Duration(c.ahead.Load()) }
func (c *clock) now() time.Time        { return time.Now().Add(c.offset()) }

// reach is called by one goroutine at a time, and never sets the clock back.
func (c *clock) reach(ahead time.Duration) { c.ahead.Store(int64(max(ahead, c.offset()))) }

// Advance moves time on, here and at Paidup. It stops wherever something falls due, so
// that each renewal and end has its own date.
func (e *Emulator) Advance(ctx context.Context, by time.Duration) (Outcome, error) {
	if by <= 0 || by > maxAdvance {
		return Outcome{}, invalid(`advance by more than nothing and at most ten years, such as "31d"`)
	}
	e.clock.moving.Lock()
	defer e.clock.moving.Unlock()
	// Paidup keeps whole milliseconds.
	const grain = time.Millisecond
	for target := (e.clock.offset() + by + grain - 1).Truncate(grain); e.clock.offset() < target; e.Flush(ctx) {
		step := target
		for _, a := range e.accounts {
			if due := a.NextDue(); !due.IsZero() {
				step = min(step, time.Until(due).Truncate(grain)+grain)
			}
		}
		if err := e.outbox.moveTo(ctx, step); err != nil {
			return Outcome{}, err
		}
	}
	for _, a := range e.accounts {
		a.used.Store(e.clock.now().Unix())
	}
	return e.outcome(ctx), nil
}

// moveTo moves Paidup first, which would otherwise not believe the next dates. If Paidup
// does not answer, it is told before the next webhook.
func (o *outbox) moveTo(ctx context.Context, ahead time.Duration) error {
	o.sending.Lock()
	defer o.sending.Unlock()
	if err := o.tellTime(ctx, ahead); fault.CodeOf(err) != "" {
		return err
	}
	o.clock.reach(ahead)
	return nil
}

type movedTime struct {
	AheadMS int64 `json:"ahead_ms"`
}

// tellTime returns a fault if Paidup refuses, and another error if it should be told again.
func (o *outbox) tellTime(ctx context.Context, ahead time.Duration) (err error) {
	defer func() { o.untold = err != nil && fault.CodeOf(err) == "" }()
	a, body := o.accounts[0], books.JSON(movedTime{ahead.Milliseconds()})
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, a.WebhookURL, bytes.NewReader(body))
	if err == nil {
		r.URL = r.URL.JoinPath("clock")
		r.Header, err = webhook.Sign(webhook.Polar(), webhook.Message{ID: rand.Text(), Time: time.Now(), Body: body}, a.clockSecret)
	}
	if err != nil {
		return err
	}
	response, err := o.client.Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct {
		movedTime
		problem
	}
	// An answer that is not Paidup's leaves both empty.
	_ = json.NewDecoder(io.LimitReader(response.Body, maxBodyBytes)).Decode(&answer)
	switch {
	case answer.AheadMS > 0:
		o.clock.reach(time.Duration(answer.AheadMS) * time.Millisecond)
	case answer.Code == "clock_not_movable" || answer.Code == "invalid_request":
		return fault.New(fault.Conflict, answer.Code, "Paidup refuses: %s", answer.Detail)
	case response.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("the move of time was answered %d", response.StatusCode)
	default:
		o.log.Warn("the receiver of webhooks did not move its clock", "url", r.URL.String(), "status", response.StatusCode)
	}
	return nil
}
