// Package bench measures the real binary against its targets for speed.
//
//	go test ./internal/bench -run '^$' -bench Speed
package bench
