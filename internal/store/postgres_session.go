package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

// A session is what a URL leads to, and how connections to it are set up.
type session struct {
	config *pgx.ConnConfig
	// pooled says that a pooler, such as PgBouncer, stands between. Its mode cannot be
	// told, so nothing may outlast a transaction: no setting, lock or prepared statement.
	pooled bool
	// schema is part of every lock's name: advisory locks span the database.
	schema string
	// settings is a statement for each new connection, or where pooled, each transaction.
	settings string
}

// probe connects once, to learn what is at a URL.
func probe(ctx context.Context, url string) (*session, error) {
	// This parser also takes a URL with pool_max_conns and its like, which the server would refuse.
	parsed, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The driver's own message quotes the URL, which may hold a password.
		return nil, errors.New("the database URL is not valid; write postgres://user:password@host:5432/name, and percent-encode special characters")
	}
	config := parsed.ConnConfig
	config.ConnectTimeout, config.Tracer = cmp.Or(config.ConnectTimeout, 5*time.Second), callBounder{}
	asked := askedPath(config.RuntimeParams)
	conn, err := connectOnce(ctx, config)
	if refusesParameter(err) && asked != "" {
		// The schema may be the role's own, which needs no asking.
		delete(config.RuntimeParams, "search_path")
		conn, err = connectOnce(ctx, config)
	}
	if refusesParameter(err) {
		return nil, fmt.Errorf("reach PostgreSQL: %w; take that parameter out of the database URL, and set it with ALTER ROLE", err)
	}
	if err != nil {
		return nil, unreachable(err)
	}
	defer conn.Close(ctx)

	// A batch is one transaction, with which the path that it sets ends.
	var batch pgx.Batch
	var process uint32
	var path, wanted string
	s := &session{config: config}
	batch.Queue(`SELECT pg_backend_pid(), coalesce(current_schema(), ''), quote_literal(current_setting('search_path'))`).
		QueryRow(func(row pgx.Row) error { return row.Scan(&process, &s.schema, &path) })
	batch.Queue(`SELECT set_config('search_path', $1, true) WHERE $1 <> ''`, asked)
	batch.Queue(`SELECT coalesce(current_schema(), '')`).QueryRow(func(row pgx.Row) error { return row.Scan(&wanted) })
	switch err := conn.SendBatch(ctx, &batch).Close(); {
	case err != nil:
		return nil, unreachable(err)
	case s.schema != wanted:
		return nil, fmt.Errorf("the database URL asks for search_path %s, but its connections get the schema %q, as behind a pooler; "+
			"see that the schema exists, run ALTER ROLE %s SET search_path = %[1]s, and restart the pooler. "+
			"If Paidup's data is in %[2]q already, take search_path out of the URL instead",
			asked, s.schema, pgx.Identifier{config.User}.Sanitize())
	case s.schema == "":
		return nil, fmt.Errorf("search_path is %s, which names no schema that this role can use; run CREATE SCHEMA, or GRANT USAGE on it", path)
	}

	// A pooler greets its clients with a process id of its own making.
	s.pooled = process != conn.PgConn().PID()
	if s.pooled && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	s.settings = s.settingsFor(path)
	return s, nil
}

func unreachable(err error) error {
	return fmt.Errorf("reach PostgreSQL: %w; check that it runs, and the database setting", err)
}

// connectOnce makes a connection that prepares nothing.
func connectOnce(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	config = config.Copy()
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	return pgx.ConnectConfig(ctx, config)
}

func refusesParameter(err error) bool {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	return refused && strings.HasPrefix(refusal.Message, "unsupported startup parameter")
}

var pathOption = regexp.MustCompile(`search_path=((?:\\.|\S)+)`)

// askedPath returns the search_path of a URL, which may be among its options.
func askedPath(parameters map[string]string) (path string) {
	for _, match := range pathOption.FindAllStringSubmatch(parameters["options"], -1) {
		path = strings.ReplaceAll(match[1], `\`, "")
	}
	return cmp.Or(parameters["search_path"], path)
}

func (s *session) settingsFor(quotedPath string) string {
	set := func(name, value string) string { return fmt.Sprintf("set_config('%s', %s, %t)", name, value, s.pooled) }
	// No commit may be acknowledged before it is on disk. To wait for more is allowed.
	settings := []string{`CASE current_setting('synchronous_commit') WHEN 'off' THEN ` + set("synchronous_commit", `'on'`) + ` END`}
	// The database refuses the writes of a release that is too old for it.
	settings = append(settings, set("paidup.schema", fmt.Sprintf("'%d'", NewestSchema())))
	// Without this, a transaction whose connection has gone silent holds its locks
	// until TCP gives up on it.
	if _, given := s.config.RuntimeParams["idle_in_transaction_session_timeout"]; !given {
		settings = append(settings, set("idle_in_transaction_session_timeout", `'20s'`))
	}
	// Some of a pooler's sessions may be older than the role's path, or another client's.
	if s.pooled {
		settings = append(settings, set("search_path", quotedPath))
	}
	return "SELECT " + strings.Join(settings, ", ")
}

// open returns a pool of connections.
func (s *session) open(size int) *sql.DB {
	db := sql.OpenDB(sessionConnector{stdlib.GetConnector(*s.config, stdlib.OptionShouldPing(pingIfIdle)), s})
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(5 * time.Minute)
	return db
}

// sessionConnector makes connections that have the session's settings.
type sessionConnector struct {
	driver.Connector
	*session
}

func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	raw, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn := raw.(*stdlib.Conn)
	if c.pooled {
		return pooledConn{conn, c.settings}, nil
	}
	if _, err := conn.ExecContext(ctx, c.settings, nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

type pooledConn struct {
	*stdlib.Conn
	settings string
}

func (c pooledConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.BeginTx(ctx, opts)
	if err != nil {
		return nil, err
	}
	if _, err := c.ExecContext(ctx, c.settings, nil); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

// pgxConn unwraps what sql.Conn.Raw gives.
func pgxConn(raw any) *pgx.Conn {
	if pooled, ok := raw.(pooledConn); ok {
		return pooled.Conn.Conn()
	}
	return raw.(*stdlib.Conn).Conn()
}
