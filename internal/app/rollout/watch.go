package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	beatEvery = 5 * time.Second
	// Patience is for how many of its own beats a process waits for another that is silent
	// or has stopped, which may be restarting. It counts beats that reached the database,
	// and not time, so that neither an outage nor a wrong clock makes the others look dead.
	Patience = 6
	// A refused catalog is checked again after this many beats, since that reads every purchase.
	recheckAfter = 60

	writeTimeout = 3 * time.Second
	adoptTimeout = 10 * time.Minute
)

// watch is what a process knows of the others.
type watch struct {
	beats     int
	others    map[string]heard
	recheckAt int
	failing   bool
}

// heard is another process's row, and the beat at which that last changed.
type heard struct {
	store.Process
	at int
}

// Run beats until ctx ends.
func (p *Process) Run(ctx context.Context) {
	tick := time.NewTicker(beatEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			if err := p.Beat(ctx); err == nil {
				p.failing = false
			} else if ctx.Err() == nil {
				p.failed(ctx, err)
			}
		}
	}
}

func (p *Process) failed(ctx context.Context, err error) {
	if !p.failing {
		p.Log.WarnContext(ctx, "the database did not take this process's sign of life, which will be tried again; check the database and its disk", "error", err)
	}
	p.failing = true
}

// Beat shows the others that this process lives, and follows a move of time. If its
// catalog is now the newest of all that live, it puts that in force.
func (p *Process) Beat(ctx context.Context) error {
	if err := p.showLife(ctx); err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, beatEvery)
	defer cancel()
	if _, err := p.DB.ReadClock(brief); err != nil {
		return err
	}
	current, err := p.Ledger.Catalog(brief)
	if err != nil {
		return err
	}
	inForce, newest := ledger.SameCatalog(current.Catalog, p.Catalog), true
	for _, other := range p.others {
		newest = newest && other.Revision <= p.first
	}
	p.settled = p.settled && inForce
	if inForce || !newest {
		p.recheckAt = 0
	}
	switch {
	case inForce && !p.settled:
		return p.settle(brief)
	case inForce && newest:
		return p.clearKept(brief)
	case !newest || p.beats < p.recheckAt:
		return nil
	}
	return p.takeOver(ctx)
}

// showLife raises this process's beats, hears the others', and deletes those that are dead.
func (p *Process) showLife(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	beat := p.beats + 1
	var others map[string]heard
	err := p.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		others = maps.Clone(p.others)
		processes, err := tx.Processes(ctx)
		for _, other := range processes {
			if last := others[other.ID]; other.ID != p.id && last.Process != other {
				others[other.ID] = heard{other, beat}
			}
		}
		for id, other := range others {
			if err == nil && beat-other.at >= Patience {
				delete(others, id)
				err = tx.DeleteProcess(ctx, id)
			}
		}
		if err != nil {
			return err
		}
		return tx.Beat(ctx, p.id, p.first)
	})
	if err == nil {
		p.beats, p.others = beat, others
		return nil
	}
	// The others may be as cut off as this one, so their time begins again.
	for id, other := range p.others {
		p.others[id] = heard{other.Process, p.beats}
	}
	return err
}

// takeOver is a start's check and publication. A crash of the newer processes looks
// just like a rollback, so a refusal leaves their catalog in force.
func (p *Process) takeOver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, adoptTimeout)
	defer cancel()
	current, published, err := p.adopt(ctx)
	if published {
		return p.settle(ctx)
	}
	refusal, refused := errors.AsType[*ledger.Refusal](err)
	if !refused {
		return err
	}
	cause := strings.Join(strings.Fields(strings.NewReplacer(":\n", ": ", "\n", "; ").Replace(refusal.Cause.Error())), " ")
	kept := store.Alert{AlertKey: keptKey, Message: fmt.Sprintf(
		"Revision %d of the catalog stays in force, although the newest file that a running process has is that of revision %d: %s.", current.ID, p.first, cause)}
	if err := p.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.RaiseAlert(ctx, kept) }); err != nil {
		return err
	}
	if p.recheckAt == 0 {
		p.Log.WarnContext(ctx, "this file's catalog cannot take the place of the one in force", "revision", current.ID, "file_revision", p.first, "cause", cause)
	}
	p.recheckAt = p.beats + recheckAfter
	return nil
}

func (p *Process) clearKept(ctx context.Context) error {
	return p.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.ClearAlert(ctx, keptKey) })
}

// Stop tells the others that this process has gone, so that a start with an older file need not wait.
func (p *Process) Stop(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := p.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.DeleteProcess(ctx, p.id) }); err != nil {
		p.Log.WarnContext(ctx, "could not record the stop, so other processes will take it for a crash", "error", err)
	}
}
