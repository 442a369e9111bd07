// Straum keeps the aggregates of PostgreSQL views in memory, follows the WAL,
// and answers SQL over them. This package owns the flags and the wiring.
package main

import (
	"context"
	"os"
	_ "time/tzdata" // for a system with no zone files

	_ "golang.org/x/crypto/x509roots/fallback" // for one with no root certificates
)

func main() {
	os.Exit(Run(context.Background(), os.Args[1:], streams{in: os.Stdin, out: os.Stdout, err: os.Stderr}))
}
