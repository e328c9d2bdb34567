package keyimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/usage"
)

// Request asks for the keys that a connection's provider has issued.
type Request struct {
	Connection, Actor string
	DryRun            bool
	// TrustMetadata lets a key go to a subject that only metadata or an external id names.
	TrustMetadata bool
	// Progress is told of each step, in words for people.
	Progress func(string)
}

// run is one import from a provider.
type run struct {
	Importer
	Request
	usage.Usage
	catalog *entitlement.Catalog
	result  Result
}

// Sources returns the connections whose providers issue keys.
func (im Importer) Sources() (names []string) {
	for name, c := range im.Connections {
		if c.Provider.Supported.LicenseLister != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// FromConnection brings over a provider's keys and activations, a few in each write. A repeat
// reads all again, and stores what is new.
func (im Importer) FromConnection(ctx context.Context, request Request) (Result, error) {
	lister, err := provider.Need(im.Connections[request.Connection].Provider, request.Connection, "list licence keys",
		func(c provider.Capabilities) provider.LicenseLister { return c.LicenseLister })
	if err := cmp.Or(im.Licenses.Check(), err); err != nil {
		return Result{}, err
	}
	r := &run{Importer: im, Request: request, Usage: im.Licenses.Usage, result: Result{DryRun: request.DryRun}}
	listed, err := r.read(ctx, lister)
	if err != nil {
		return Result{}, fmt.Errorf("nothing was imported: %w", err)
	}
	keys, err := r.placeAll(ctx, listed)
	if err == nil {
		err = r.store(ctx, keys)
	}
	slices.SortStableFunc(r.result.Findings, func(a, b Finding) int { return cmp.Compare(a.Code, b.Code) })
	return r.result, err
}

func (r *run) placeAll(ctx context.Context, listed []*listedKey) (keys []usage.OldKey, err error) {
	revision, err := r.Ledger.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	r.catalog = &revision.Catalog
	for i, k := range listed {
		if k.Foreign {
			r.result.Foreign++
			continue
		}
		old, err := r.place(ctx, k)
		if err != nil {
			return nil, err
		}
		if old.Subject != "" {
			keys = append(keys, old)
		}
		r.Progress(fmt.Sprintf("checked %d of %d keys", i+1, len(listed)))
	}
	if len(listed) > 0 && r.result.Foreign == len(listed) {
		return nil, errors.New("every key is of another store or of the other mode; check store_id, and that api_token was made in this connection's mode")
	}
	return keys, nil
}

// store keeps a subject's keys in one write, so that its devices arrive oldest first.
func (r *run) store(ctx context.Context, keys []usage.OldKey) error {
	slices.SortStableFunc(keys, func(a, b usage.OldKey) int { return cmp.Compare(a.Subject, b.Subject) })
	for start, end := 0, 0; start < len(keys); start = end {
		end = min(start+batchKeys, len(keys))
		for end < len(keys) && keys[end].Subject == keys[end-1].Subject {
			end++
		}
		err := r.write(ctx, keys[start:end], r.Actor, r.DryRun, &r.result.Imported)
		if err == nil && end < len(keys) {
			r.Progress(fmt.Sprintf("done with %d of %d keys", end, len(keys)))
			err = r.Sleep(ctx, rest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
