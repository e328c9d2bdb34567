// Command floor is the least that a server could do: one durable insert for a POST,
// and nothing for a GET. DATABASE_URL is a SQLite path or a PostgreSQL URL, and
// SQLITE_OPTIONS is the query of the former.
package main

import (
	"database/sql"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"
)

const postgresWriters = 10

func main() {
	insert, err := prepare(os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("listening address=%s", listener.Addr())
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			return
		}
		body := make([]byte, max(r.ContentLength, 0))
		_, err := io.ReadFull(r.Body, body)
		if err == nil {
			_, err = insert.Exec(body)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	})))
}

func prepare(database string) (*sql.Stmt, error) {
	driver, source, writers, columns := "sqlite", "file:"+database+"?"+os.Getenv("SQLITE_OPTIONS"), 1, "id INTEGER PRIMARY KEY, body BLOB"
	if strings.HasPrefix(database, "postgres") {
		driver, source, writers, columns = "pgx", database, postgresWriters, "id BIGSERIAL PRIMARY KEY, body BYTEA"
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(writers)
	db.SetMaxIdleConns(writers)
	if _, err := db.Exec(`CREATE TABLE bodies (` + columns + `)`); err != nil {
		return nil, err
	}
	return db.Prepare(`INSERT INTO bodies (body) VALUES ($1)`)
}
