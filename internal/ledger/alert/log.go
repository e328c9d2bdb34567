package alert

import (
	"cmp"
	"context"
	"log/slog"
	"regexp"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// logAtOnce keeps a burst of alerts from holding up deliveries.
	logAtOnce = 200
	// ReviewEvery is how often a running process calls Review. That is no worker, since
	// finding out whether it is due is all of its cost.
	ReviewEvery = 5 * time.Second
)

// Logger is the worker that logs each alert as it opens and closes, and queues its
// notifications and notices. It goes by the table alone, so whatever raises an alert need not know of it.
type Logger struct {
	DB  *store.DB
	Log *slog.Logger
}

// Due reports whether an alert has opened or closed.
func (l Logger) Due(ctx context.Context) (bool, error) { return l.DB.AnyAlertUnlogged(ctx, l.DB.Now()) }

// Step logs some of them.
func (l Logger) Step(ctx context.Context) error {
	var opened, ended []store.Alert
	err := l.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		opened, ended, err = take(ctx, tx)
		return err
	})
	if err != nil {
		return err
	}
	for _, a := range opened {
		shown := show(a)
		l.Log.WarnContext(ctx, "alert opened", "alert", shown.ID, "code", a.Code, "connection", a.Connection, "message", a.Message, "remedy", shown.Remedy)
	}
	for _, a := range ended {
		l.Log.InfoContext(ctx, "alert closed", "alert", show(a).ID, "code", a.Code, "connection", a.Connection, "dismissed", a.DismissedBy != "")
	}
	return nil
}

func take(ctx context.Context, tx *store.Tx) (opened, ended []store.Alert, err error) {
	if err := tx.Lock(ctx, store.NotificationsLock); err != nil {
		return nil, nil, err
	}
	opened, err = tx.TakeOpenedAlerts(ctx, logAtOnce)
	for i := 0; i < len(opened) && err == nil; i++ {
		// A channel could hear of its own failure only when that is over.
		var except string
		if opened[i].Code == ChannelFailing {
			except = opened[i].About
		}
		err = tx.NotifyOpened(ctx, opened[i].ID, except)
	}
	if err != nil {
		return nil, nil, err
	}
	ended, err = tx.TakeEndedAlerts(ctx, logAtOnce)
	for i := 0; i < len(ended) && err == nil; i++ {
		err = tx.NotifyEnded(ctx, ended[i].ID)
	}
	if err == nil {
		err = queueNotices(ctx, tx, opened, ended)
	}
	byID := func(a, b store.Alert) int { return cmp.Compare(a.ID, b.ID) }
	slices.SortFunc(opened, byID)
	slices.SortFunc(ended, byID)
	return opened, ended, err
}

// Review opens and closes the alerts that follow from the inbox.
func (l Logger) Review(ctx context.Context) {
	if err := (Alerts{DB: l.DB}).review(ctx); err != nil && ctx.Err() == nil {
		l.Log.WarnContext(ctx, "could not bring the alerts up to date, and will try again", "error", err)
	}
}

var plainName = regexp.MustCompile(`^[\w-]{1,64}$`)

// Outline returns what may be said of an alert outside Paidup: its ids, its connection and
// its remedy. A message or a subject may hold a buyer's address, or a provider's words.
func Outline(a store.Alert) Alert {
	if a.Subject != "" || !plainName.MatchString(a.About) {
		a.About = "NAME"
	}
	return show(store.Alert{ID: a.ID, AlertKey: a.AlertKey, ObjectID: a.ObjectID})
}
