// Straum keeps the aggregates of PostgreSQL views in memory, follows the WAL,
// and answers SQL over them. This package owns the flags and the wiring.
package main

import (
	"context"
	"os"
	// The binary needs no files of the system, not even zones or root certificates.
	_ "time/tzdata"

	_ "golang.org/x/crypto/x509roots/fallback"
)

func main() {
	os.Exit(Run(context.Background(), os.Args[1:], streams{in: os.Stdin, out: os.Stdout, err: os.Stderr}))
}
