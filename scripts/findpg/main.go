// Findpg prints the folder of the PostgreSQL that the demo and the tests would use.
package main

import (
	"fmt"
	"os"

	"straum/ingest/localpg"
)

func main() {
	dir, err := localpg.Find()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(dir)
}
