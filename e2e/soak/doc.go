// Package soak holds the long test that `make soak` runs: writers, readers, DDL and
// faults at once, with every answer checked against the writers' log.
package soak
