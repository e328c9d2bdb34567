package bench

import (
	"database/sql"
	_ "embed" // for the configuration
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

//go:embed testdata/paidup.toml
var configuration string

// server is Paidup, or something to compare it with.
type server struct {
	process
	name       string
	canProfile bool
	// db is its database, opened beside it.
	db *sql.DB
	// application is what its connections to PostgreSQL are called.
	application string
	// check returns an error unless the deliveries took effect. It sees each once.
	check func([]delivery) error
}

// newServer returns a server yet to be started, and its environment.
func (r *run) newServer(name, database string) (*server, []string) {
	s := &server{name: name, db: storetest.Connect(r, database)}
	r.Cleanup(func() { s.db.Close() })
	if store.IsPostgres(database) {
		s.application = "bench_" + randomID(12)
		database = r.withParameter(database, "application_name", s.application)
	}
	return s, []string{"DATABASE_URL=" + database}
}

// startPaidup serves the benchmark's configuration, with more lines at its end.
func (r *run) startPaidup(name, database, more string) *server {
	return r.startWith(name, database, configuration+more)
}

// startWith serves another configuration.
func (r *run) startWith(name, database, text string) *server {
	s := r.startRelease(filepath.Join(r.binaries, "paidup"), name, database, text)
	s.canProfile = true
	return s
}

// startRelease is startWith for any build of it.
func (r *run) startRelease(program, name, database, text string) *server {
	s, env := r.newServer(name, database)
	s.process = r.start(env, program, "serve", "--config", r.writeFile("paidup.toml", []byte(text)))
	s.check = s.checkPaidup
	return s
}

func (r *run) startFloor(name, database string) *server {
	s, env := r.newServer(name, database)
	if !store.IsPostgres(database) {
		env = append(env, "SQLITE_OPTIONS="+r.writerPragmas(database))
	}
	s.process = r.start(env, filepath.Join(r.binaries, "floor"))
	s.check = s.floorCheck()
	return s
}

// writerPragmas makes a SQLite file as Paidup does, and asks Paidup's writer for its
// settings, so that the floor's cannot drift from them.
func (r *run) writerPragmas(path string) string {
	db, err := store.Open(r.Context(), path, nil)
	r.must(err)
	defer db.Close()
	pragmas := url.Values{}
	for _, name := range []string{"busy_timeout", "journal_mode", "synchronous", "secure_delete", "cache_size", "wal_autocheckpoint", "mmap_size", "temp_store"} {
		var value string
		// The job queue shares the writer's connection.
		r.must(db.River().GetExecutor().QueryRow(r.Context(), "PRAGMA "+name).Scan(&value))
		pragmas.Add("_pragma", name+"("+value+")")
	}
	r.printf("\nThe floor's SQLite has %s", strings.Join(pragmas["_pragma"], " "))
	return pragmas.Encode()
}

// startPeer gives the peer a database of its own, since its schema's name is fixed.
func (r *run) startPeer() *server {
	r.installPeer()
	postgres, name := storetest.PostgresURL(r), "bench_"+strings.ToLower(randomID(12))
	storetest.Exec(r, postgres, "CREATE DATABASE "+name)
	r.Cleanup(func() { storetest.Exec(r, postgres, "DROP DATABASE "+name+" WITH (FORCE)") })

	s, env := r.newServer("peer", r.editURL(postgres, func(u *url.URL) { u.Path = name }))
	s.process = r.start(append(env, "WEBHOOK_SECRET="+webhookSecret, "POOL_SIZE="+strconv.Itoa(r.PeerPool)), "node", "peer/server.js")
	s.check = s.checkPeer
	return s
}

func (r *run) withParameter(database, name, value string) string {
	return r.editURL(database, func(u *url.URL) {
		query := u.Query()
		query.Set(name, value)
		u.RawQuery = query.Encode()
	})
}

func (r *run) editURL(text string, edit func(*url.URL)) string {
	u, err := url.Parse(text)
	if err != nil {
		r.Fatalf("%s is not a URL", storetest.PostgresVariable)
	}
	edit(u)
	return u.String()
}

// backendTimes returns the CPU time of each PostgreSQL process that serves s.
func (r *run) backendTimes(s *server) map[int]time.Duration {
	if s.application == "" {
		return nil
	}
	rows, err := s.db.Query(`SELECT pid FROM pg_stat_activity WHERE application_name = $1`, s.application)
	r.must(err)
	defer rows.Close()
	times := map[int]time.Duration{}
	for rows.Next() {
		var pid int
		r.must(rows.Scan(&pid))
		times[pid] = cpuTime(pid, "postgres")
	}
	r.must(rows.Err())
	return times
}
