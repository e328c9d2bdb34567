package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Queries are the reads that work the same in a transaction and outside one.
type Queries struct{ q querier }

func (q Queries) exec(ctx context.Context, query string, args ...any) error {
	_, err := q.q.ExecContext(ctx, query, args...)
	return err
}

// count runs a statement and returns how many rows it changed.
func (q Queries) count(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := q.q.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// fields lists where the columns of one row go.
type fields[T any] func(*T) []any

// value is the fields of a query with one column.
func value[T any](v *T) []any { return []any{orZero(v)} }

func one[T any](ctx context.Context, q Queries, into fields[T], query string, args ...any) (T, error) {
	var row T
	err := q.q.QueryRowContext(ctx, query, args...).Scan(into(&row)...)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	return row, err
}

// optional is one, with the zero value where there is no row.
func optional[T any](ctx context.Context, q Queries, into fields[T], query string, args ...any) (T, error) {
	row, err := one(ctx, q, into, query, args...)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return row, err
}

func many[T any](ctx context.Context, q Queries, into fields[T], query string, args ...any) ([]T, error) {
	rows, err := q.q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(into(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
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

func (s scanner) Scan(src any) error { return s(src) }

// orZero reads what null stored.
func orZero[T any](v *T) sql.Scanner {
	return scanner(func(src any) error {
		var n sql.Null[T]
		err := n.Scan(src)
		*v = n.V
		return err
	})
}

// timeOf reads what micros stored.
func timeOf(t *time.Time) sql.Scanner {
	return scanner(func(src any) error {
		var n sql.Null[int64]
		err := n.Scan(src)
		if n.Valid {
			*t = time.UnixMicro(n.V).UTC()
		}
		return err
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
