package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
)

// querier runs statements.
type querier interface {
	// exec may hold a statement back until a later one's result is needed, and that
	// one then returns its error.
	exec(ctx context.Context, query string, args ...any) error
	// count returns how many rows a statement changed.
	count(ctx context.Context, query string, args ...any) (int64, error)
	// each scans every row into what next returns.
	each(ctx context.Context, next func() []any, query string, args ...any) error
}

// writer is a querier in a write transaction.
type writer interface {
	querier
	// insert returns the new row's id, or zero where a conflict made it do nothing.
	insert(ctx context.Context, query string, args ...any) (int64, error)
	// lock takes locks, whose names are sorted, until the transaction ends.
	lock(ctx context.Context, keys []string) error
}

// Queries are the reads that work the same in a transaction and outside one.
type Queries struct{ querier }

// sqlRunner is a pool, a connection or a transaction of database/sql.
type sqlRunner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

type sqlQuerier struct{ sqlRunner }

func on(r sqlRunner) Queries { return Queries{sqlQuerier{r}} }

func (q sqlQuerier) exec(ctx context.Context, query string, args ...any) error {
	_, err := q.ExecContext(ctx, query, args...)
	return err
}

func (q sqlQuerier) count(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := q.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (q sqlQuerier) each(ctx context.Context, next func() []any, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(next()...); err != nil {
			return err
		}
	}
	return rows.Err()
}

// fields lists where the columns of one row go.
type fields[T any] func(*T) []any

// value is the fields of a query with one column.
func value[T any](v *T) []any { return []any{orZero(v)} }

func one[T any](ctx context.Context, q Queries, into fields[T], query string, args ...any) (row T, err error) {
	rows, err := many(ctx, q, into, query, args...)
	if err != nil || len(rows) == 0 {
		return row, cmp.Or(err, ErrNotFound)
	}
	return rows[0], nil
}

// optional is one, with the zero value where there is no row.
func optional[T any](ctx context.Context, q Queries, into fields[T], query string, args ...any) (T, error) {
	row, err := one(ctx, q, into, query, args...)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return row, err
}

func many[T any](ctx context.Context, q Queries, into fields[T], query string, args ...any) (all []T, err error) {
	err = q.each(ctx, func() []any {
		all = append(all, *new(T))
		return into(&all[len(all)-1])
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// null stores a zero value as NULL, which keeps it out of partial indexes.
func null[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

// micros stores a time, and the zero time as NULL.
func micros(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}

// prose stores free text, such as a buyer's name or an error. PostgreSQL refuses
// NUL and broken UTF-8, and neither is worth losing an event for.
func prose(s string) any {
	return null(strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD"))
}

type scanner func(src any) error

// Scan keeps a panic from the drivers: database/sql would leave the rows locked for
// good, and a pipeline scans outside the write that would recover.
func (s scanner) Scan(src any) (err error) {
	defer survive(&err)
	return s(src)
}

// orZero reads what null stored.
func orZero[T any](v *T) sql.Scanner {
	return scanner(func(src any) error {
		var same bool
		// The driver may use its bytes again, so those take the way that copies.
		_, borrowed := src.([]byte)
		*v, same = src.(T)
		if same && !borrowed || src == nil {
			return nil
		}
		var n sql.Null[T]
		err := n.Scan(src)
		*v = n.V
		return err
	})
}

// timeOf reads what micros stored.
func timeOf(t *time.Time) sql.Scanner {
	return scanner(func(src any) error {
		if n, ok := src.(int64); ok {
			*t = time.UnixMicro(n).UTC()
		} else if src != nil {
			return fmt.Errorf("a time is stored as %T", src)
		}
		return nil
	})
}

func jsonOf(v any) sql.Scanner {
	return scanner(func(src any) error {
		var text []byte
		if err := orZero(&text).Scan(src); err != nil || text == nil {
			return err
		}
		return json.Unmarshal(text, v)
	})
}

// walk yields the rows of each page, until one is empty. The first page follows the zero row.
func walk[T any](pageAfter func(last T) ([]T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var last T
		for {
			page, err := pageAfter(last)
			if err != nil {
				yield(last, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
			for _, last = range page {
				if !yield(last, nil) {
					return
				}
			}
		}
	}
}
