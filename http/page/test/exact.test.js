import assert from "node:assert/strict";
import test from "node:test";

import { abbreviate, approximate, Exact, parseExactly, show } from "../static/exact.js";

test("numbers keep every digit", () => {
  const written = ["9007199254740993", "-123456789012345678901234567890.10", "1.50", "1e+300", "0"];
  assert.deepEqual(parseExactly(`[${written}]`), written.map((digits) => new Exact(digits)));
});

test("strings and names stay as they are, whatever they look like", () => {
  const value = { 7: "7", n1: "n1", 'a": 1': '\\": 2, "', s: ["", "\\", null, true] };
  assert.deepEqual(parseExactly(JSON.stringify(value, null, 1)), value);
});

test("a nested value shows as JSON, with exact numbers", () => {
  const json = '{"a": [9007199254740993, "x", null]}';
  assert.equal(show(parseExactly(json)), json);
});

test("control characters show as escapes, but for line breaks and tabs", () => {
  assert.equal(show("\x1b[31m\u202eabc\r\n\t東"), "\\u001b[31m\\u202eabc\\u000d\n\t東");
});

test("a number of any size fits beside an axis", () => {
  assert.deepEqual([0, 0.25, 12500, -2.5e21, 0.0000125].map(abbreviate), ["0", "0.25", "12.5K", "-2.5E21", "1.25E-5"]);
});

test("only finite numbers can be drawn", () => {
  const values = [new Exact("1.5"), new Exact("1e999"), "NaN", "7", null];
  assert.deepEqual(values.map(approximate), [1.5, null, null, null, null]);
});
