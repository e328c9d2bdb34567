package store

import (
	"context"
	"database/sql"
	"sync"
)

// statements prepares each query once. SQLite's driver keeps no such cache, and
// parsing costs more than most of our statements do.
type statements struct {
	db       *sql.DB
	prepared sync.Map // query → *sql.Stmt
	// wanted holds the queries first seen in a transaction. That transaction has
	// the pool's only connection, so they are prepared after it.
	wanted []string
}

// get returns nil where the query does not compile; running it unprepared then
// reports why.
func (s *statements) get(ctx context.Context, query string) *sql.Stmt {
	if stmt, ok := s.prepared.Load(query); ok {
		return stmt.(*sql.Stmt)
	}
	stmt, err := s.db.PrepareContext(ctx, query)
	if err != nil {
		return nil
	}
	if first, raced := s.prepared.LoadOrStore(query, stmt); raced {
		stmt.Close()
		return first.(*sql.Stmt)
	}
	return stmt
}

func (s *statements) prepareWanted() {
	for _, query := range s.wanted {
		s.get(context.Background(), query)
	}
	s.wanted = s.wanted[:0]
}

func (s *statements) pooled() querier { return preparedQuerier{s.db, s.get} }

func (s *statements) in(tx *sql.Tx) querier {
	return preparedQuerier{tx, func(ctx context.Context, query string) *sql.Stmt {
		if stmt, ok := s.prepared.Load(query); ok {
			return tx.StmtContext(ctx, stmt.(*sql.Stmt))
		}
		s.wanted = append(s.wanted, query)
		return nil
	}}
}

type preparedQuerier struct {
	plain querier
	find  func(ctx context.Context, query string) *sql.Stmt
}

func (p preparedQuerier) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if stmt := p.find(ctx, query); stmt != nil {
		return stmt.ExecContext(ctx, args...)
	}
	return p.plain.ExecContext(ctx, query, args...)
}

func (p preparedQuerier) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if stmt := p.find(ctx, query); stmt != nil {
		return stmt.QueryContext(ctx, args...)
	}
	return p.plain.QueryContext(ctx, query, args...)
}

func (p preparedQuerier) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if stmt := p.find(ctx, query); stmt != nil {
		return stmt.QueryRowContext(ctx, args...)
	}
	return p.plain.QueryRowContext(ctx, query, args...)
}
