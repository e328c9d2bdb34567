package rollout

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/diff"
	"github.com/paidup-dev/paidup/internal/store"
)

// The log and the alert name this many of the subjects who lose.
const (
	loggedAtMost  = 100
	alertedAtMost = 5
)

// losses are the subjects from whom an edit takes features.
type losses struct {
	count int
	first []loss
}

type loss struct{ subject, what string }

func (p *Process) losses(ctx context.Context, before entitlement.Catalog) (l losses, err error) {
	view := &store.View{Queries: p.DB.Queries, Now: p.DB.Now()}
	err = diff.Losses(ctx, view, before, p.Catalog, func(subject string, lost []diff.Item) {
		l.count++
		if l.count > loggedAtMost {
			return
		}
		var what []string
		for _, item := range lost {
			what = append(what, fmt.Sprintf("%s from %s to %s", item.Name(), item.Before, item.After))
		}
		l.first = append(l.first, loss{subject, strings.Join(what, ", ")})
	})
	return l, err
}

// weigh finds who would lose features to the process's catalog, and what that means for the
// alerts. Each is about the revision before its loss, and clears when all that gave is back.
func (p *Process) weigh(ctx context.Context, revisions []store.Revision) (lost losses, u alert.Update, err error) {
	standing, err := p.DB.ConnectionAlerts(ctx)
	if err != nil {
		return lost, u, err
	}
	for i, before := range revisions {
		key := store.AlertKey{Code: alert.FeaturesLost, About: strconv.FormatInt(before.ID, 10)}
		inForce := i == len(revisions)-1
		if !inForce && !slices.ContainsFunc(standing, func(a store.Alert) bool { return a.AlertKey == key && a.ClosedAt.IsZero() }) {
			continue
		}
		lost, err = p.losses(ctx, before.Catalog)
		if err != nil {
			return lost, u, err
		}
		if lost.count == 0 {
			u.Clear = append(u.Clear, key)
		} else if inForce {
			u.Raise = append(u.Raise, store.Alert{AlertKey: key, Message: lost.message(before.ID + 1)})
		}
	}
	return lost, u, nil
}

func (l losses) message(revision int64) string {
	var named []string
	for _, one := range l.first[:min(len(l.first), alertedAtMost)] {
		named = append(named, fmt.Sprintf("%q (%s)", one.subject, one.what))
	}
	return fmt.Sprintf("Revision %d of the catalog took features from %d of the subjects who have a purchase or a grant: %s.",
		revision, l.count, listed(named, l.count))
}

func (l losses) log(ctx context.Context, log *slog.Logger) {
	for _, one := range l.first {
		log.WarnContext(ctx, "the catalog takes features from a subject", "subject", one.subject, "loses", one.what)
	}
	if more := l.count - len(l.first); more > 0 {
		log.WarnContext(ctx, "the catalog takes features from more subjects, whom the feed shows", "more", more)
	}
}
