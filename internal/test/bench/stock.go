package bench

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/largetest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// stock is the purchases of a large database: so many copies of so many lives.
type stock struct{ lives, copies int }

func newStock(purchases int) stock {
	lives := min(purchases, largetest.Lives)
	return stock{lives, (purchases + lives - 1) / lives}
}

func (s stock) purchases() int { return s.lives * s.copies }

// firstLife is the oldest, since a small stock has only the last lives.
func (s stock) firstLife() int { return largetest.Lives - s.lives }

func (s stock) randomSubject() string {
	for {
		if life := s.firstLife() + rand.IntN(s.lives); life != largetest.Unowned {
			return largetest.Subject(rand.IntN(s.copies), life)
		}
	}
}

// startStocked starts a Paidup on a large database, and says what that holds.
func (r *run) startStocked(name string, e engine, s stock) *server {
	var database string
	if r.Keep == "" {
		database = e.empty(r)
		r.fill(database, s)
	} else {
		database = r.kept(e, s)
	}
	paidup := r.startPaidup(name, database, "")
	var subjects, events, revisions int
	r.must(paidup.db.QueryRow(`SELECT (SELECT count(*) FROM subjects), (SELECT count(*) FROM events), (SELECT count(*) FROM revisions)`).
		Scan(&subjects, &events, &revisions))
	if revisions != 1 {
		r.Fatal("the database was filled under another catalog, so Paidup would resolve every subject again during the rounds")
	}
	r.printf("%s on %s has %d subjects and %d events", name, e.name, subjects, events)
	return paidup
}

func (r *run) fill(database string, s stock) {
	start := time.Now()
	served, err := config.Load(r.writeFile("paidup.toml", []byte(strings.Replace(configuration, "env:DATABASE_URL", "unused.db", 1))))
	r.must(err)
	d := largetest.Live(r, database, s.lives, func(w *apptest.World) {
		polar := w.Config.Connections["polar"]
		polar.Receipts = false
		served.Connections["polar"] = polar
		w.Config.Connections, w.Config.Features, w.Config.Plans = served.Connections, served.Features, served.Plans
	})
	if r.Events > 0 {
		d.Trim(r.Events)
	}
	d.Multiply(s.copies)
	r.printf("Stored %d purchases in %s", s.purchases(), time.Since(start).Round(time.Second))
}

// kept returns a database that outlasts the run: a file in the folder, or a schema
// named after the folder. Its stamp there is written last, and says what it was built for.
func (r *run) kept(e engine, s stock) (database string) {
	r.must(os.MkdirAll(r.Keep, 0o750))
	name := fmt.Sprintf("%s_%d_%d", strings.ToLower(e.name), s.purchases(), r.Events)
	database = filepath.Join(r.Keep, name+".db")
	reset := func() {
		for _, suffix := range []string{"", "-wal", "-shm"} {
			r.must(os.RemoveAll(database + suffix))
		}
	}
	if e.isPostgres() {
		folder := sha256.Sum256([]byte(r.Keep))
		postgres, schema := storetest.PostgresURL(r), fmt.Sprintf("bench_%x_%s", folder[:4], name)
		database = r.withParameter(postgres, "search_path", schema)
		reset = func() { storetest.Exec(r, postgres, "DROP SCHEMA IF EXISTS "+schema+" CASCADE; CREATE SCHEMA "+schema) }
		r.printf("Keeping the schema %s", schema)
	}

	path, want := filepath.Join(r.Keep, name+".stamp"), r.fingerprint()
	if stamp, _ := os.ReadFile(path); string(stamp) != want || !r.holdsAbout(database, s) {
		r.must(os.RemoveAll(path))
		reset()
		r.fill(database, s)
		r.must(os.WriteFile(path, []byte(want), 0o600))
	}
	return database
}

// holdsAbout is false of a database that is gone, or that deliveries have grown by half.
func (r *run) holdsAbout(database string, s stock) bool {
	db := storetest.Connect(r, database)
	defer db.Close()
	var subjects int
	return db.QueryRow(`SELECT count(*) FROM subjects`).Scan(&subjects) == nil && subjects < s.purchases()*3/2
}

// fingerprint changes with the migrations and the catalog.
func (r *run) fingerprint() string {
	const folder = "../../store/migrations"
	files, err := os.ReadDir(folder)
	r.must(err)
	all := []byte(configuration)
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(folder, file.Name()))
		r.must(err)
		all = append(all, text...)
	}
	return fmt.Sprintf("%x\n", sha256.Sum256(all))
}
