package page

import (
	"fmt"
	"syscall"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
)

const (
	markup = `<script>alert(1)</script><img src=x onerror=alert(2)>`
	tables = `
CREATE TABLE sales (at timestamptz, day date, "user" text, shop integer, amount numeric);
INSERT INTO sales SELECT timestamptz '2001-03-01Z' + i * interval '1 minute', date '2001-03-01' + i, 'ann', i % 2, i FROM generate_series(1, 20) i;
INSERT INTO sales VALUES ('1970-01-01Z', NULL, '` + markup + `', 7, 9007199254740993.10), ('infinity', 'infinity', NULL, 7, -5);`
	spec = `
CREATE VIEW minutes AS SELECT date_trunc('minute', at) AS bucket, shop, "user", count(*) AS sales, sum(amount) AS revenue FROM sales GROUP BY 1, 2, 3;
CREATE VIEW days AS SELECT buckets(day, '1 day') AS day, count(*) AS sales FROM sales GROUP BY 1;
CREATE VIEW "<b>Users</b>" AS SELECT "user", sum(amount) AS "<i>Spent</i>" FROM sales GROUP BY 1;
CREATE VIEW everything AS SELECT count(*) AS sales FROM sales;`

	legend = "#chart .u-value"
	canvas = `() => document.querySelector("#chart canvas").toDataURL()`
)

func TestPage(t *testing.T) {
	browser := startBrowser(t)
	site := harness.New(t, pgtest.Shared(t))
	site.Exec(tables)
	straum := site.Start(spec)
	open := func(t *testing.T) *tab {
		p := openTab(t, browser, straum.URL, "/")
		p.awaitText("#state", "ready")
		p.awaitPart("#summary", "rows, as of")
		return p
	}

	t.Run("a click on any view gives a chart", func(t *testing.T) {
		p := open(t)
		p.awaitText(legend, "2001-03-01T00:20:00Z|1")
		p.awaitText("#parameters input", "2001-03-01T00:01:00Z") // The row from 1970 is left out.
		p.click(".view b", "days")
		p.awaitText(legend, "2001-03-21T00:00:00Z|1")
		p.click(".view b", "everything")
		p.awaitText(".totals b", "22")
		p.click(".keys button", "shop")
		p.awaitText(".bars b", "10|10|2")
		p.click("#measures button", "revenue")
		p.awaitPart(".bars b", "|9007199254740988.10")
	})

	t.Run("markup stays text, and numbers exact", func(t *testing.T) {
		p := open(t)
		p.click(".view b", "<b>Users</b>")
		p.awaitText("#rows th, #rows td", "user|<i>Spent</i>|"+markup+"|9007199254740993.10|ann|210|null|-5")
		p.awaitText(".bars span", markup+"|ann|null")
		p.ask(`SELECT bucket, "user", revenue FROM minutes WHERE bucket < $1 GROUP BY 1, 2`, "1971-01-01T00:00:00Z")
		p.awaitText(".u-label", markup)
		p.awaitText(legend, "1970-01-01T00:00:00Z|9007199254740993.10")
		p.ask(`SELECT "user" FROM "<b>Users</b>" GROUP BY 1 HAVING "<i>Spent</i>" = $1`, "9007199254740993.10")
		p.awaitText("#rows td", markup)
	})

	t.Run("an error is shown at its place", func(t *testing.T) {
		p := open(t)
		p.ask(`SELECT 'é名', revenu FROM minutes`)
		p.awaitPart("#errors p", "revenue")
		p.awaitText("#errors mark, #rows", "revenu")
		p.keep("error")
		p.ask("SELECT sales FROM minutes WHERE shop = $1", "<b>card</b>")
		p.awaitPart("#errors p", `"<b>card</b>"`)
		p.ask("SELECT sales FROM minutes WHERE shop = $1", "7")
		p.awaitText("#errors, #rows td", "2")
	})

	t.Run("the address holds the ask", func(t *testing.T) {
		const query = "SELECT shop, sales, revenue\nFROM minutes WHERE \"user\" = $1 GROUP BY 1 -- #&+%"
		p := open(t)
		p.ask(query, "ann")
		p.awaitText(".bars b", "10|10")
		p.click("#measures button", "revenue")
		fragment := p.eval(`() => location.hash`)
		must(t, p.page.NavigateBack())
		p.awaitPart("#query", "LIMIT")

		shared := openTab(t, browser, straum.URL, "/"+fragment)
		shared.awaitText("#query, #parameters input, .bars b", query+"|ann|110|100")
	})

	t.Run("it fits any window, light or dark", func(t *testing.T) {
		p := open(t)
		drawings := make(map[string]bool)
		for _, width := range []int{1400, 360} {
			for _, scheme := range []string{"light", "dark"} {
				p.look(width, 900, scheme)
				p.await("a new drawing that fits", func() bool {
					return !drawings[p.eval(canvas)] && p.eval(`() => document.documentElement.scrollWidth <= innerWidth &&
						document.querySelector(".uplot").offsetWidth === document.querySelector("#chart").clientWidth`) == "true"
				})
				drawings[p.eval(canvas)] = true
				p.keep(fmt.Sprint(scheme, width))
			}
		}
	})

	t.Run("a zoom outlasts a refresh", func(t *testing.T) {
		p := open(t)
		p.drag(0.5, 0.8)
		p.pointAt(0.01)
		p.awaitText(legend, "2001-03-01T00:11:00Z|1")
		site.Exec("INSERT INTO sales (at) VALUES ('2001-03-01 00:11Z')")
		p.awaitText(legend, "2001-03-01T00:11:00Z|2")
	})

	t.Run("a load shows its progress", func(t *testing.T) {
		// A real load of these few rows is over before the page could see it.
		shown := open(t).eval(`async () => {
			const { showStatus } = await import("/page/status.js");
			showStatus({ ready: false, why_not: "loading", as_of: null, load: { rows: 1234567, fraction: 0.429 } });
			return [...["#state", "#trouble"].map((id) => document.querySelector(id).innerText.trim()), document.querySelector("progress").value].join("|");
		}`)
		if want := "loading|42%, 1,234,567 rows loaded|0.429"; shown != want {
			t.Errorf("the page shows %q, want %q", shown, want)
		}
	})

	t.Run("the chart follows a write", func(t *testing.T) {
		p := open(t)
		p.ask("SELECT bucket, revenue FROM minutes WHERE bucket >= $1 GROUP BY 1", "2001-01-01T00:00:00Z")
		p.awaitText(legend, "2001-03-01T00:20:00Z|20")
		before := p.eval(canvas)
		site.Exec("INSERT INTO sales (at, amount) VALUES ('2001-03-01 00:21Z', 7.25)")
		p.awaitText(legend, "2001-03-01T00:21:00Z|7.25")
		p.awaitPart("#rows td", "2001-03-01T00:21:00Z|7.25")
		if p.eval(canvas) == before {
			t.Error("the chart has not been drawn again")
		}

		straum.End(syscall.SIGTERM)
		p.awaitText("#state", "unreachable")
		p.awaitPart("#errors", "cannot reach Straum")
		p.awaitPart(".stale td", "7.25")
	})

	t.Run("it says why the server waits, and then fills in", func(t *testing.T) {
		site.Exec("DROP PUBLICATION straum")
		waiting := site.Launch("run", harness.SpecFile)
		defer waiting.Close()
		p := openTab(t, browser, waiting.URL, "/")
		p.awaitPart("#reasons", "publication")
		p.keep("waiting")
		site.Plan(harness.SpecFile)
		p.awaitText("#state, #trouble", "ready")
		p.awaitText(legend, "2001-03-01T00:21:00Z|1")
	})
}
