package config

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	defaultListen         = "127.0.0.1:8080"
	defaultDatabase       = "paidup.db"
	defaultMaxBodyBytes   = 1 << 20
	defaultPruneAfter     = 90 * day
	defaultSettleAfter    = 2 * time.Minute
	defaultReconcileEvery = 6 * time.Hour

	minBodyBytes  = 1 << 10
	maxBodyBytes  = 64 << 20
	minKeyLength  = 24
	maxNameLength = 64
)

// Check validates a Config, and returns a copy with the defaults filled in that
// shares nothing with c. Checking that copy again changes nothing. The error
// names every problem, one a line.
func Check(c Config) (Config, error) {
	r := newReport(c.origin)
	c = r.config(c)
	if err := r.err(); err != nil {
		return Config{}, err
	}
	return c, nil
}

// config checks each section. Like the checks that it calls, it reports what is
// wrong and returns the value in its normal form.
func (r *report) config(c Config) Config {
	c.Listen = r.listen(keyPath{"listen"}, cmp.Or(strings.TrimSpace(c.Listen), defaultListen))
	c.PublicURL = r.publicURL(keyPath{"public_url"}, c.PublicURL)
	c.TrustedProxies = r.trustedProxies(keyPath{"trusted_proxies"}, c.TrustedProxies)
	c.Database = r.database(keyPath{"database"}, cmp.Or(c.Database, defaultDatabase))
	c.MaxBodyBytes = cmp.Or(c.MaxBodyBytes, defaultMaxBodyBytes)
	if c.MaxBodyBytes < minBodyBytes || c.MaxBodyBytes > maxBodyBytes {
		r.addf(keyPath{"max_body_bytes"}, "%d is out of range; use %d (1 KiB) to %d (64 MiB)", c.MaxBodyBytes, minBodyBytes, maxBodyBytes)
	}
	c.PruneAfter = r.duration(keyPath{"prune_after"}, cmp.Or(c.PruneAfter, new(defaultPruneAfter)))

	c.Keys = named(r, keyPath{"keys"}, c.Keys, r.key)
	r.distinctSecrets(c.Keys)
	c.Connections = named(r, keyPath{"connections"}, c.Connections, r.connection)
	r.oneMode(c.Connections)
	if _, ok := c.Connections[c.CheckoutConnection]; !ok && c.CheckoutConnection != "" {
		r.addf(keyPath{"checkout_connection"}, "%.80q is not a connection; use the NAME of a [connections.NAME]", c.CheckoutConnection)
	}
	c.Features = named(r, keyPath{"features"}, c.Features, r.feature)
	c.Plans = named(r, keyPath{"plans"}, c.Plans, func(at keyPath, p Plan) Plan { return r.plan(at, p, c) })
	r.oneDefault(c.Plans)
	r.distinctProducts(c.Plans)
	c.Pushes = named(r, keyPath{"pushes"}, c.Pushes, r.push)
	c.Mail = r.mail(keyPath{"mail"}, c.Mail)
	r.receiptsHaveMail(c)
	c.Licenses = r.licenses(keyPath{"licenses"}, c.Licenses, c)
	r.licensedPlans(c)
	c.Notify = named(r, keyPath{"notify"}, c.Notify, func(at keyPath, ch Channel) Channel { return r.channel(at, ch, c.Mail) })
	return c
}

var nameForm = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)

// named checks each entry of a map, and its name, which may end up in a URL.
func named[T any](r *report, at keyPath, entries map[string]T, check func(keyPath, T) T) map[string]T {
	checked := make(map[string]T, len(entries))
	for _, name := range inFileOrder(r, at, entries) {
		r.name(at.with(name), name)
		checked[name] = check(at.with(name), entries[name])
	}
	return checked
}

func (r *report) name(at keyPath, name string) {
	if len(name) > maxNameLength || !nameForm.MatchString(name) {
		r.addf(at, "is not a valid name; use 1 to %d ASCII letters, digits, _ and -, with dots only between them", maxNameLength)
	}
}

// inFileOrder sorts names by line, so that of two entries that clash the later
// one is blamed.
func inFileOrder[T any](r *report, at keyPath, entries map[string]T) []string {
	names := sortedKeys(entries)
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(r.origin.places.lineOf(at.with(a)), r.origin.places.lineOf(at.with(b)))
	})
	return names
}

// word returns one of the choices, whatever its letter case, or "".
func (r *report) word(at keyPath, noun, value string, choices ...string) string {
	switch word := normalWord(value); {
	case slices.Contains(choices, word):
		return word
	case word == "":
		r.addf(at, "is missing; set it to %s", either(choices))
	default:
		r.addf(at, "%s is not a %s; use %s", shown(value), noun, either(choices))
	}
	return ""
}

func (r *report) duration(at keyPath, d *time.Duration) *time.Duration {
	if d == nil {
		return nil
	}
	if *d < 0 {
		r.addf(at, "is negative; use a duration of 0 or more")
	}
	return new(*d)
}

const databaseRemedy = "use the path of a SQLite file, or a postgres:// URL"

var (
	postgresScheme = regexp.MustCompile(`(?i)^postgres(ql)?://`)
	// notAPath matches what would otherwise become a file with a surprising name,
	// perhaps with a password in it: another scheme (but not a drive letter),
	// ":memory:", a URL with no scheme, and PostgreSQL's keyword form.
	notAPath = regexp.MustCompile(`(?i)^([a-z][\w+.-]+)?:|://|(^|[\s;])(host|dbname|user|password)\s*=`)
)

func isPostgres(database string) bool { return postgresScheme.MatchString(database) }

// database never quotes its value, which may hold a password.
func (r *report) database(at keyPath, database string) string {
	database = strings.TrimSpace(database)
	switch {
	case isPostgres(database):
		if _, err := url.Parse(database); err != nil {
			r.addf(at, "is not a valid URL; check the port, and percent-encode any special characters in the password")
		}
		return postgresScheme.ReplaceAllStringFunc(database, strings.ToLower)
	case !isOneLine(database):
		r.addf(at, "has a control character; %s", backslashRemedy)
	case database == "" || notAPath.MatchString(database):
		r.addf(at, "is not a database that Paidup can use; %s", databaseRemedy)
	}
	return database
}

func (r *report) key(at keyPath, k Key) Key {
	k.Scope = r.word(at.with("scope"), "scope", k.Scope, "read", "app", "admin")
	if r.origin.withoutSecrets {
		return k
	}
	k.Secret = strings.TrimSpace(k.Secret)
	if fault := secretFault(k.Secret); fault != "" {
		r.addf(at.with("secret"), "%s", fault)
	} else if utf8.RuneCountInString(k.Secret) < minKeyLength {
		r.addf(at.with("secret"), `is shorter than %d characters; make one with "openssl rand -hex 24"`, minKeyLength)
	}
	return k
}

func (r *report) distinctSecrets(keys map[string]Key) {
	owners := map[string]keyPath{}
	for _, name := range inFileOrder(r, keyPath{"keys"}, keys) {
		at, secret := keyPath{"keys", name}, keys[name].Secret
		if owner, taken := owners[secret]; taken {
			r.addf(at.with("secret"), "is also the secret of %s; give each key its own", owner)
		} else if secret != "" {
			owners[secret] = at
		}
	}
}
