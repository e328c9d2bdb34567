package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// ColumnType says what a column's values mean.
type ColumnType int

// The types of column, and how Snapshot.Rows gives their values.
const (
	IntegerColumn ColumnType = iota // int64
	RowIDColumn                     // int64, which the database assigns
	TimeColumn                      // int64, in Unix microseconds
	TextColumn                      // string
	JSONColumn                      // string
	BytesColumn                     // []byte
)

// Column is a column of one of Paidup's tables.
type Column struct {
	Name string
	Type ColumnType
}

// Table is one of Paidup's own tables.
type Table struct {
	Name    string
	Columns []Column
	// key is the primary key, as an ORDER BY takes it.
	key string
}

func (t Table) columnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// ownTables returns the tables in the order of their creation. It runs the
// migrations in memory, so a new table cannot be forgotten, and one that River or
// anybody else keeps in the same database is never taken for ours.
func ownTables(ctx context.Context) ([]Table, error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	q := on(db)

	files, err := fs.Glob(migrationFiles, "migrations/*.sql")
	for i := 0; i < len(files) && err == nil; i++ {
		var text []byte
		// SQLite takes any word for a type, so ROW_ID and its like are kept as written.
		text, err = migrationFiles.ReadFile(files[i])
		if err == nil {
			err = q.exec(ctx, string(text))
		}
	}
	if err != nil {
		return nil, err
	}
	names, err := many(ctx, q, value[string], `SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY rowid`)
	tables := make([]Table, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		tables[i], err = describe(ctx, q, names[i])
	}
	return tables, err
}

func describe(ctx context.Context, q Queries, name string) (Table, error) {
	t := Table{Name: name}
	type declared struct{ name, sqlType string }
	columns, err := many(ctx, q, func(c *declared) []any { return []any{&c.name, &c.sqlType} },
		`SELECT name, type FROM pragma_table_info($1) ORDER BY cid`, name)
	if err != nil {
		return t, err
	}
	for _, c := range columns {
		columnType, known := typeOf(name, c.name, c.sqlType)
		if !known {
			return t, fmt.Errorf("a bug in Paidup, please report it: %s.%s has the type %s, which cannot be copied", name, c.name, c.sqlType)
		}
		t.Columns = append(t.Columns, Column{Name: c.name, Type: columnType})
	}
	t.key, err = one(ctx, q, value[string], `
		SELECT group_concat(name, ', ' ORDER BY pk) FROM pragma_table_info($1) WHERE pk > 0 OR type IN ('ROW_ID', 'ROW_KEY')`, name)
	t.key = cmp.Or(t.key, strings.Join(t.columnNames(), ", "))
	return t, err
}

// The schema stores times as BIGINT and JSON as TEXT, so only names tell them apart.
var (
	timeEndings = []string{"at", "until"}
	otherTimes  = []string{"customers.version", "customers.external_id_version"}
	jsonColumns = []string{"catalog", "data", "entitlements", "totals"}
	otherJSON   = []string{"subjects.plans", "subjects.charges", "receipts.message"}
)

func typeOf(table, column, sqlType string) (t ColumnType, known bool) {
	switch sqlType {
	case "ROW_ID":
		return RowIDColumn, true
	case "ROW_KEY":
		return IntegerColumn, true
	case "BYTES":
		return BytesColumn, true
	case "BIGINT":
		ending := column[strings.LastIndex(column, "_")+1:]
		if slices.Contains(timeEndings, ending) || slices.Contains(otherTimes, table+"."+column) {
			return TimeColumn, true
		}
		return IntegerColumn, true
	case "TEXT", "KEY_TEXT":
		if slices.Contains(jsonColumns, column) || slices.Contains(otherJSON, table+"."+column) {
			return JSONColumn, true
		}
		return TextColumn, true
	}
	return 0, false
}
