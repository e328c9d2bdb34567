package largetest

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// tag is the part of an id that tells the copies apart. It is scrambled, so that
// their order in an index is not the order of their rows.
func tag(copyNumber int) string { return fmt.Sprintf("%08x-", uint32(copyNumber)*2654435761) }

// uuid matches a provider's id, whose first group gives way to the tag.
var uuid = regexp.MustCompile(`[0-9a-f]{8}-((?:[0-9a-f]{4}-){3}[0-9a-f]{12})`)

// Multiply replaces what was lived with so many copies of it. It takes tables
// and columns from the schema: a row is copied if it holds a subject or a
// provider's id, and any other, such as a revision or a counter, stays single.
// Payloads are compressed, so their copies keep the ids of the original.
//
// The copies' rows are interleaved, so row ids still rise with time, and one
// subject's rows lie as far apart as in a database that grew by itself.
func (d *Database) Multiply(copies int) {
	d.T.Helper()
	ctx := d.T.Context()
	db := storetest.Connect(d.T, d.Config.Database)
	defer db.Close()
	// Temporary tables belong to a connection.
	db.SetMaxOpenConns(1)
	m := &multiplier{db: db, postgres: store.IsPostgres(d.Config.Database), copies: copies, copied: map[string]bool{}}
	if !m.postgres {
		m.exec(ctx, `PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; PRAGMA temp_store = MEMORY`)
	}
	// The stored counts are those of one copy.
	m.exec(ctx, `DELETE FROM census`)
	m.exec(ctx, `CREATE TEMPORARY TABLE copies (number BIGINT PRIMARY KEY, tag TEXT)`)
	for n := range copies {
		m.exec(ctx, `INSERT INTO copies VALUES ($1, $2)`, n, tag(n))
	}
	d.Must(d.App.DB.Snapshot(ctx, func(s *store.Snapshot) error {
		m.tables = s.Tables
		for _, t := range s.Tables {
			m.seed(ctx, s, t)
		}
		return m.err
	}))
	for _, t := range m.tables {
		if m.copied[t.Name] {
			m.fill(ctx, t)
		}
	}
	if !m.postgres {
		m.exec(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	d.Must(m.err)
	d.Copies = copies
}

// multiplier does nothing after its first error.
type multiplier struct {
	db       *sql.DB
	postgres bool
	copies   int
	tables   []store.Table
	// copied has the tables in which some row is copied.
	copied map[string]bool
	err    error
}

func (m *multiplier) exec(ctx context.Context, statement string, args ...any) {
	if m.err != nil {
		return
	}
	if _, err := m.db.ExecContext(ctx, statement, args...); err != nil {
		m.err = fmt.Errorf("%s: %w", statement, err)
	}
}

// seed puts a table's rows in a temporary one, with the first copy's tag in every
// id, and with how many copies each row gets.
func (m *multiplier) seed(ctx context.Context, s *store.Snapshot, t store.Table) {
	m.exec(ctx, `CREATE TEMPORARY TABLE seed_`+t.Name+` AS SELECT *, 0 AS seed_copies FROM `+t.Name+` LIMIT 0`)
	places := make([]string, len(t.Columns)+1)
	for i := range places {
		places[i] = fmt.Sprintf("$%d", i+1)
	}
	for row, err := range s.Rows(ctx, t) {
		if err != nil {
			m.err = err
			return
		}
		copies := 1
		for i, c := range t.Columns {
			text, isText := row[i].(string)
			if isText {
				text = uuid.ReplaceAllString(text, tag(0)+"$1")
				row[i] = text
			}
			if strings.Contains(text, tag(0)) || row[i] != nil && m.copied[m.referent(c)] {
				copies, m.copied[t.Name] = m.copies, true
			}
		}
		m.exec(ctx, `INSERT INTO seed_`+t.Name+` VALUES (`+strings.Join(places, ", ")+`)`, append(row, copies)...)
	}
}

// referent returns the table that a column such as last_event_id points into, or "".
func (m *multiplier) referent(c store.Column) string {
	name, isID := strings.CutSuffix(c.Name, "_id")
	if !isID || c.Type != store.IntegerColumn {
		return ""
	}
	noun := name[strings.LastIndex(name, "_")+1:]
	i := slices.IndexFunc(m.tables, func(t store.Table) bool { return t.Name == noun || t.Name == noun+"s" })
	if i < 0 {
		m.err = fmt.Errorf("the column %s is named after no table, so its copies would point at the wrong rows", c.Name)
		return ""
	}
	return m.tables[i].Name
}

func (m *multiplier) fill(ctx context.Context, t store.Table) {
	var values []string
	order, rowID := "1", ""
	for _, c := range t.Columns {
		values = append(values, m.value(t, c))
		if c.Type == store.RowIDColumn {
			order, rowID = fmt.Sprintf("s.%s, c.number", c.Name), c.Name
		}
	}
	m.exec(ctx, `DELETE FROM `+t.Name)
	insert := `INSERT INTO ` + t.Name + ` SELECT ` + strings.Join(values, ", ") +
		` FROM seed_` + t.Name + ` AS s CROSS JOIN copies AS c WHERE c.number < s.seed_copies`
	if !m.postgres {
		// SQLite keeps a cross join's order, and sorting would double the work.
		m.exec(ctx, insert)
		return
	}
	m.exec(ctx, insert+` ORDER BY `+order)
	if rowID != "" {
		m.exec(ctx, `SELECT setval(pg_get_serial_sequence($1, $2), max(`+rowID+`)) FROM `+t.Name, t.Name, rowID)
	}
	// Autovacuum would have done this in a database that grew by itself.
	m.exec(ctx, `VACUUM ANALYZE `+t.Name)
}

// value is the SQL for a column of the seed row s in the copy c.
func (m *multiplier) value(t store.Table, c store.Column) string {
	column := "s." + c.Name
	renumber := func(id string) string { return fmt.Sprintf("(%s - 1) * %d + c.number + 1", id, m.copies) }
	switch {
	case c.Type == store.RowIDColumn || m.copied[m.referent(c)]:
		return renumber(column)
	case t.Name == "changes" && c.Name == "position":
		// As if the feed had been read to its end.
		return renumber("s.id")
	case c.Type == store.TextColumn || c.Type == store.JSONColumn:
		return fmt.Sprintf("replace(%s, '%s', c.tag)", column, tag(0))
	}
	return column
}
