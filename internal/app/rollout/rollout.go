// Package rollout decides whose catalog is in force while processes with different
// files share a database: the newest among those that live.
//
// A catalog is as new as the first revision that had it. So a restart with an older
// file undoes no deploy, and a rollback takes effect when the last newer process has gone.
package rollout

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/diff"
	"github.com/paidup-dev/paidup/internal/store"
)

// Process is this server or program. Its methods are for one goroutine at a time.
type Process struct {
	// Catalog is that of its file.
	Catalog entitlement.Catalog
	// InForce retires and resumes what only a process whose catalog is in force may.
	InForce func(context.Context) error

	DB     *store.DB
	Ledger *ledger.Ledger
	Log    *slog.Logger

	id string
	// first is the first revision that had Catalog.
	first int64
	// accepted is the catalog from which the operator accepts a loss of access. It is
	// the one in force at the start, so the flag covers no later deploy.
	accepted *entitlement.Catalog
	// settled is set once InForce has run for the present spell in force.
	settled bool
	watch
}

// Start puts the process's catalog in force, unless a process with a newer one lives.
//
// It refuses a catalog that would unmap a purchase that now gives access, unless
// acceptLoss is set. It always refuses to change the provider or the mode of
// stored purchases.
func (p *Process) Start(ctx context.Context, acceptLoss bool) error {
	p.id, p.others = rand.Text(), map[string]heard{}
	revisions, err := p.DB.Revisions(ctx)
	if err != nil {
		return err
	}
	if acceptLoss {
		p.accepted = new(ledger.Newest(revisions).Catalog)
	}
	current, published, err := p.adopt(ctx)
	if err != nil {
		return err
	}
	// Reads must work on a full disk, so there the first sign of life may come later.
	if err := p.showLife(ctx); err != nil {
		p.failed(ctx, err)
	}
	if !published && !ledger.SameCatalog(current.Catalog, p.Catalog) {
		p.Log.WarnContext(ctx, "this file's catalog is older than another process's, and takes effect only once all such have stopped",
			"revision", current.ID, "file_revision", p.first, "would_change", edits(current, p.Catalog))
		return nil
	}
	if !published {
		p.Log.InfoContext(ctx, "catalog in force", "revision", current.ID, "changed", "nothing")
	}
	// The next beat tries again.
	if err := p.settle(ctx); err != nil {
		p.failed(ctx, err)
	}
	return nil
}

func (p *Process) settle(ctx context.Context) error {
	err := p.InForce(ctx)
	if err == nil {
		err = p.clearKept(ctx)
	}
	p.settled = err == nil
	return err
}

// adopt publishes the process's catalog, unless that is in force or a newer one lives.
// It returns the revision that it found in force.
func (p *Process) adopt(ctx context.Context) (current store.Revision, published bool, err error) {
	// If another process gets there first, judge again against what it stored.
	for !published && err == nil {
		var revisions []store.Revision
		revisions, err = p.DB.Revisions(ctx)
		if err != nil {
			break
		}
		current = ledger.Newest(revisions)
		p.first = current.ID + 1
		if i := slices.IndexFunc(revisions, func(r store.Revision) bool { return ledger.SameCatalog(r.Catalog, p.Catalog) }); i >= 0 {
			p.first = revisions[i].ID
		}
		if ledger.SameCatalog(current.Catalog, p.Catalog) {
			break
		}
		err = p.Ledger.CheckAccounts(ctx, p.Catalog)
		if err != nil {
			break
		}
		// A catalog that was never stored is newer than any, even one stored a moment ago.
		if waits, err := p.newerLives(ctx, p.DB.Queries); err != nil || waits && p.first <= current.ID {
			return current, false, err
		}
		published, err = p.publish(ctx, revisions)
	}
	return current, published, err
}

func (p *Process) newerLives(ctx context.Context, q store.Queries) (bool, error) {
	processes, err := q.Processes(ctx)
	return slices.ContainsFunc(processes, func(other store.Process) bool { return other.Revision > p.first }), err
}

func (p *Process) publish(ctx context.Context, revisions []store.Revision) (published bool, err error) {
	current := ledger.Newest(revisions)
	if p.accepted == nil || !ledger.SameCatalog(*p.accepted, current.Catalog) {
		if err := p.Ledger.CheckLoss(ctx, current.Catalog, p.Catalog); err != nil {
			return false, err
		}
	}
	lost, alerts, err := p.weigh(ctx, revisions)
	if err != nil {
		return false, err
	}
	err = p.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		published = false
		if waits, err := p.newerLives(ctx, tx.Queries); err != nil || waits {
			return err
		}
		published, err = ledger.Publish(ctx, tx, revisions, p.Catalog)
		if !published {
			return err
		}
		// With the revision, or others would take it for one whose process has gone.
		return errors.Join(tx.Beat(ctx, p.id, p.first), alerts.Apply(ctx, tx))
	})
	if err != nil || !published {
		return false, err
	}
	p.accepted = nil
	p.Log.InfoContext(ctx, "catalog in force", "revision", current.ID+1, "changed", edits(current, p.Catalog))
	lost.log(ctx, p.Log)
	return true, nil
}

// editsAtMost bounds the settings that one line of the log names.
const editsAtMost = 50

func edits(from store.Revision, to entitlement.Catalog) string {
	if from.ID == 0 {
		return "it is the first"
	}
	all := diff.Edits(from.Catalog, to)
	return listed(all[:min(len(all), editsAtMost)], len(all))
}

// listed joins the first items of a list.
func listed(first []string, total int) string {
	text := strings.Join(first, "; ")
	if more := total - len(first); more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}

var keptKey = store.AlertKey{Code: alert.CatalogKept}
