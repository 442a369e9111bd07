// Package differential holds the seeded tests that compare the built binary with
// PostgreSQL: under concurrent writers, under pgbench, and on random schemas,
// views and writes.
//
//	go test ./e2e/differential                                   a short round
//	go test ./e2e/differential -seeds 500 -seed 1000 -timeout 0  a long one
//
// A random round that fails prints its seed, and saves a script that repeats it
// from e2e/testdata.
package differential
