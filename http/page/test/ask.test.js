import assert from "node:assert/strict";
import test from "node:test";

import { fromFragment, toFragment } from "../static/address.js";
import { denseRange, firstAsk } from "../static/firstask.js";
import { encodeParameter } from "../static/server.js";
import { parameterCount, spell } from "../static/sql.js";

const hour = 3600;
const year = 365 * 24 * hour;
const hours = (from, count) => Array.from({ length: count }, (_, i) => from + i * hour);

const view = {
  name: "trips",
  time: "bucket",
  keys: [{ name: "bucket", type: "timestamptz" }, { name: "id", type: "integer" }, { name: "user", type: "text" }],
  measures: [{ name: "paid", type: "boolean" }, { name: "n", type: "bigint" }],
};
const holding = (times) => async () => ({
  rows: [[null], ["infinity"], ...times.map((time) => [new Date(time * 1000).toISOString()]).reverse()],
});

test("parameters follow the rule of the command line", () => {
  const typed = ["7", " -0.050 ", "true", "'7'", "007", "a\"b", "", "9007199254740993"];
  assert.deepEqual(typed.map(encodeParameter), ["7", "-0.050", "true", '"7"', '"007"', '"a\\"b"', '""', "9007199254740993"]);
});

test("quotes and comments hide a parameter", () => {
  assert.equal(parameterCount(`SELECT '$9', "$8", E'\\'$7', $$ $6 $$, $x$ $5 $x$, a$4 /* $3 */, $2 -- $10\n, $1`), 2);
});

test("names are quoted where they must be", () => {
  assert.deepEqual(["fare", "user", "Fare", 'a"b'].map(spell), ["fare", '"user"', '"Fare"', '"a""b"']);
});

test("the address gives back the ask", () => {
  const place = { query: "SELECT '#&+%é'\nFROM t", parameters: ["", "a b"], draw: "n" };
  assert.deepEqual(fromFragment(toFragment(place)), place);
  assert.equal(fromFragment(""), null);
});

test("strays are left out at either end, but not what is live", () => {
  const now = 50 * year;
  assert.deepEqual(denseRange(hours(year, 100), now), [0, 100]);
  assert.deepEqual(denseRange([0, year, ...hours(20 * year, 100), 90 * year], now), [2, 102]);
  assert.deepEqual(denseRange([...hours(year, 100), ...hours(now - 4 * hour, 4)], now), [100, 104]);
  assert.deepEqual(denseRange([...hours(year, 9), ...hours(year + 24 * hour, 8)], now), [0, 17]);
  assert.deepEqual(denseRange([], now), [0, 0]);
});

test("a view with a time gives its latest buckets", async () => {
  assert.deepEqual(await firstAsk(view, {}, holding([0, ...hours(year, 20), 3 * year])), {
    query: "SELECT bucket, n, paid FROM trips\nWHERE bucket >= $1 AND bucket < $2\nGROUP BY bucket ORDER BY bucket DESC LIMIT 168",
    parameters: ["1971-01-01T00:00:00.000Z", "1972-12-31T00:00:00.000Z"],
  });
});

test("too few buckets give bars, and no key gives totals", async () => {
  const bars = await firstAsk(view, {}, holding([0]));
  assert.equal(bars.query, 'SELECT "user", n, paid FROM trips\nGROUP BY "user" ORDER BY n DESC NULLS LAST LIMIT 20');
  const totals = await firstAsk({ ...view, time: undefined, keys: [] }, { measure: "n" }, holding([]));
  assert.equal(totals.query, "SELECT n FROM trips");
});
