//go:build drivers

package wire

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"straum/e2e/pgtest"
)

// TestDrivers runs the programs in testdata with the drivers that `scripts/need drivers` installs.
func TestDrivers(t *testing.T) {
	programs := os.Getenv("STRAUM_TEST_DRIVERS")
	if programs == "" {
		t.Fatal("STRAUM_TEST_DRIVERS is not set: run make check-drivers")
	}
	for program, file := range map[string]string{"node": "client.js", "python3": "client.py", "java": "Client.java"} {
		t.Run(program, func(t *testing.T) {
			p := newPair(t, pgtest.Shared(t))
			p.alike(func(dsn string) string {
				address, err := url.Parse(dsn)
				must(t, err)
				address.RawQuery = ""
				cmd := exec.CommandContext(p.Context(), filepath.Join(programs, program), filepath.Join("testdata", file), address.String(), everyType, byEveryKey, byBorough)
				cmd.Env = append(os.Environ(), "TZ=America/New_York", "LC_ALL=C.UTF-8")
				return output(t, cmd)
			}, ofEveryDriver...)
		})
	}
}
