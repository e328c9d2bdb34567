package keyimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

var columns = sheet.Columns{Required: []string{"key"}, Optional: []string{"subject", "purchase", "device", "label", "revoked"}}

// FromFile adds the keys in a spreadsheet's CSV, all or none. A key has a row for each of its devices.
func (im Importer) FromFile(ctx context.Context, r io.Reader, actor string, dryRun bool) (Result, error) {
	if err := im.Licenses.Check(); err != nil {
		return Result{}, err
	}
	revision, err := im.Licenses.Usage.Ledger.Catalog(ctx)
	if err != nil {
		return Result{}, err
	}
	f := keyFile{Usage: im.Licenses.Usage, catalog: &revision.Catalog, first: map[string]firstRow{}}
	file, err := sheet.ReadAll(r, columns, func(cells sheet.Row) []error {
		errs := f.take(ctx, cells)
		for i, err := range errs {
			errs[i] = sheet.Unquoted(err)
		}
		return errs
	})
	if file != nil && !file.Has("subject") && !file.Has("purchase") {
		err = errors.New("the header has no column named subject or purchase; add one, to say whose each key is")
	}
	if err := cmp.Or(f.failure, err); err != nil {
		return Result{}, fmt.Errorf("nothing was imported: %w", err)
	}
	done := Result{DryRun: dryRun, IgnoredColumns: file.Others()}
	err = im.write(ctx, f.keys, actor, dryRun, &done.Imported)
	return done, err
}

// keyFile gathers the rows of a file.
type keyFile struct {
	usage.Usage
	catalog *entitlement.Catalog
	keys    []usage.OldKey
	// first is by the plain key.
	first map[string]firstRow
	// failure is the database's, and no row's fault.
	failure error
}

type firstRow struct{ line, place int }

// take returns what is wrong with a row.
func (f *keyFile) take(ctx context.Context, cells sheet.Row) []error {
	k := usage.OldKey{Reason: "imported from a file"}
	var badKey, badRevoked, badDevice error
	k.Key, badKey = keyIn(cells)
	k.Revoked, badRevoked = cells.Yes("revoked")
	k.Devices, badDevice = devicesIn(cells, k.Key)
	errs := []error{badKey, f.findOwner(ctx, cells, &k), badDevice, badRevoked}
	if cmp.Or(errs...) != nil || f.failure != nil {
		return errs
	}
	return []error{cells.Problem("key", f.add(ctx, cells.Line, k))}
}

func keyIn(cells sheet.Row) (usage.Key, error) {
	text, err := cells.Secret("key")
	if err == nil && text == "" {
		err = cells.Problem("key", errors.New("fill it in, also on a row that only adds a device"))
	}
	if err := cmp.Or(err, cells.Problem("key", checkKey(usage.Key(text)))); err != nil {
		return "", err
	}
	return usage.Key(text), nil
}

// idIn returns a subject or a device, whose ids follow one rule.
func idIn(cells sheet.Row, column string, key usage.Key) (string, error) {
	if holds(cells.Text(column), key) {
		return "", cells.Problem(column, errHoldsKey)
	}
	return cells.Subject(column)
}

func devicesIn(cells sheet.Row, key usage.Key) ([]store.Holder, error) {
	switch {
	case cells.Text("device") != "":
	case cells.Text("label") != "":
		return nil, cells.Problem("device", errors.New("the row has a label; fill in the device's id, or remove the label"))
	default:
		return nil, nil
	}
	id, err := idIn(cells, "device", key)
	return []store.Holder{{ID: id, Label: label(cells.Text("label"), key)}}, cmp.Or(cells.Problem("device", usage.CheckDevice(cells.Text("device"))), err)
}

func (f *keyFile) findOwner(ctx context.Context, cells sheet.Row, k *usage.OldKey) (err error) {
	named := cells.Text("subject")
	switch {
	case cells.Text("purchase") == "" && named == "":
		return &sheet.Problem{Line: cells.Line, Cause: errors.New("the row has neither a subject nor a purchase; fill in one")}
	case cells.Text("purchase") == "":
		k.Subject, err = idIn(cells, "subject", k.Key)
		return err
	}
	o, err := f.purchase(ctx, cells.Text("purchase"))
	if err != nil {
		return cells.Problem("purchase", err)
	}
	k.Purchase, k.Follows = o.ID, true
	k.Subject, _ = ledger.OwnerOf(f.catalog, &o, billing.Customer{})
	if named != "" && named != k.Subject {
		return cells.Problem("subject", fmt.Errorf("%s belongs to another subject; empty this cell, or assign the purchase first", ids.Purchase.Format(o.ID)))
	}
	return nil
}

// purchase returns a licensed purchase.
func (f *keyFile) purchase(ctx context.Context, id string) (o store.Object, err error) {
	p, err := f.Ledger.Purchase(ctx, id)
	if refused, ok := errors.AsType[*fault.Error](err); ok {
		if refused.Class == fault.NotFound {
			// Its own message would quote the cell.
			err = errors.New("there is no such purchase; use Paidup's id or the provider's, and reconcile if Paidup has not heard of it")
		}
		return o, err
	}
	if err == nil {
		row, _ := ids.Purchase.Parse(p.ID)
		o, err = f.DB.ObjectByID(ctx, row)
	}
	f.failure = cmp.Or(f.failure, err)
	if err == nil && !ledger.Licensed(f.catalog, &o) {
		err = fmt.Errorf("%s is not for a plan with license = true; empty this cell, and name its subject instead", p.ID)
	}
	return o, err
}

// add takes a good row, unless an earlier one or the database says otherwise of its key.
func (f *keyFile) add(ctx context.Context, line int, k usage.OldKey) error {
	if first, ok := f.first[k.Key.Plain()]; ok {
		earlier := &f.keys[first.place]
		switch {
		case earlier.Subject != k.Subject || earlier.Purchase != k.Purchase:
			return fmt.Errorf("line %d gives it to another subject or purchase; a key has one owner, so change or remove one of the two", first.line)
		case earlier.Revoked != k.Revoked:
			return fmt.Errorf("line %d differs on whether it is revoked; write the same in each of a key's rows", first.line)
		}
		earlier.Devices = append(earlier.Devices, k.Devices...)
		return nil
	}
	stored, err := f.DB.LicenseKeyByHash(ctx, k.Key.Hash())
	f.failure = cmp.Or(f.failure, err)
	if stored.ID != 0 && stored.Subject != k.Subject {
		return fmt.Errorf("it is already another subject's, as %s; remove the row, and issue this subject a new key", ids.LicenseKey.Format(stored.ID))
	}
	f.first[k.Key.Plain()] = firstRow{line, len(f.keys)}
	f.keys = append(f.keys, k)
	return nil
}
