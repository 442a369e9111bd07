import assert from "node:assert/strict";
import test from "node:test";

import { Exact } from "../static/exact.js";
import { figureOf } from "../static/figure.js";

const views = [{ keys: [{ name: "kind" }], measures: [{ name: "n" }, { name: "latest" }] }];
const types = { day: "date", latest: "timestamptz", who: "text" };
const exact = (value) => (typeof value === "number" ? new Exact(String(value)) : value);

function figure(names, rows, draw = "") {
  const columns = names.map((name) => ({ name, type: types[name] ?? "integer" }));
  return figureOf({ columns, rows: rows.map((row) => row.map(exact)) }, views, draw);
}

test("a time and a key give a line per value of the key, in time's order", () => {
  const { times, lines, note } = figure(["day", "kind", "n"], [["2024-01-02", 1, 5], ["2024-01-01", 2, 6], [null, 1, 7]]);
  assert.deepEqual(times, ["2024-01-01", "2024-01-02"]);
  assert.deepEqual(lines, [{ label: "1", values: [undefined, exact(5)] }, { label: "2", values: [exact(6), undefined] }]);
  assert.match(note, /no finite time/);
});

test("a null and the text null are two lines", () => {
  const { lines } = figure(["day", "who", "n"], [["2024-01-01", null, 2], ["2024-01-01", "null", 1]]);
  assert.deepEqual(lines, [{ label: "null", values: [exact(2)] }, { label: "null", values: [exact(1)] }]);
});

test("only the largest lines are drawn, and the note says so", () => {
  const { lines, note } = figure(["day", "kind", "n"], Array.from({ length: 10 }, (_, i) => ["2024-01-01", i, -i]));
  assert.deepEqual(lines.map(({ label }) => label), ["2", "3", "4", "5", "6", "7", "8", "9"]);
  assert.equal(note, "The 8 largest of 10 lines.");
});

test("a key gives bars of the chosen column, and a measure that is a time is no axis", () => {
  const { kind, entries, choices } = figure(["who", "latest", "n", "share"], [["a", "2024-01-01T00:00:00Z", 1, 2]], "share");
  assert.deepEqual([kind, choices, entries], ["bars", ["n", "share"], [{ label: "a", value: exact(2) }]]);
});

test("a computed number in front is the key of several rows, but a total of one", () => {
  assert.equal(figure(["weekday", "n"], [[1, 5], [2, 6]]).kind, "bars");
  assert.equal(figure(["share", "n"], [[1, 5]]).kind, "totals");
});

test("what cannot be drawn truly is not drawn", () => {
  assert.equal(figure(["day", "n"], []), null);
  assert.equal(figure(["who"], [["a"]]), null);
  assert.equal(figure(["day", "n"], [["2024-01-01", 1], ["2024-01-01", 2]]), null);
  assert.equal(figure(["day", "n"], [["infinity", 1]]), null);
});
