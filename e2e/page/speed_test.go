package page

import (
	"slices"
	"strconv"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
)

const (
	manySales = `CREATE TABLE sales AS SELECT timestamptz '2024-01-01Z' + i / 5 * interval '1 minute' AS at, 'shop ' || i % 5 AS shop,
  round(i % 9973 / 7.0, 2) AS amount FROM generate_series(0, 99999) i`
	manySalesSpec = `CREATE VIEW sales AS SELECT date_trunc('minute', at) AS bucket, shop, count(*) AS sales, sum(amount) AS revenue FROM sales GROUP BY 1, 2`

	// stopwatch is in each document from its start. Its functions give milliseconds.
	stopwatch = `
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
const answered = () => new Promise((done) => new MutationObserver((_, observer) => {
  if (!document.querySelector("#summary time")) return;
  observer.disconnect();
  done(painted());
}).observe(document, { childList: true, subtree: true }));
const loaded = location.pathname === "/" ? answered() : painted();

async function press(query) {
  document.querySelector("#query").value = query;
  document.querySelector("#query").dispatchEvent(new Event("input"));
  await painted();
  const start = performance.now();
  document.querySelector("#ask").click();
  return (await answered()) - start;
}

async function request(query, read) {
  const start = performance.now();
  const response = await fetch("ask?detail=true", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ query }) });
  if (!response.ok) throw new Error(await response.text());
  await response[read]();
  return performance.now() - start;
}`
)

// BenchmarkPage reports medians by the browser's clock, each beside what the browser alone needs.
func BenchmarkPage(b *testing.B) {
	browser := startBrowser(b)
	site := harness.New(b, pgtest.Shared(b))
	site.Exec(manySales)
	straum := site.Start(manySalesSpec)
	visit := func(b *testing.B, path string) (p *tab, elapsed string) {
		private, err := browser.Incognito() // Its cache is empty.
		must(b, err)
		p = &tab{t: b, page: private.MustPage()}
		p.look(1200, 800, "light")
		p.page.MustEvalOnNewDocument(stopwatch)
		p.page.MustNavigate(straum.URL + path).MustWaitLoad()
		return p, p.eval(`async () => String(await loaded)`)
	}

	for _, load := range [][2]string{{"load/page", "/"}, {"load/one line of text", "/livez"}} {
		b.Run(load[0], func(b *testing.B) {
			reportMedian(b, func() string {
				p, elapsed := visit(b, load[1])
				must(b, p.page.Browser().Close())
				return elapsed
			})
		})
	}
	for _, ask := range [][2]string{
		{"5 rows", "SELECT shop, sales, revenue FROM sales GROUP BY 1"},
		{"100000 rows", "SELECT bucket, shop, sales, revenue FROM sales GROUP BY 1, 2"},
	} {
		for _, way := range [][2]string{{"painted", "press(q)"}, {"request", `request(q, "text")`}, {"request and JSON", `request(q, "json")`}} {
			b.Run(ask[0]+"/"+way[0], func(b *testing.B) {
				p, _ := visit(b, "/")
				defer p.page.Browser().Close()
				p.eval(`() => document.querySelector("#live").click()`)
				reportMedian(b, func() string { return p.eval(`async (q) => String(await `+way[1]+`)`, ask[1]) })
			})
		}
	}
}

func reportMedian(b *testing.B, measure func() (milliseconds string)) {
	var all []float64
	for b.Loop() {
		elapsed, err := strconv.ParseFloat(measure(), 64)
		must(b, err)
		all = append(all, elapsed)
	}
	slices.Sort(all)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(all[len(all)/2], "ms")
}
