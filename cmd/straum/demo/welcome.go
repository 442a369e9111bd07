package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"straum/tables"
)

// Welcome waits until feed is ready, and then prints things to try on the server
// at url and wireURL. With nameURL they include the line that points the commands there.
func Welcome(ctx context.Context, out io.Writer, feed tables.Feed, url, wireURL string, nameURL bool) error {
	ticks := time.Tick(50 * time.Millisecond)
	for feed.Status().WhyNot != "" {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
	// As the user called it, since a binary that was just built is not on the PATH.
	lines := append(examples(os.Args[0], time.Now()), "psql "+wireURL)
	if nameURL {
		lines = append([]string{"export STRAUM_URL='" + url + "'"}, lines...)
	}
	_, err := fmt.Fprintf(out, `
Straum is ready, and new trips keep coming. Watch them at %s/

Or ask, in another terminal:

  %s

Ctrl-C stops the demo and removes its database.
`, url, strings.Join(lines, "\n  "))
	return err
}

func examples(program string, now time.Time) []string {
	hoursAgo := now.UTC().Truncate(time.Hour).Add(-6 * time.Hour).Format(time.RFC3339)
	return []string{
		program + ` ask 'SELECT trips, fare FROM trips'`,
		program + ` ask 'SELECT borough, trips, avg_fare, median_fare FROM trips GROUP BY borough ORDER BY trips DESC'`,
		program + ` ask 'SELECT bucket, trips, p99_fare FROM trips WHERE bucket >= $1 GROUP BY bucket' ` + hoursAgo,
		program + ` ask --time-zone America/New_York 'SELECT bucket::date AS day, trips FROM trips GROUP BY 1'`,
		program + ` views`,
		program + ` shell`,
	}
}
