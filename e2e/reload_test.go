package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/http/api"
)

func TestAsksNeitherFailNorGoBackWhileTheSpecChanges(t *testing.T) {
	t.Parallel()
	const (
		spec    = `CREATE VIEW v AS SELECT count(*) AS n, %d + count(*) AS other FROM t`
		reloads = 5
	)
	site := harness.New(t, pgtest.Shared(t))
	site.Exec(`CREATE TABLE t ()`)
	straum := site.Start(fmt.Sprintf(spec, 0))
	ctx, stop := context.WithCancel(site.Context())
	defer stop()
	repeat := func(step func() error) func() error {
		return func() error {
			for ctx.Err() == nil {
				if err := step(); err != nil && ctx.Err() == nil {
					return err
				}
			}
			return nil
		}
	}
	var group errgroup.Group
	writer := pgtest.Connect(t, site.AdminDSN)
	group.Go(repeat(func() error {
		_, err := writer.Exec(ctx, `INSERT INTO t SELECT FROM pg_sleep(0.001)`)
		return err
	}))
	for _, fresh := range []bool{false, true} {
		last := 0
		group.Go(repeat(func() error {
			answer, err := straum.Ask(ctx, api.Ask{Query: `SELECT n FROM v`, Fresh: fresh})
			if err != nil {
				return err
			}
			before := last
			if last, err = strconv.Atoi(string(answer.Rows[0][0])); err == nil && last < before {
				return fmt.Errorf("%d rows, after %d", last, before)
			}
			return err
		}))
	}
	for i := 1; i <= reloads; i++ {
		site.WriteFile(harness.SpecFile, fmt.Sprintf(spec, i))
		must(t, straum.Signal(syscall.SIGHUP))
		must(t, straum.Await(ctx, "the swap", func() bool { return strings.Count(straum.Log(), "serving the changed spec") == i }))
		straum.Compare(`SELECT other - n FROM v`, fmt.Sprintf(`SELECT %d`, i))
	}
	stop()
	must(t, group.Wait())
	straum.WantStarts += reloads
}
