package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"regexp"

	"modernc.org/sqlite"
)

// maxPrepared is several times the number of our statements and River's.
const maxPrepared = 500

// boundLimit matches a limit that is a bare parameter. SQLite plans by the value of
// such a one, and so parses the statement again each time that it runs.
var boundLimit = regexp.MustCompile(`LIMIT (\$\d+)`)

// openPrepared opens SQLite with connections that prepare each statement once. The
// driver keeps no such cache, and parsing costs more than most of our statements do.
func openPrepared(dsn string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(dsn)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(preparingConnector{connector}), nil
}

type preparingConnector struct{ driver.Connector }

func (c preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparingConn{sqliteConn: conn.(sqliteConn), prepared: map[string]sqliteStmt{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.SessionResetter
	driver.Validator
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// preparingConn is used by one goroutine at a time, as every driver's connection is.
type preparingConn struct {
	sqliteConn
	prepared map[string]sqliteStmt
}

func (c *preparingConn) statement(query string) (sqliteStmt, error) {
	if stmt, ok := c.prepared[query]; ok {
		return stmt, nil
	}
	if len(c.prepared) == maxPrepared {
		// database/sql then prepares it for this one use.
		return nil, driver.ErrSkip
	}
	stmt, err := c.Prepare(boundLimit.ReplaceAllString(query, "LIMIT CAST($1 AS INTEGER)"))
	if err != nil {
		return nil, err
	}
	c.prepared[query] = stmt.(sqliteStmt)
	return c.prepared[query], nil
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.statement(query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(ctx, args)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.statement(query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args)
}

func (c *preparingConn) Close() error {
	for _, stmt := range c.prepared {
		// This only repeats the error of the statement's last run.
		_ = stmt.Close()
	}
	return c.sqliteConn.Close()
}
