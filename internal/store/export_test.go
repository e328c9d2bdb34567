package store

import "context"

// ScanWith calls scan while a driver scans a row.
func (q Queries) ScanWith(ctx context.Context, scan func()) error {
	return q.each(ctx, func() []any { return []any{scanner(func(any) error { scan(); return nil })} }, `SELECT 1`)
}
