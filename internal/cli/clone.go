package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/store"
)

type cloneCommand struct {
	To string `required:"" placeholder:"URL" help:"The PostgreSQL database, or env:NAME for a variable that holds its URL."`
	output
}

func (*cloneCommand) Help() string {
	return `Stop the server first: what it receives after the clone begins is not copied. The
target must hold no data. It gets all of it or none, and the SQLite file stays.

Example:

	paidup clone --to env:DATABASE_URL`
}

func (c *cloneCommand) Run(ctx context.Context, e *env) error {
	target, err := c.target()
	if err != nil {
		return err
	}
	return e.copying(ctx, func(database string) error {
		counts, err := archive.Clone(ctx, database, target, func(table string, rows int64) {
			fmt.Fprintf(e.stderr, "copying %s (%d)\n", table, rows)
		})
		if err != nil {
			return err
		}
		fmt.Fprintln(e.stderr, "Now set database to the target in the configuration, and start the server.")
		return c.print(e, struct {
			Rows map[string]int64 `json:"rows"`
		}{counts}, func(t *table) {
			t.row("TABLE", "ROWS")
			for _, name := range slices.Sorted(maps.Keys(counts)) {
				t.row(name, number(counts[name]))
			}
		})
	})
}

// strayAt matches a URL whose password is not percent-encoded. The driver would take
// a part of it for the host or the database, and name that in its errors.
var strayAt = regexp.MustCompile(`://.*[/?#@].*@`)

// target never quotes what was given, which may hold a password.
func (c *cloneCommand) target() (string, error) {
	url := c.To
	name, fromEnv := strings.CutPrefix(url, "env:")
	if fromEnv {
		url = os.Getenv(name)
	}
	url = strings.TrimSpace(url)
	switch {
	case fromEnv && url == "":
		return "", usagef("the environment variable that --to names is empty or not set; export it, with the target's URL")
	case !store.IsPostgres(url) || strayAt.MatchString(url):
		return "", usagef("--to is not a PostgreSQL URL; write postgres://user:password@host:5432/name with special characters percent-encoded, or env:NAME")
	}
	return url, nil
}
