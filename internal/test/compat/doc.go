// Package compat holds Paidup to its promises: what was written against a release
// keeps working, and what a release stored opens whole.
//
// Each folder of testdata is the record of one release, and is never edited once that
// is out. This writes a new one, given PostgreSQL, pg_dump and the TypeScript client's
// node_modules, and refuses a name that is taken:
//
//	go test ./internal/test/compat -record NAME
package compat
