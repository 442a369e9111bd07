// Decides how an answer is drawn. Nothing here touches the page.

import { approximate, show, toJSON } from "./exact.js";
import { isNumber, isTime } from "./sql.js";

/** @import {Value} from "./exact.js" */
/** @import {Answer, View} from "./server.js" */

/**
 * @typedef {{label: string, value: Value}} Labelled
 * @typedef {{label: string, values: (Value | undefined)[]}} Line A time with no row has no value.
 * @typedef {{kind: "lines", seconds: number[], times: string[], lines: Line[]}} Lines
 * @typedef {{kind: "bars" | "totals", entries: Labelled[]}} Entries
 * @typedef {(Lines | Entries) & {choices: string[], drawn: string, note: string}} Figure
 *   `choices` are the columns that could be drawn, and `note` says what is left out.
 */

const mostLines = 8;
const mostBars = 30;

/**
 * @param {Answer} answer
 * @param {View[]} views they tell a key that is a number from a measure
 * @param {string} draw the column wished for
 * @returns {?Figure}
 */
export function figureOf(answer, views, draw) {
  const { columns, rows } = answer;
  const { time, keys, values } = roles(answer, views);
  if (rows.length === 0 || values.length === 0) return null;
  if (time === undefined && keys.length === 0) {
    const entries = values.map((i) => ({ label: columns[i].name, value: rows[0][i] }));
    return rows.length === 1 ? { kind: "totals", entries, choices: [], drawn: "", note: "" } : null;
  }
  const value = values.find((i) => columns[i].name === draw) ?? values[0];
  const common = { choices: values.map((i) => columns[i].name), drawn: columns[value].name };
  const entry = (/** @type {Value[]} */ row) => ({
    label: keys.length > 0 ? keys.map((i) => show(row[i])).join(" · ") : common.drawn,
    value: row[value],
  });
  if (time === undefined) {
    const note = rows.length > mostBars ? `The first ${mostBars} rows of ${rows.length}.` : "";
    return { kind: "bars", entries: rows.slice(0, mostBars).map(entry), note, ...common };
  }
  const lines = linesOf(rows.map((row) => ({ time: show(row[time]), key: toJSON(keys.map((i) => row[i])), ...entry(row) })));
  return lines && { ...lines, ...common };
}

/**
 * Returns a time or a date in Unix seconds, or null for a null or an infinity.
 * @param {string} time
 */
export function secondsOf(time) {
  const milliseconds = /^\d{4}-\d\d-\d\d(T|$)/.test(time) ? Date.parse(time) : NaN;
  return Number.isNaN(milliseconds) ? null : milliseconds / 1000;
}

/**
 * Sorts the columns, by index, into the time, the keys and the values.
 * @param {Answer} answer
 * @param {View[]} views
 */
function roles({ columns, rows }, views) {
  const keyNames = new Set(views.flatMap((view) => view.keys.map(({ name }) => name)));
  const measureNames = new Set(views.flatMap((view) => view.measures.map(({ name }) => name)));
  const indexes = [...columns.keys()];
  const keys = indexes.filter((i) =>
    !measureNames.has(columns[i].name) && (keyNames.has(columns[i].name) || !isNumber(columns[i])));
  // Several rows must differ in something, such as a computed weekday.
  if (keys.length === 0 && rows.length > 1 && columns.length > 1) keys.push(0);
  const time = keys.find((i) => isTime(columns[i]));
  return { time, keys: keys.filter((i) => i !== time), values: indexes.filter((i) => !keys.includes(i) && isNumber(columns[i])) };
}

/**
 * Returns a line per key, or null if a line would have two values at one time.
 * Two keys may share a label, as a null and the text "null" do.
 * @param {(Labelled & {time: string, key: string})[]} points
 * @returns {?(Lines & {note: string})}
 */
function linesOf(points) {
  const timed = points.filter(({ time }) => secondsOf(time) !== null);
  const times = [...new Set(timed.map(({ time }) => time))].sort((a, b) => Date.parse(a) - Date.parse(b));
  const /** @type {Map<string, {label: string, size: number, at: Map<string, Value>}>} */ byKey = new Map();
  for (const { key, label, time, value } of timed) {
    const line = byKey.get(key) ?? { label, size: 0, at: new Map() };
    if (line.at.has(time)) return null;
    line.at.set(time, value);
    line.size += Math.abs(approximate(value) ?? 0);
    byKey.set(key, line);
  }
  // In the order of their labels, lines keep their colours while their sizes change.
  const lines = [...byKey.values()].sort((a, b) => b.size - a.size).slice(0, mostLines)
    .sort((a, b) => a.label.localeCompare(b.label, "en", { numeric: true }))
    .map(({ label, at }) => ({ label, values: times.map((time) => at.get(time)) }));
  const note = [
    byKey.size > mostLines ? `The ${mostLines} largest of ${byKey.size} lines.` : "",
    timed.length < points.length ? "Rows with no finite time are in the table only." : "",
  ].join(" ").trim();
  return times.length > 0 ? { kind: "lines", seconds: times.map((time) => Date.parse(time) / 1000), times, lines, note } : null;
}
